"""Decides for several models on one sample: the tumour gate, and calls that contradict."""

from collections.abc import Sequence

from oncoserve.methylation.decide import Decision, Tumour, decide
from oncoserve.methylation.model import Outcome
from schemas.methylation import MethylationManifest

GATE_MODEL = "malignancy"


def decide_together(
    manifests: Sequence[MethylationManifest],
    outcomes: Sequence[Outcome],
    *,
    assume_tumour: bool,
    fault: str | None,
) -> list[Decision]:
    pairs = list(zip(manifests, outcomes, strict=True))
    tumour: Tumour = "assumed" if assume_tumour else _gate(pairs)
    decisions = [decide(outcome, m, tumour=tumour, fault=fault) for m, outcome in pairs]
    if len(decisions) == 1:
        return decisions
    calls = [(m, d.label) for m, d in zip(manifests, decisions, strict=True) if d.label]
    flagged = []
    for manifest, decision in zip(manifests, decisions, strict=True):
        own = decision.label
        others = tuple(m.name for m, label in calls if own and _contradict(manifest, own, m, label))
        if others:
            message = f"{decision.message} The call of {' and '.join(others)} disagrees."
            decision = decision._replace(message=message, disagrees_with=others)
        flagged.append(decision)
    return flagged


def _gate(pairs: Sequence[tuple[MethylationManifest, Outcome]]) -> Tumour:
    """Fails closed: only a call of a tumour by the gate model opens it."""
    for manifest, outcome in pairs:
        if manifest.name == GATE_MODEL and manifest.normal_classes:
            label = decide(outcome, manifest, tumour="tumour_not_confirmed").label
            if label is not None:
                return "not_tumour" if label in manifest.normal_classes else "called"
    return "tumour_not_confirmed"


def _contradict(
    first: MethylationManifest, first_label: str, second: MethylationManifest, second_label: str
) -> bool:
    if {_is_normal(first, first_label), _is_normal(second, second_label)} == {True, False}:
        return True
    # A label names a tissue only if all its samples had one; "tumour" names none.
    tissues = [first.tissues.get(first_label, []), second.tissues.get(second_label, [])]
    if any(len(named) != 1 for named in tissues) or tissues[0] == tissues[1]:
        return False
    # Two labs may have two words for one tissue, so one model must know both words.
    return tissues[0] in second.tissues.values() or tissues[1] in first.tissues.values()


def _is_normal(manifest: MethylationManifest, label: str) -> bool | None:
    """None for a model whose classes each mix tumours and normals."""
    is_told = manifest.assumes_tumour or manifest.normal_classes
    return label in manifest.normal_classes if is_told else None
