"""Real answers of the starter models. Thresholds force each outcome, so no score is pinned."""

import io
from dataclasses import replace
from functools import cache

from oncoserve.bundles import Bundle, read_bundle
from oncoserve.methylation.classifier import ProfileClassifier, ProfileRequest
from oncoserve.methylation.drivers import find_drivers
from oncoserve.methylation.model import MethylationModel
from oncoserve.registry import EXAMPLE_PROFILE, STARTERS
from oncoserve.streams import Source
from service.report.content import write_report
from tests.sequences.builders import KRAS, TP53, classifier, mixed, mutate, random_bases

AWKWARD_IDS = [
    "<script>|^~\\&=1+1",
    "Müller-Nguyễn Пациент Ωμέγα",
    "W" * 50 + "0123456789" * 5,
    '"><b>\\F\\ &amp;  two spaces',
    '""',
]
ORDER = {
    "accession": "S27-0042",
    "order_id": "ORD-7",
    "specimen_id": "BLOCK-A1",
    "metadata": {"ward": "Thoracic 3", "purity": 0.6},
}


def _profile(model, *, min_score=0.0, max_novelty=99.0, min_coverage=0.25, n_probes=None):
    bundle = read_bundle(STARTERS / model)
    manifest = bundle.manifest
    limits = {
        "min_score": dict.fromkeys(manifest.classes, min_score),
        "max_novelty": dict.fromkeys(manifest.classes, max_novelty),
        "min_coverage": min_coverage,
        "candidate_scores": [(1.0, 0.0 if min_score else 0.5)],
    }
    manifest = manifest.model_copy(
        update={"thresholds": manifest.thresholds.model_copy(update=limits)}
    )
    text = EXAMPLE_PROFILE.read_text()
    if n_probes:
        text = "".join(
            f"{probe}\t0.{i + 1}\n" for i, probe in enumerate(manifest.probes[:n_probes])
        )
    [scored] = ProfileClassifier([Bundle(manifest, bundle.files)]).classify(
        [Source(io.BytesIO(text.encode()))], ProfileRequest(model=model, sample_id="S1")
    )
    return scored


def sequence(bases):
    [scored] = classifier().classify([Source(io.BytesIO(bases.encode()))], sample_id="S1")
    return scored


def changed(scored, **fields):
    return replace(scored, prediction=scored.prediction.model_copy(update=fields))


def _disputed():
    scored = case("variant")
    network = {"label": "TP53 Deletion", "agrees": False}
    return changed(scored, network=scored.prediction.network.model_copy(update=network))


_CASES = {
    "call": lambda: _profile("malignancy"),
    "assumed": lambda: _profile("pan-cancer"),
    "neighbours": lambda: _profile("autoencoder"),
    "conflict": lambda: changed(case("call"), disagrees_with=["autoencoder"]),
    "low_confidence": lambda: _profile("malignancy", min_score=1.0),
    "out_of_distribution": lambda: _profile("autoencoder", max_novelty=-20.0),
    "low_coverage": lambda: _profile("pan-cancer", n_probes=3),
    "variant": lambda: sequence(mutate(KRAS, "c.34G>T")),
    "variants": lambda: sequence(
        mixed(TP53[:600], mutate(TP53, "c.524G>A")[:600]) + mutate(TP53, "c.742C>T")[600:1000]
    ),
    "disputed": _disputed,
    "normal": lambda: sequence(KRAS),
    "partial_sequence": lambda: sequence(KRAS[:150] + "N" * 30 + KRAS[180:400]),
    "unknown_gene": lambda: sequence(random_bases(400)),
}
NAMES = list(_CASES)
NO_CALLS = [
    "low_confidence",
    "out_of_distribution",
    "low_coverage",
    "partial_sequence",
    "unknown_gene",
]


@cache
def case(name):
    return changed(_CASES[name](), **ORDER)


def drivers_of(scored):
    if scored.bundle.manifest.kind != "methylation" or scored.prediction.scores is None:
        return None
    return find_drivers(MethylationModel(scored.bundle), scored.inputs)


def report_of(scored):
    return write_report(scored, drivers_of(scored))
