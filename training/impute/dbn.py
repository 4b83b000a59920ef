"""The autoencoder paper's imputation: a deep belief network calls a CpG's state from its sequence.

A gap gets the mean of all hypermethylated values, or of all hypomethylated ones.
"""

import logging
from collections.abc import Mapping
from functools import cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from oncoserve.sequences.bases import indexes
from oncoserve.sequences.features import grey_image, hog_features
from training.features import nan_mean
from training.fitting import Schedule, train
from training.impute.fill import Fill
from training.method import Fold
from training.rbm import encoder_of, fit_stack

_WIDTHS = (64, 32)
_LEAST_SEQUENCES = 10
_METHYLATED = 0.5

logger = logging.getLogger(__name__)


@cache
def sequence_features(sequence: str) -> NDArray[np.float32]:
    """Shares of the 4 bases and the 16 dinucleotides, and the 36 HOG features of its image."""
    bases = sequence.upper().replace("[", "").replace("]", "")
    codes = indexes(bases).astype(np.intp)
    composition = np.bincount(codes, minlength=5)[:4] / len(codes)
    pairs = np.bincount(5 * codes[:-1] + codes[1:], minlength=25).reshape(5, 5)[:4, :4]
    # A probe's context is about 120 bases, so the window is a tenth of a gene's.
    hog = hog_features(grey_image(bases, "z-curve", window=20, overlap=5))
    return np.concatenate([composition, pairs.ravel() / len(codes), hog], dtype=np.float32)


def call_states(features: Tensor, states: Tensor, *, new: Tensor) -> Tensor:
    """Learns from probes with known `states`, and calls the probes in `new`."""
    mean, sd = features.mean(dim=0), features.std(dim=0).clamp(min=1e-6)
    scores = (features - mean) / sd
    stack = fit_stack(scores, _WIDTHS, is_gaussian=True, n_epochs=5)
    network = encoder_of(stack).append(nn.Linear(_WIDTHS[-1], 1, device=scores.device))
    network = train(
        network,
        Schedule(learning_rate=3e-3, weight_decay=0.1, max_epochs=20),
        weights=torch.ones_like(scores[:, 0]),
        loss=lambda dbn, rows: binary_cross_entropy_with_logits(
            dbn(scores[rows])[:, 0], states[rows].float()
        ),
    )
    is_methylated: Tensor = network((new - mean) / sd)[:, 0] > 0
    return is_methylated


def fit_dbn(fold: Fold, sequences: Mapping[str, str]) -> Fill:
    """A probe with no known sequence gets its training mean."""
    values = nan_mean(fold.betas)
    known = [column for column, probe in enumerate(fold.probe_ids) if probe in sequences]
    if len(known) < _LEAST_SEQUENCES:
        logger.warning("Only %d probes have a sequence, so all gaps get the mean.", len(known))
        return Fill(values)
    rows = [sequence_features(sequences[fold.probe_ids[column]]) for column in known]
    features = torch.from_numpy(np.stack(rows)).to(values.device)
    is_methylated = call_states(features, values[known] > _METHYLATED, new=features)
    hyper = fold.betas[fold.betas > _METHYLATED].mean().nan_to_num(_METHYLATED)
    hypo = fold.betas[fold.betas <= _METHYLATED].mean().nan_to_num(_METHYLATED)
    values[known] = torch.where(is_methylated, hyper, hypo)
    return Fill(values)
