"""Runs a model on labelled samples as the service would, with more and more probes hidden."""

import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from oncoserve.bundles import MANIFEST_FILE, Bundle, read_bundle
from oncoserve.errors import InputError, NotFoundError, quoted
from oncoserve.home import home_from_environment
from oncoserve.installed import installed_bundles
from oncoserve.methylation.decide import Decision, decide
from oncoserve.methylation.model import COVERAGE_TO_RUN, MethylationModel
from schemas.methylation import MethylationManifest
from training.cohort import Cohort, join_cohort
from training.matrix import BetaMatrix
from training.sheet import SheetRow
from training.trust.held_out import LEVELS

UNKNOWN = -1

logger = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Trial:
    model: MethylationModel
    cohort: Cohort
    seed: int
    truth: NDArray[np.int64]  # The model's class, or UNKNOWN.
    is_scored: NDArray[np.bool_]  # Of a known class, and with enough probes for the model to run.
    # These have a first axis for LEVELS, and a second for the samples.
    betas: NDArray[np.float32]
    probabilities: NDArray[np.float32]
    decisions: list[list[Decision]]

    @property
    def is_called(self) -> NDArray[np.bool_]:
        return np.array([[d.label is not None for d in level] for level in self.decisions])

    @property
    def is_right(self) -> NDArray[np.bool_]:
        is_right: NDArray[np.bool_] = self.probabilities.argmax(axis=2) == self.truth
        return is_right


def find_model(name: str) -> MethylationModel:
    """A folder comes before an installed model of the same name."""
    if (Path(name) / MANIFEST_FILE).exists():
        bundle = read_bundle(Path(name))
    elif name in (installed := installed_bundles(home_from_environment())):
        bundle = installed[name]
    else:
        raise NotFoundError(
            f"{quoted(name)} is neither a bundle's folder nor an installed model. "
            f"The models are: {', '.join(installed)}."
        )
    if not isinstance(bundle.manifest, MethylationManifest):
        raise InputError(f"{bundle.manifest.name} is not a methylation model.")
    return MethylationModel(Bundle(bundle.manifest, bundle.files))


def run_trial(
    model: MethylationModel, matrix: BetaMatrix, sheet: dict[str, SheetRow], *, seed: int
) -> Trial:
    manifest = model.manifest
    # A poor sample stays in: its no-call is part of what the lab would get.
    cohort = join_cohort(matrix, sheet, max_missing=1.0)
    truth = _match_classes(cohort, manifest)
    betas = np.full((len(truth), len(manifest.probes)), np.nan, np.float32)
    places = {probe: place for place, probe in enumerate(manifest.probes)}
    betas[:, [places[p] for p in matrix.probe_ids]] = cohort.betas(np.arange(len(matrix.probe_ids)))
    is_scored = (truth != UNKNOWN) & ((~np.isnan(betas)).mean(axis=1) >= COVERAGE_TO_RUN)
    if not is_scored.any():
        raise InputError(
            f"No sample has enough of the probes of {manifest.name} for it to run. The betas have "
            f"{len(matrix.probe_ids)} of its {len(manifest.probes)}."
        )
    chance = np.random.default_rng(seed).random(betas.shape)
    hidden = np.stack([np.where(chance < level, np.float32("nan"), betas) for level in LEVELS])
    return Trial(
        model=model,
        cohort=cohort,
        seed=seed,
        truth=truth,
        is_scored=is_scored,
        betas=hidden,
        probabilities=np.stack([model.probabilities(level) for level in hidden]),
        decisions=[
            [decide(outcome, manifest, tumour="assumed") for outcome in model.run(level)]
            for level in hidden
        ],
    )


def _match_classes(cohort: Cohort, manifest: MethylationManifest) -> NDArray[np.int64]:
    def spelling(label: str) -> str:
        return label.casefold().replace("tumor", "tumour").replace("_", " ")

    numbers = {spelling(name): number for number, name in enumerate(manifest.classes)}
    matches = np.array([numbers.get(spelling(name), UNKNOWN) for name in cohort.classes])
    unknown = ", ".join(quoted(cohort.classes[n]) for n in np.flatnonzero(matches == UNKNOWN)[:30])
    if (matches == UNKNOWN).all():
        raise InputError(
            f"No label is a class of {manifest.name}; name the right column with --label. The "
            f"labels are: {unknown}. The classes are: {', '.join(manifest.classes)}."
        )
    if unknown:
        logger.warning("The model has no class for these, so any call is wrong: %s.", unknown)
    return matches[cohort.labels]
