"""The paper's grid search, run inside a fold so that it can't flatter the held-out figures."""

import logging
from dataclasses import replace
from itertools import product

import torch
from torch.nn.functional import cross_entropy

from training.method import Fold
from training.mlp.network import MlpSettings, fit_mlp
from training.splits import holdout

LEARNING_RATES = (0.1, 0.01, 0.001)
WIDTHS = (512, 256, 128, 64)
DEPTHS = (1, 2, 4)

logger = logging.getLogger(__name__)


def search(fold: Fold, settings: MlpSettings) -> MlpSettings:
    """The settings with the least loss on a fifth of the fold's patients."""
    split = holdout(fold.labels.cpu().numpy(), fold.patients, test_share=0.2, seed=fold.seed + 1)
    training, test = fold.subset(split.train), fold.subset(split.test)

    def loss(candidate: MlpSettings) -> float:
        network = fit_mlp(training, replace(candidate, n_members=1))
        return float(cross_entropy(network(test.betas), test.labels).nan_to_num(torch.inf))

    grid = [
        # Each layer is half as wide as the last, as in the paper's 256-128.
        replace(settings, learning_rate=rate, hidden=tuple(width >> n for n in range(depth)))
        for rate, width, depth in product(LEARNING_RATES, WIDTHS, DEPTHS)
    ]
    best = min(grid, key=loss)
    logger.info("The search chose layers %s at a rate of %g.", best.hidden, best.learning_rate)
    return best
