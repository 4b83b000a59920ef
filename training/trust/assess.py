"""Measures calls as the service would make them, on samples that set none of the thresholds."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from oncoserve.methylation.decide import candidate_score, refusal
from schemas.methylation import CallMetrics, Thresholds
from training.splits import folds
from training.trust.held_out import LEVELS, HeldOut
from training.trust.thresholds import Policy, derive_thresholds

_N_BINS = 15


@dataclass(frozen=True)
class Calls:
    """Each array has a first axis for LEVELS, and a second for the held-out samples."""

    probabilities: NDArray[np.float32]
    is_called: NDArray[np.bool_]
    candidates: NDArray[np.bool_]


def cross_fit_calls(
    held_out: HeldOut, patients: NDArray[np.int64], policy: Policy, *, seed: int
) -> Calls:
    """Each part of the samples is calibrated, and called, by what the other parts show."""
    calls = Calls(
        np.empty_like(held_out.logits),
        np.empty(held_out.novelty.shape, np.bool_),
        np.empty(held_out.logits.shape, np.bool_),
    )
    for split in folds(held_out.labels, patients[held_out.rows], n_folds=5, seed=seed):
        known, new = once_each(held_out.take(split.train)), held_out.take(split.test)
        calibration = known.fit_calibration()
        thresholds = derive_thresholds(known, known.probabilities(calibration), policy)
        part = make_calls(new, new.probabilities(calibration), thresholds, policy.classes)
        calls.probabilities[:, split.test] = part.probabilities
        calls.is_called[:, split.test] = part.is_called
        calls.candidates[:, split.test] = part.candidates
    return calls


def once_each(held_out: HeldOut) -> HeldOut:
    """Repeated splits test a sample more than once, and that is no more evidence."""
    return held_out.take(np.unique(held_out.rows, return_index=True)[1])


def make_calls(
    held_out: HeldOut,
    probabilities: NDArray[np.float32],
    thresholds: Thresholds,
    classes: list[str],
) -> Calls:
    """By the service's own rules, but for the coverage floor, which these results inform."""
    top, score = probabilities.argmax(axis=2), probabilities.max(axis=2)
    is_called = [
        refusal(thresholds, classes[number], score=float(s), novelty=float(n)) is None
        for number, s, n in zip(top.flat, score.flat, held_out.novelty.flat, strict=True)
    ]
    least = [candidate_score(thresholds, missing=float(share)) for share in held_out.missing.flat]
    least_score = np.minimum(np.reshape(least, top.shape), score)
    return Calls(
        probabilities, np.reshape(is_called, top.shape), probabilities >= least_score[..., None]
    )


def call_metrics(calls: Calls, labels: NDArray[np.int64]) -> list[CallMetrics]:
    is_right = calls.probabilities.argmax(axis=2) == labels
    return [
        CallMetrics(
            missing=level,
            accuracy=round(right.mean(), 4),
            calibration_error=round(calibration_error(scores.max(axis=1), right), 4),
            call_rate=round(called.mean(), 4),
            precision=round(right[called].mean(), 4) if called.any() else None,
            candidates_hold_truth=round(candidates[np.arange(len(labels)), labels].mean(), 4),
            mean_candidates=round(candidates.sum(axis=1).mean(), 2),
        )
        for level, right, scores, called, candidates in zip(
            LEVELS, is_right, calls.probabilities, calls.is_called, calls.candidates, strict=True
        )
    ]


def reliability(
    scores: NDArray[np.float32], is_right: NDArray[np.bool_]
) -> list[tuple[float, float, int]]:
    """For each bin of the top score that has samples: mean score, accuracy and their number."""
    bins = np.minimum((scores * _N_BINS).astype(int), _N_BINS - 1)
    return [
        (float(scores[bins == b].mean()), float(is_right[bins == b].mean()), int((bins == b).sum()))
        for b in np.unique(bins)
    ]


def calibration_error(scores: NDArray[np.float32], is_right: NDArray[np.bool_]) -> float:
    """Expected calibration error: the mean gap between the top score and the accuracy."""
    gaps = (abs(score - accuracy) * n for score, accuracy, n in reliability(scores, is_right))
    return sum(gaps) / len(scores)


def precision_curve(
    scores: NDArray[np.float32], is_right: NDArray[np.bool_]
) -> tuple[list[float], list[float]]:
    """The call rate and the precision at each threshold on the score, from the highest down."""
    order = np.argsort(-scores, kind="stable")
    # No threshold can part samples with the same score.
    n_calls = np.flatnonzero(np.diff(scores[order], append=-1)) + 1
    n_right = np.cumsum(is_right[order])[n_calls - 1]
    return (n_calls / len(scores)).tolist(), (n_right / n_calls).tolist()
