"""Whether a profile rises and falls across the probes as its class does."""

import torch
from torch import Tensor, nn

from training.features import nan_mean
from training.method import Fold

_MOST_NEEDED = 0.5
_MARGIN = 0.1
_PENALTY = 20.0


class Shape(nn.Module):
    """0 for almost any real sample, and large for one that is flat or in no order.

    Where most of a class's probes have one state, a constant or a shuffled profile is near it by
    any distance, and only the shape gives it away.
    """

    means: Tensor
    classes: Tensor
    least_correlation: Tensor
    least_spread: Tensor

    def __init__(self, fold: Fold) -> None:
        super().__init__()
        members = [fold.groups == group for group in range(fold.n_groups)]
        self.register_buffer("means", torch.stack([nan_mean(fold.betas[m]) for m in members], 1))
        self.register_buffer("classes", torch.stack([fold.labels[m][0] for m in members]))
        correlations, spreads = self._measure(fold.betas, fold.labels)
        least = correlations.new_ones(fold.n_classes)
        for number in self.classes.tolist():
            least[number] = correlations[fold.labels == number].quantile(0.02)
        self.register_buffer("least_correlation", (least - _MARGIN).clamp(max=_MOST_NEEDED))
        self.register_buffer("least_spread", spreads.min() / 2)

    def _measure(self, betas: Tensor, top: Tensor) -> tuple[Tensor, Tensor]:
        """The correlation with the likest group of the class, and the spread, of what is there."""
        present = 1 - betas.isnan().float()
        weights = present / present.sum(dim=1, keepdim=True).clamp(min=1)
        betas = betas.masked_fill(betas.isnan(), 0.0)
        centred = betas - (weights * betas).sum(dim=1, keepdim=True)
        spread = (weights * centred.square()).sum(dim=1, keepdim=True).sqrt()
        variances = weights @ self.means.square() - (weights @ self.means).square()
        scale = spread.clamp(min=1e-3) * variances.clamp(min=1e-6).sqrt()
        correlations = (weights * centred) @ self.means / scale
        return correlations.masked_fill(top[:, None] != self.classes, -1).amax(dim=1), spread[:, 0]

    def forward(self, betas: Tensor, top: Tensor) -> Tensor:
        correlation, spread = self._measure(betas, top)
        flatness = (self.least_spread - spread) / self.least_spread.clamp(min=1e-3)
        return _PENALTY * ((self.least_correlation[top] - correlation).relu() + flatness.relu())
