"""What a methylation method is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor


@dataclass(frozen=True, kw_only=True)
class Fold:
    """Training samples, and nothing of the samples that will test the fit."""

    betas: Tensor  # (n_samples, n_probes), NaN where missing.
    labels: Tensor
    groups: Tensor  # Samples of one label and tissue share a number.
    patients: NDArray[np.int64]
    is_normal: Tensor  # Per class.
    probe_ids: list[str]
    seed: int

    def subset(self, rows: NDArray[np.intp]) -> Self:
        return replace(
            self,
            betas=self.betas[rows],
            labels=self.labels[rows],
            groups=self.groups[rows],
            patients=self.patients[rows],
        )

    @property
    def n_classes(self) -> int:
        return len(self.is_normal)

    @property
    def n_groups(self) -> int:
        return int(self.groups.max()) + 1

    @property
    def weights(self) -> Tensor:
        """Class weights, per sample: the inverse square root of its group's size.

        Full balancing would let a class of two samples outweigh the evidence of hundreds.
        """
        return torch.bincount(self.groups)[self.groups].float().rsqrt()


class Classifier(torch.nn.Module):
    """`forward` takes betas with NaN to logits."""

    description: str
    extra_outputs: tuple[str, ...] = ()

    def outputs(self, betas: Tensor) -> tuple[Tensor, ...]:
        """The logits, and then a tensor for each of `extra_outputs`."""
        return (self(betas),)


Fit = Callable[[Fold], Classifier]
