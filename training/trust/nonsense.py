"""Inputs that are in range and are no sample's profile."""

import torch
from torch import Tensor


def nonsense(betas: Tensor) -> dict[str, Tensor]:
    """One of each kind per sample."""
    noise = torch.rand_like(betas)
    return {
        "shuffled": betas.gather(1, noise.argsort(dim=1)),
        "constant": noise[:, :1].expand_as(betas),
        "uniform": noise,
        "inverted": 1 - betas,
    }
