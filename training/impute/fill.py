"""Fills each probe's gaps with one value."""

import torch
from torch import Tensor, nn

from training.features import nan_mean
from training.method import Fold


class Fill(nn.Module):
    values: Tensor

    def __init__(self, values: Tensor) -> None:
        super().__init__()
        self.register_buffer("values", values)

    def forward(self, betas: Tensor) -> Tensor:
        return torch.where(betas.isnan(), self.values, betas)


def fit_mean(fold: Fold) -> Fill:
    return Fill(nan_mean(fold.betas))
