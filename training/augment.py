"""Training batches that teach a classifier that a normal is only what is wholly normal.

A cohort has few kinds of tumour, and each tumour is pure. Without these, a classifier calls
normal whatever lacks the marks of the tumours that it knows.
"""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from training.method import Fold

_MOST_DILUTION = 0.5
_SWAPPED_SHARES = (0.25, 0.7)
_WEIGHT_OF_ALTERED = 0.3


class Lessons:
    def __init__(self, fold: Fold) -> None:
        self._fold = fold
        is_normal = fold.is_normal[fold.labels]
        self._has_both = bool(is_normal.any() and not is_normal.all())
        self._normals, self._tumours = fold.weights * is_normal, fold.weights * ~is_normal

    def loss(self, logits_of: Callable[[Tensor], Tensor], rows: Tensor) -> Tensor:
        """`rows` is (..., batch size), and `logits_of` takes betas of any leading shape."""
        betas, labels = self._fold.betas[rows], self._fold.labels[rows]
        if not self._has_both:
            return cross_entropy(logits_of(betas).flatten(0, -2), labels.flatten())
        size = rows.shape[-1]
        batch = torch.cat([self._diluted(betas, rows), self._altered(rows[..., : size // 2])], -2)
        logits, altered = torch.split(logits_of(batch), [size, size // 2], dim=-2)
        any_tumour = altered.log_softmax(dim=-1)[..., ~self._fold.is_normal].logsumexp(dim=-1)
        loss = cross_entropy(logits.flatten(0, -2), labels.flatten())
        return loss - _WEIGHT_OF_ALTERED * any_tumour.mean()

    def _diluted(self, betas: Tensor, rows: Tensor) -> Tensor:
        """Half of the samples, mixed with normal tissue. A diluted tumour is still a tumour."""
        share = (2 * torch.rand_like(betas[..., :1]) - 1).clamp(min=0) * _MOST_DILUTION
        normals = self._draw(self._normals, rows)
        return torch.where(normals.isnan(), betas, torch.lerp(betas, normals, share))

    def _altered(self, rows: Tensor) -> Tensor:
        """Normals with some probes taken from a tumour: a tumour of no known kind."""
        normals, tumours = self._draw(self._normals, rows), self._draw(self._tumours, rows)
        share = torch.empty_like(normals[..., :1]).uniform_(*_SWAPPED_SHARES)
        return torch.where(torch.rand_like(normals) < share, tumours, normals)

    def _draw(self, weights: Tensor, rows: Tensor) -> Tensor:
        picked = torch.multinomial(weights, rows.numel(), replacement=True)
        return self._fold.betas[picked.view(rows.shape)]
