"""Temperature scaling that follows the share of probes missing, and the sample's novelty."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

# On a cohort with no held-out error the best temperature is 0. This pull towards 1 stops that.
_PULL = 1.0
# Held-out samples show nothing of the temperature beyond this.
_NOVELTY_RANGE = 4.0


class Calibration(nn.Module):
    coefficients: Tensor

    def __init__(self, coefficients: Tensor) -> None:
        super().__init__()
        self.register_buffer("coefficients", coefficients)

    def forward(self, logits: Tensor, missing: Tensor, novelty: Tensor) -> Tensor:
        return _scale(logits, _terms(missing, novelty), self.coefficients).softmax(dim=1)


def _terms(missing: Tensor, novelty: Tensor) -> Tensor:
    novelty = novelty.clamp(-_NOVELTY_RANGE, _NOVELTY_RANGE)
    return torch.stack([torch.ones_like(missing), missing, missing.square(), novelty], dim=1)


def _scale(logits: Tensor, terms: Tensor, coefficients: Tensor) -> Tensor:
    return logits * (terms @ coefficients).exp()


def fit_calibration(
    logits: Tensor, missing: Tensor, novelty: Tensor, labels: Tensor
) -> Calibration:
    """From held-out logits, at several shares missing."""
    logits, terms = logits.double(), _terms(missing, novelty).double()
    coefficients = terms.new_zeros(terms.shape[1], 1, requires_grad=True)
    optimiser = torch.optim.LBFGS([coefficients], max_iter=50, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        fit = cross_entropy(_scale(logits, terms, coefficients), labels, reduction="sum")
        total = (fit + _PULL * coefficients.square().sum()) / len(labels)
        total.backward()  # type: ignore[no-untyped-call]
        return total

    optimiser.step(loss)  # type: ignore[no-untyped-call]
    return Calibration(coefficients.detach().float())
