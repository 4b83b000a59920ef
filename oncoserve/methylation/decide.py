"""Turns a model's outcome into a call, or into the reason for none."""

from math import ceil
from typing import Literal, NamedTuple

from oncoserve.methylation.model import COVERAGE_TO_RUN, Outcome
from schemas.methylation import MethylationManifest, Thresholds

Tumour = Literal["assumed", "called", "not_tumour", "tumour_not_confirmed"]
"""What is known of a sample, for a model that holds only for tumours."""

# A sample between two known classes is a little unlike both. It still gets its candidates.
_NOVELTY_OF_DOUBT = 1.5

_GATE = {
    "not_tumour": "this model is for tumours, and malignancy called the sample normal.",
    "tumour_not_confirmed": (
        "this model is for tumours, and malignancy did not call the sample one. "
        "If you know that it is, set assume_tumour."
    ),
}


class Decision(NamedTuple):
    label: str | None
    reason: str | None
    message: str
    candidates: list[str] | None = None
    disagrees_with: tuple[str, ...] = ()


def decide(
    outcome: Outcome, manifest: MethylationManifest, *, tumour: Tumour, fault: str | None = None
) -> Decision:
    if fault:
        return _no_call("invalid_values", fault)
    limits, n_probes = manifest.thresholds, len(manifest.probes)
    n_needed = ceil(round(max(limits.min_coverage, COVERAGE_TO_RUN) * n_probes, 6))
    if outcome.scores is None or outcome.novelty is None or outcome.probes_found < n_needed:
        return _no_call(
            "low_coverage",
            f"the sample has {outcome.probes_found} of this model's {n_probes} probes, and a call "
            f"needs {n_needed}.",
        )
    if manifest.assumes_tumour and tumour in _GATE:
        return _no_call(tumour, _GATE[tumour])
    label, score = next(iter(outcome.scores.items()))
    reason = refusal(limits, label, score=score, novelty=outcome.novelty)
    if reason == "out_of_distribution":
        return _no_call(reason, "the sample is unlike those that this model was trained on.")
    least = candidate_score(limits, missing=1 - outcome.probes_found / n_probes)
    candidates = [name for name, p in outcome.scores.items() if p >= least or name == label]
    if reason:
        message = (
            f"No call: the top score is {score:.3f}, and a call needs over "
            f"{limits.min_score[label]:.3f}."
        )
        if len(candidates) > 1:
            message += f" It could be {' or '.join(candidates)}."
        return Decision(None, reason, message + _assumption(manifest), candidates)
    message = f"Called {label}, with a score of {score:.3f}.{_assumption(manifest)}"
    if label in manifest.normal_classes and (tissues := manifest.normal_tissues):
        message += f" The normal tissues that this model knows are {', '.join(tissues)}."
    return Decision(label, None, message, candidates)


def refusal(thresholds: Thresholds, label: str, *, score: float, novelty: float) -> str | None:
    # Written so that a NaN fails each test.
    is_sure = score > thresholds.min_score[label]
    if not novelty <= thresholds.max_novelty[label] + (0 if is_sure else _NOVELTY_OF_DOUBT):
        return "out_of_distribution"
    return None if is_sure else "low_confidence"


def candidate_score(thresholds: Thresholds, *, missing: float) -> float:
    return next((score for most, score in thresholds.candidate_scores if missing <= most), 0.0)


def _assumption(manifest: MethylationManifest) -> str:
    sentence = " This assumes a tumour: the model has never seen a normal sample."
    return sentence if manifest.assumes_tumour else ""


def _no_call(reason: str, why: str) -> Decision:
    return Decision(None, reason, f"No call: {why}")
