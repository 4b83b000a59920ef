"""Puts a study's results into a bundle, with what a user must know before trusting it."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field

import numpy as np
import torch
from numpy.typing import NDArray

from oncoserve.bundles import GRAPH_FILE, Bundle, build_bundle
from schemas.manifest import Metrics, TrainingData
from schemas.methylation import MethylationManifest, Reference
from training.cohort import Cohort
from training.export import export_graph
from training.features import hide_some
from training.metrics import average, measure
from training.study import Fitted, Study
from training.trust.assess import Calls, call_metrics, cross_fit_calls, once_each
from training.trust.guarded import Guarded
from training.trust.held_out import HeldOut
from training.trust.thresholds import (
    LEAST_PATIENTS_TO_CALL,
    LEAST_PATIENTS_TO_TRUST,
    Policy,
    derive_thresholds,
    supports_claim,
)

_SAMPLES_TO_CHECK = 128


@dataclass(frozen=True, kw_only=True)
class Card:
    """What only the operator can say."""

    name: str
    version: str
    data_name: str
    description: str | None = None
    credit: str | None = None
    limitations: Sequence[str] = ()
    arrays: Mapping[str, Set[str]] = field(default_factory=dict)  # Each array type's probes.
    genes: Mapping[str, str] = field(default_factory=dict)
    keeps_sample_ids: bool = False


def make_bundle(
    study: Study, results: list[HeldOut], final: Fitted, card: Card
) -> tuple[Bundle[MethylationManifest], Calls]:
    """Also returns the calls that the card's figures come from, for `HeldOut.join(results)`."""
    cohort, policy = study.cohort, study.policy
    tested = HeldOut.join(results)
    known = once_each(tested)
    calibration = known.fit_calibration()
    calls = cross_fit_calls(tested, cohort.patients, policy, seed=study.plan.seed)

    betas = cohort.betas(final.columns)
    network = Guarded(final.classifier, final.novelty, calibration)
    samples = torch.from_numpy(betas[:: max(1, len(betas) // _SAMPLES_TO_CHECK)])
    inputs = torch.cat([samples, hide_some(samples)]).numpy()
    graph = export_graph(network, inputs, outputs=network.output_names)

    probes = [cohort.matrix.probe_ids[column] for column in final.columns]
    n_calls = int(calls.is_called[0].mean() * len(known.rows))
    manifest = MethylationManifest(
        name=card.name,
        version=card.version,
        method=final.classifier.description,
        description=card.description or f"{len(cohort.classes)} classes from {len(probes)} probes.",
        classes=cohort.classes,
        training_data=TrainingData(
            name=card.data_name,
            credit=card.credit,
            n_samples=len(cohort.samples),
            samples_per_class=dict(
                zip(cohort.classes, np.bincount(cohort.labels).tolist(), strict=True)
            ),
        ),
        metrics=_metrics(study, results, calls),
        limitations=[*card.limitations, *_limitations(cohort, policy, n_calls)],
        seed=study.plan.seed,
        probes=probes,
        thresholds=derive_thresholds(known, known.probabilities(calibration), policy),
        assumes_tumour=not cohort.is_normal.any(),
        normal_classes=cohort.normal_classes,
        tissues={
            name: sorted({s.tissue for s in cohort.samples if s.label == name and s.tissue})
            for name in cohort.classes
        },
        array_coverage={
            name: round(len(on_array & set(probes)) / len(probes), 4)
            for name, on_array in card.arrays.items()
        },
        call_metrics=call_metrics(calls, tested.labels),
        genes={probe: card.genes[probe] for probe in probes if probe in card.genes},
        class_means=_class_means(cohort, betas, policy),
        references=[
            Reference(label=s.label or "", sample_id=s.sample_id if card.keeps_sample_ids else None)
            for s in (cohort.samples if "neighbours" in network.output_names else [])
        ],
    )
    return build_bundle(manifest, {GRAPH_FILE: graph}), calls


def _metrics(study: Study, results: list[HeldOut], calls: Calls) -> Metrics:
    labels = [result.labels for result in results]
    if study.plan.repeats is None:
        labels = [np.concatenate(labels)]
    scores = np.split(calls.probabilities[0], np.cumsum([len(part) for part in labels])[:-1])
    return average(
        [
            measure(truth, probabilities, study.cohort.classes, protocol=study.plan.protocol)
            for truth, probabilities in zip(labels, scores, strict=True)
        ]
    )


def _class_means(
    cohort: Cohort, betas: NDArray[np.float32], policy: Policy
) -> dict[str, list[float | None]]:
    values = np.ma.masked_invalid(betas.astype(np.float64))
    return {
        name: values[cohort.labels == number].mean(axis=0).round(3).tolist()
        for number, name in enumerate(cohort.classes)
        if policy.patients_per_class[name] >= LEAST_PATIENTS_TO_CALL
    }


def _limitations(cohort: Cohort, policy: Policy, n_calls: int) -> list[str]:
    def having(least: int, most: int) -> str:
        counts = policy.patients_per_class
        return ", ".join(name for name in counts if least <= counts[name] < most)

    said = [
        "For research use. It has no external validation: every figure comes from held-out "
        "samples of the training cohort. Run `oncoserve-train evaluate` on your own first."
    ]
    if not cohort.is_normal.any():
        said.append("It has never seen a normal sample, so every answer assumes a tumour.")
    elif not cohort.is_normal.all():
        said.append(
            "A call of normal needs a much higher score than a call of tumour, so many normal "
            "samples get no call. A normal tissue that it has never seen can be called a tumour."
        )
    if not all(sample.patient_id for sample in cohort.samples):
        said.append("Samples with no patient id were each taken for a patient of their own.")
    if not supports_claim(n_calls, policy.precision):
        said.append(
            f"{n_calls} held-out calls are too few to show a precision of {policy.precision:.1%}, "
            "so a call needs a score at least that high."
        )
    if few := having(LEAST_PATIENTS_TO_CALL, LEAST_PATIENTS_TO_TRUST):
        said.append(
            f"Under {LEAST_PATIENTS_TO_TRUST} patients are too few to show a class's precision, "
            f"so these need a score over {policy.precision:g} at least: {few}."
        )
    if fewest := having(0, LEAST_PATIENTS_TO_CALL):
        said.append(f"With under {LEAST_PATIENTS_TO_CALL} patients, never called: {fewest}.")
    return said
