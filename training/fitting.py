"""The training loop: Adam, a running average of the weights, and early stopping."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import torch
from torch import Tensor, nn

N = TypeVar("N", bound=nn.Module)

_LEAST_GAIN = 1e-3


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """An epoch is one pass over the samples, and 20 steps at least."""

    learning_rate: float
    weight_decay: float
    max_epochs: int
    patience: int = 500  # Steps with no gain, and more the longer it took to get there.
    decay_per_epoch: float = 1.0


def batch_size(n_samples: int) -> int:
    return 128 if n_samples > 2000 else 64


def draw(weights: Tensor) -> Tensor:
    """One epoch's batches of sample numbers, (n_steps, ..., batch size), drawn by weight."""
    n_samples = weights.shape[-1]
    size = batch_size(n_samples)
    n_steps = max(20, n_samples // size)
    rows = torch.multinomial(weights, n_steps * size, replacement=True)
    return rows.view(*rows.shape[:-1], n_steps, size).movedim(-2, 0)


def train(
    network: N,
    schedule: Schedule,
    *,
    weights: Tensor,
    loss: Callable[[N, Tensor], Tensor],
    validate: Callable[[N], Tensor] | None = None,
) -> N:
    """Returns the average weights: at their lowest `validate`, or else after the last epoch."""
    parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(
        parameters, schedule.learning_rate, weight_decay=schedule.weight_decay, fused=True
    )
    decay = torch.optim.lr_scheduler.ExponentialLR(optimiser, schedule.decay_per_epoch)
    average = best = copy.deepcopy(network).eval()
    pairs = list(zip(average.parameters(), network.parameters(), strict=True))
    lowest, best_step, n_steps = float("inf"), 0, 0
    network.train()
    for _ in range(schedule.max_epochs):
        for rows in draw(weights):
            optimiser.zero_grad()
            loss(network, rows).backward()  # type: ignore[no-untyped-call]
            optimiser.step()
            n_steps += 1
            for mean, current in pairs:
                # Looks back over about the last fifth of the steps.
                mean.data.lerp_(current.data, 5 / (n_steps + 4))
        decay.step()
        if validate is None:
            continue
        with torch.no_grad():
            error = float(validate(average))
        if error < lowest - _LEAST_GAIN:
            lowest, best_step, best = error, n_steps, copy.deepcopy(average)
        elif n_steps - best_step >= schedule.patience + best_step // 4:
            break
    return best.requires_grad_(False)
