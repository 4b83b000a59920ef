"""Temperature scaling that follows the share of probes missing."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

# On a cohort with no held-out error the best temperature is 0. This pull towards 1 stops that.
_PULL = 1.0


class Calibration(nn.Module):
    coefficients: Tensor

    def __init__(self, coefficients: Tensor) -> None:
        super().__init__()
        self.register_buffer("coefficients", coefficients)

    def forward(self, logits: Tensor, missing: Tensor) -> Tensor:
        return _scale(logits, missing, self.coefficients).softmax(dim=1)


def _scale(logits: Tensor, missing: Tensor, coefficients: Tensor) -> Tensor:
    log_factor = coefficients[0] + missing * (coefficients[1] + missing * coefficients[2])
    return logits * log_factor.exp()[:, None]


def fit_calibration(logits: Tensor, missing: Tensor, labels: Tensor) -> Calibration:
    """From held-out logits, at several shares missing."""
    coefficients = torch.zeros(3, dtype=torch.float64, requires_grad=True)
    optimiser = torch.optim.LBFGS([coefficients], max_iter=50, line_search_fn="strong_wolfe")
    logits, missing = logits.double(), missing.double()

    def loss() -> Tensor:
        optimiser.zero_grad()
        fit = cross_entropy(_scale(logits, missing, coefficients), labels, reduction="sum")
        total = (fit + _PULL * coefficients.square().sum()) / len(labels)
        total.backward()  # type: ignore[no-untyped-call]
        return total

    optimiser.step(loss)  # type: ignore[no-untyped-call]
    return Calibration(coefficients.detach().float())
