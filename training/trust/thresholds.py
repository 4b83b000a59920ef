"""Derives what a call needs from held-out samples."""

from dataclasses import dataclass
from math import ceil

import numpy as np
from numpy.typing import NDArray

from schemas.methylation import Thresholds
from training.trust.held_out import LEVELS, HeldOut

LEAST_PATIENTS_TO_CALL = 3
LEAST_PATIENTS_TO_TRUST = 20

# Shares of known samples that pass the novelty check. A false normal is the worst error.
_FAMILIAR_SHARE = 0.92
_FAMILIAR_SHARE_OF_NORMALS = 0.7
# A very uniform cohort would set limits that refuse samples which both checks find ordinary.
_LEAST_NOVELTY_LIMIT = -0.5
_LEAST_NORMAL_NOVELTY_LIMIT = -1.0
# Held-out samples can't show how a tumour of an unseen kind scores, and some look very normal.
_NORMAL_SHARE_OF_ERRORS = 0.2
_LEAST_ACCURACY_KEPT = 0.85
_HALF_MISSING = LEVELS.index(0.5)


@dataclass(frozen=True, kw_only=True)
class Policy:
    """What the thresholds depend on, besides held-out results."""

    classes: list[str]
    normal_classes: list[str]
    patients_per_class: dict[str, int]
    precision: float


def derive_thresholds(
    held_out: HeldOut, probabilities: NDArray[np.float32], policy: Policy
) -> Thresholds:
    """`probabilities` are the calibrated scores of `held_out`."""
    top, score = probabilities.argmax(axis=2), probabilities.max(axis=2)
    is_right = top == held_out.labels
    is_normal = np.isin(policy.classes, policy.normal_classes)
    # Among normals alone, a wrong call hides no tumour.
    is_strict = is_normal & ~is_normal.all()
    max_novelty = _novelty_limits(held_out.novelty[0], top[0], is_right[0], is_strict)
    is_familiar = held_out.novelty <= max_novelty[top]

    error_rate = 1 - policy.precision
    least = max(
        _least_score(score[level][is_familiar[level]], is_right[level][is_familiar[level]], rate)
        for level, rate in ((0, error_rate), (_HALF_MISSING, 2 * error_rate))
    )
    n_patients = np.array([policy.patients_per_class[name] for name in policy.classes])
    min_score = np.where(n_patients < LEAST_PATIENTS_TO_TRUST, max(least, policy.precision), least)
    min_score[is_strict] = max(least, 1 - error_rate * _NORMAL_SHARE_OF_ERRORS)
    min_score[n_patients < LEAST_PATIENTS_TO_CALL] = 1.0

    is_called = is_familiar & (score > min_score[top])
    return Thresholds(
        min_coverage=_coverage_floor(is_right, is_called, 2 * error_rate),
        min_score=dict(zip(policy.classes, min_score.round(6).tolist(), strict=True)),
        max_novelty=dict(zip(policy.classes, max_novelty.round(4).tolist(), strict=True)),
        target_precision=policy.precision,
        candidate_scores=_candidate_scores(probabilities, held_out.labels, policy.precision),
    )


def supports_claim(n_calls: int, precision: float) -> bool:
    """Whether so many calls, all of them right, would show the precision."""
    return n_calls * (1 - precision) >= 1


def _novelty_limits(
    novelty: NDArray[np.float32],
    top: NDArray[np.intp],
    is_right: NDArray[np.bool_],
    is_strict: NDArray[np.bool_],
) -> NDArray[np.float64]:
    def limit(samples: NDArray[np.bool_], share: float, least: float) -> float:
        return max(float(np.quantile(novelty[samples], share)), least) if samples.any() else least

    general = limit(is_right, _FAMILIAR_SHARE, _LEAST_NOVELTY_LIMIT)
    strict = limit(
        is_right & is_strict[top], _FAMILIAR_SHARE_OF_NORMALS, _LEAST_NORMAL_NOVELTY_LIMIT
    )
    return np.where(is_strict, min(general, strict), general)


def _least_score(scores: NDArray[np.float32], is_right: NDArray[np.bool_], rate: float) -> float:
    """The lowest threshold whose calls stay within the error rate, with a margin for chance."""
    order = np.argsort(-scores)
    scores, n_errors = np.append(scores[order], 0.0), np.cumsum(~is_right[order])
    allowed = rate * np.arange(1, len(order) + 1)
    # However easy the cohort was, a call is never ten times likelier wrong than the target.
    floor = max(0.5, 1 - 10 * rate)
    shown = np.flatnonzero(n_errors + np.sqrt(n_errors) + 1 <= allowed)
    if len(shown):
        return max(floor, float(scores[shown[-1] + 1]))
    # Too few samples to show the rate: the calibrated score must itself promise it.
    n_calls = np.flatnonzero(n_errors <= allowed).max(initial=-1) + 1
    return max(floor, 1 - rate, min(float(scores[n_calls]), 1 - rate / 100))


def _coverage_floor(
    is_right: NDArray[np.bool_], is_called: NDArray[np.bool_], error_rate: float
) -> float:
    """The least coverage down to which calls stay precise and most of the accuracy is kept."""
    accuracy = is_right.mean(axis=1)
    n_errors = (is_called & ~is_right).sum(axis=1)
    holds = (n_errors <= error_rate * is_called.sum(axis=1) + 1) & (
        accuracy >= _LEAST_ACCURACY_KEPT * accuracy[0]
    )
    # Every real array has some gaps, so the first level of them is always allowed.
    last = 1 + int(np.cumprod(holds[2:]).sum())
    return 1 - LEVELS[last]


def _candidate_scores(
    probabilities: NDArray[np.float32], labels: NDArray[np.int64], coverage: float
) -> list[tuple[float, float]]:
    """Split conformal prediction: the true class scores at least this in `coverage` of samples."""
    of_truth = np.sort(probabilities[:, np.arange(len(labels)), labels], axis=1)
    rank = len(labels) - ceil((len(labels) + 1) * coverage)
    # A cohort too small for the guarantee rules out no class. Scores are served to six places.
    least = of_truth[:, rank] if rank >= 0 else np.zeros(len(LEVELS))
    return [(level, int(s * 1e6) / 1e6) for level, s in zip(LEVELS, least.tolist(), strict=True)]
