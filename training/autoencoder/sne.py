"""Stochastic neighbour embedding, learnt by a network so that a new sample embeds alone."""

import torch
from torch import Tensor, nn

from training.fitting import Schedule, train

_PERPLEXITY = 10
_LEAST_WIDTH = 16


def squared_distances(points: Tensor) -> Tensor:
    """A point is infinitely far from itself, so that it is never its own neighbour."""
    norms = points.square().sum(dim=1)
    distances = norms[:, None] + norms - 2 * points @ points.T
    return distances + 1e9 * torch.eye(len(points), device=points.device)


def neighbour_probabilities(points: Tensor, perplexity: float) -> Tensor:
    """The paper's p(i, j), with each point's scale set by perplexity (Hinton and Roweis 2002)."""
    distances = squared_distances(points)
    low, high = (torch.full_like(distances[:, :1], bound) for bound in (-12.0, 12.0))
    for _ in range(16):
        middle = (low + high) / 2
        probabilities = (-distances * middle.exp()).softmax(dim=1)
        is_flat = torch.special.entr(probabilities).sum(dim=1, keepdim=True).exp() > perplexity
        low, high = torch.where(is_flat, middle, low), torch.where(is_flat, high, middle)
    return probabilities


def sne_cost(probabilities: Tensor, embedded: Tensor) -> Tensor:
    """The paper's C: the sum over points of KL(p || q)."""
    log_q = (-squared_distances(embedded)).log_softmax(dim=1)
    return (torch.xlogy(probabilities, probabilities) - probabilities * log_q).sum()


def fit_sne(features: Tensor) -> nn.Module:
    """To a tenth of the width, as in the paper."""
    n_in = features.shape[1]
    n_out = min(n_in, max(_LEAST_WIDTH, n_in // 10))
    network = nn.Sequential(nn.Linear(n_in, 256), nn.ReLU(), nn.Linear(256, n_out))

    def loss(network: nn.Module, rows: Tensor) -> Tensor:
        batch = features[torch.unique(rows)]
        probabilities = neighbour_probabilities(batch, min(_PERPLEXITY, len(batch) / 3))
        return sne_cost(probabilities, network(batch)) / len(batch)

    schedule = Schedule(learning_rate=3e-3, weight_decay=0.1, max_epochs=20)
    weights = torch.ones_like(features[:, 0])
    return train(network.to(features.device), schedule, weights=weights, loss=loss)
