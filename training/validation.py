"""Samples set aside inside a fold, for early stopping."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from training.features import hide_some
from training.method import Fold
from training.splits import deal

_TEMPERATURES = (0.5, 0.7, 1.0, 1.4, 2.0)
_LEAST_CLASS_SIZE = 5
_LEAST_ROWS = 256


@dataclass(frozen=True, kw_only=True)
class Validation:
    """Each member of an ensemble sets aside other patients, so together they learn from all."""

    training_weights: Tensor  # (n_members, n_samples), 0 for the samples set aside.
    betas: Tensor  # (n_members, n_rows, n_probes)
    labels: Tensor  # (n_members, n_rows)

    def loss(self, logits: Tensor) -> Tensor:
        """At the best temperature. Calibration mends overconfidence, so it is no reason to stop."""
        logits, labels = logits.flatten(0, -2), self.labels.flatten()
        return torch.stack([cross_entropy(logits / t, labels) for t in _TEMPERATURES]).min()


def set_aside(fold: Fold, *, n_members: int, with_gaps: bool, share: float = 0.1) -> Validation:
    labels = fold.labels.cpu().numpy()
    places = deal(labels, fold.patients, fold.seed) + np.arange(n_members)[:, None] + 0.5
    # The rarest classes need every sample to learn from.
    can_spare = ~np.isin(
        fold.patients, fold.patients[np.bincount(labels)[labels] < _LEAST_CLASS_SIZE]
    )
    is_aside = (places * share % 1 < share) & can_spare
    # Where nobody can be spared, the training samples, with fresh gaps, decide when to stop.
    pools = [np.flatnonzero(aside if aside.any() else ~aside) for aside in is_aside]
    n_rows = max(_LEAST_ROWS, 2 * max(map(len, pools)))
    rows = torch.from_numpy(np.stack([np.resize(pool, n_rows) for pool in pools]))
    return Validation(
        training_weights=fold.weights * torch.from_numpy(~is_aside).to(fold.betas.device),
        betas=hide_some(fold.betas[rows]) if with_gaps else fold.betas[rows],
        labels=fold.labels[rows],
    )
