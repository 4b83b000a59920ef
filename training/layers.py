"""Several multilayer perceptrons of one shape, run side by side."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn


class Perceptrons(nn.Module):
    """(n_members, n_samples, n_in), or (n_samples, n_in), to (n_members, n_samples, n_out)."""

    def __init__(self, widths: Sequence[int], *, n_members: int) -> None:
        super().__init__()
        self.weights = nn.ParameterList(
            torch.empty(n_members, n_in, n_out).uniform_(-1, 1) / n_in**0.5
            for n_in, n_out in pairwise(widths)
        )
        self.biases = nn.ParameterList(torch.zeros(n_members, 1, n_out) for n_out in widths[1:])

    def forward(self, features: Tensor) -> Tensor:
        for depth, (weight, bias) in enumerate(zip(self.weights, self.biases, strict=True)):
            features = (features.relu() if depth else features) @ weight + bias
        return features
