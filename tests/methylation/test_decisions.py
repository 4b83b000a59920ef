"""From a model's outcome to a call: thresholds, the tumour gate, and models that disagree."""

import pytest

from oncoserve.methylation.decide import decide
from oncoserve.methylation.model import Outcome
from oncoserve.methylation.together import decide_together
from schemas.methylation import MethylationManifest, Thresholds


def manifest(name, tissues, *, normals=(), assumes_tumour=False):
    """Only what a decision reads."""
    return MethylationManifest.model_construct(
        name=name,
        classes=list(tissues),
        probes=[f"cg{n:08}" for n in range(10)],
        thresholds=Thresholds(
            min_coverage=0.5,
            min_score={label: 0.99 if label in normals else 0.9 for label in tissues},
            max_novelty=dict.fromkeys(tissues, 1.0),
            target_precision=0.99,
            candidate_scores=[(0, 0.1), (0.5, 0.01)],
        ),
        assumes_tumour=assumes_tumour,
        normal_classes=list(normals),
        tissues=tissues,
    )


BOTH = ["colon", "lung"]
GATE = manifest("malignancy", {"tumour": BOTH, "normal": BOTH}, normals=["normal"])
TYPES = manifest(
    "types", {"LUAD": ["lung"], "LUSC": ["lung"], "COAD": ["colon"]}, assumes_tumour=True
)
TISSUES = manifest(
    "tissues",
    {"colon tumour": ["colon"], "lung tumour": ["lung"], "lung normal": ["lung"]},
    normals=["lung normal"],
)
ORGANS = manifest("organs", {"colon": ["colon"], "lung": ["lung"]})


def outcome(label, score=0.999, *, novelty=0.0, found=10, **others):
    return Outcome(probes_found=found, scores={label: score, **others}, novelty=novelty)


def together(*pairs, assume_tumour=False, fault=None):
    return decide_together(*zip(*pairs, strict=True), assume_tumour=assume_tumour, fault=fault)


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        (outcome("tumour", 0.901, novelty=1.0, found=5), None),
        (outcome("tumour", 0.9), "low_confidence"),
        (outcome("normal", 0.98), "low_confidence"),
        (outcome("tumour", float("nan")), "low_confidence"),
        (outcome("tumour", novelty=1.01), "out_of_distribution"),
        (outcome("tumour", novelty=float("nan")), "out_of_distribution"),
        (outcome("tumour", found=4), "low_coverage"),
        (Outcome(probes_found=2), "low_coverage"),
    ],
)
def test_a_call_needs_coverage_familiarity_and_a_score(given, reason):
    decision = decide(given, GATE, tumour="assumed")
    assert decision.reason == reason
    assert (decision.label is None) == decision.message.startswith("No call") == bool(reason)


def test_a_no_call_lists_candidates_and_more_of_them_with_probes_missing():
    scores = {"LUSC": 0.35, "COAD": 0.05}
    whole = decide(outcome("LUAD", 0.6, **scores), TYPES, tumour="assumed")
    assert "It could be LUAD or LUSC. This assumes a tumour" in whole.message
    gaps = decide(outcome("LUAD", 0.6, found=7, **scores), TYPES, tumour="assumed")
    assert gaps.candidates == ["LUAD", "LUSC", "COAD"]
    assert decide(outcome("LUAD", 0.6, novelty=5), TYPES, tumour="assumed").candidates is None


def test_a_normal_names_the_tissues_that_the_model_knows():
    assert decide(outcome("normal"), GATE, tumour="assumed").message.endswith("are colon, lung.")


@pytest.mark.parametrize(
    ("gate", "reason"),
    [
        ([(GATE, outcome("tumour"))], None),
        ([(GATE, outcome("normal"))], "not_tumour"),
        ([(GATE, outcome("tumour", 0.8))], "tumour_not_confirmed"),
        ([(GATE, outcome("tumour", novelty=3))], "tumour_not_confirmed"),
        ([(GATE, Outcome(probes_found=0))], "tumour_not_confirmed"),
        ([(TISSUES, outcome("lung tumour"))], "tumour_not_confirmed"),
        (
            [(ORGANS.model_copy(update={"name": "malignancy"}), outcome("lung"))],
            "tumour_not_confirmed",
        ),
        ([], "tumour_not_confirmed"),
    ],
)
def test_only_a_call_of_tumour_opens_the_gate(gate, reason):
    pairs = [(TYPES, outcome("LUAD")), *gate]
    assert together(*pairs)[0].reason == reason
    assert together(*pairs, assume_tumour=True)[0].label == "LUAD"


@pytest.mark.parametrize(
    ("first", "second", "disagree"),
    [
        ((GATE, outcome("tumour")), (TISSUES, outcome("lung normal")), True),
        ((GATE, outcome("normal")), (TYPES, outcome("LUAD")), True),
        ((TYPES, outcome("LUAD")), (TISSUES, outcome("colon tumour")), True),
        ((TYPES, outcome("LUAD")), (TISSUES, outcome("lung tumour")), False),
        ((GATE, outcome("tumour")), (TISSUES, outcome("lung tumour")), False),
        ((GATE, outcome("tumour")), (TISSUES, outcome("lung normal", 0.6)), False),
        ((GATE, outcome("normal")), (ORGANS, outcome("lung")), False),
    ],
)
def test_calls_that_contradict_are_flagged_on_both(first, second, disagree):
    decisions = together(first, second, assume_tumour=True)
    names = [(second[0].name,), (first[0].name,)] if disagree else [(), ()]
    assert [decision.disagrees_with for decision in decisions] == names
    assert all(("disagrees" in decision.message) == disagree for decision in decisions)


def test_a_faulty_sample_gets_no_call_from_any_model():
    decisions = together((GATE, outcome("tumour")), (TYPES, outcome("LUAD")), fault="Not betas.")
    assert [decision.reason for decision in decisions] == ["invalid_values"] * 2
