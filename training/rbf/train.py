"""Runs one experiment from its inputs to a bundle and a report."""

import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from oncoserve.bundles import GRAPH_FILE, Bundle, build_bundle
from oncoserve.sequences.panel import PAPER_CLASSES
from oncoserve.sequences.references import checksum
from oncoserve.sequences.sketch import sketch
from schemas.manifest import TrainingData
from schemas.sequence import FeatureSet, Reference, SequenceManifest, TrainedGene, Transform
from training.export import export_graph
from training.metrics import measure
from training.rbf.dataset import N_FOLDS, Dataset, build_dataset
from training.rbf.experiment import Recipe, fit, paper_protocol, unseen_mutations
from training.rbf.report import write_evaluation
from training.rbf.textures import write_textures

logger = logging.getLogger(__name__)

_PROTOCOL = (
    f"{N_FOLDS}-fold cross-validation split by distinct variant. A gene has one normal sequence, "
    "so every fold both fits and scores those."
)
_LIMITATIONS = [
    "For research use. A difference from the reference is not proof of cancer.",
    "The label comes from the alignment. The figures here are those of the network, which gives a "
    "second opinion on whole CDSs only.",
    "The network was trained on one substitution or deletion per sequence. It puts any other "
    "change into one of its classes, and its scores are not calibrated.",
]
_RELATIVE = (
    "The network is given the reference that the alignment chose, so it decides the kind of change "
    "and is no independent check of the gene."
)


@dataclass(frozen=True, kw_only=True)
class Job:
    name: str
    version: str
    tables: Sequence[Path]
    credit: str | None
    transform: Transform
    features: FeatureSet
    recipe: Recipe


def train(
    job: Job, references: Mapping[str, Reference], report: Path | None
) -> Bundle[SequenceManifest]:
    dataset = build_dataset(job.tables, references, transform=job.transform, features=job.features)
    for cause, count in dataset.skipped.items():
        logger.info("Left out %d rows: %s.", count, cause)
    unseen = unseen_mutations(dataset, job.recipe)
    if report:
        report.mkdir(parents=True, exist_ok=True)
        evaluations = {
            "paper_protocol": paper_protocol(dataset, job.recipe),
            "unseen_mutations": unseen,
        }
        summary: dict[str, object] = {
            "settings": {
                "transform": job.transform,
                "features": job.features,
                **asdict(job.recipe),
            },
            "rows_left_out": dataset.skipped,
        }
        for name, evaluation in evaluations.items():
            summary[name] = write_evaluation(evaluation, dataset.classes, report, name)
            logger.info("%s: %s", name, json.dumps(summary[name]))
        summary["textures"] = write_textures([references[gene] for gene in dataset.genes], report)
        (report / "report.json").write_text(json.dumps(summary, indent=1) + "\n", encoding="utf-8")

    final = fit(dataset, job.recipe)
    graph = export_graph(final.network, dataset.inputs, outputs=["probabilities"])
    outcome = unseen.outcome
    shape = "Gaussian RBF net" if job.recipe.classifier == "rbf" else "Two-layer tanh MLP"
    manifest = SequenceManifest(
        name=job.name,
        version=job.version,
        method=f"{job.recipe.classifier}-{final.size}",
        description=f"{shape} on {job.transform} HOG features, beside exact variant calls.",
        classes=dataset.classes,
        training_data=_training_data(job, dataset),
        metrics=measure(outcome.truth, outcome.probabilities, dataset.classes, protocol=_PROTOCOL),
        limitations=_limitations(job, dataset),
        seed=job.recipe.seed,
        transform=job.transform,
        features=job.features,
        genes={gene: _trained_gene(references[gene]) for gene in dataset.genes},
    )
    return build_bundle(manifest, {GRAPH_FILE: graph})


def _training_data(job: Job, dataset: Dataset) -> TrainingData:
    counts = np.bincount(dataset.labels)
    counts[1:] = np.minimum(counts[1:], job.recipe.per_class or counts.max())
    return TrainingData(
        name=", ".join(path.name for path in job.tables),
        credit=job.credit,
        n_samples=int(counts.sum()),
        samples_per_class=dict(zip(dataset.classes, counts.tolist(), strict=True)),
    )


def _limitations(job: Job, dataset: Dataset) -> list[str]:
    limitations = _LIMITATIONS + [_RELATIVE] * (job.features == "relative")
    if lacking := [name for name in PAPER_CLASSES if name not in dataset.classes]:
        limitations.append(
            f"Of the paper's classes it lacks {', '.join(lacking)}: the reference or the "
            "mutations were missing in training."
        )
    return limitations


def _trained_gene(reference: Reference) -> TrainedGene:
    return TrainedGene(
        transcript=reference.transcript,
        cds_length=len(reference.cds),
        reference_sha256=checksum(reference.cds),
        sketch=sketch(reference.cds),
    )
