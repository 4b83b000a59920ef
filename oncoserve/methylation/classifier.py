"""The road that every profile takes: read, align, score, decide."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple
from uuid import uuid4

import numpy as np
from numpy.typing import NDArray

from oncoserve.bundles import Bundle
from oncoserve.errors import BundleError, InputError, NotFoundError, quoted
from oncoserve.limits import REQUEST_LIMITS, Budget, Limits
from oncoserve.methylation.model import MethylationModel, Outcome
from oncoserve.methylation.together import GATE_MODEL, decide_together
from oncoserve.profiles.options import ReadOptions
from oncoserve.profiles.probes import ProbeSet, array_type
from oncoserve.profiles.profiles import Profiles, aligned
from oncoserve.profiles.read import read_files
from oncoserve.sample_ids import check_distinct
from oncoserve.scored import Scored
from oncoserve.streams import Source
from schemas.manifest import Manifest
from schemas.methylation import MethylationManifest, MethylationPrediction, ProfileQc, Scale

_SAMPLES_AT_ONCE = 256

logger = logging.getLogger(__name__)


class ProfileRequest(NamedTuple):
    model: str | None = None
    sample_id: str | None = None
    assume_tumour: bool = False
    scale: Scale | None = None
    limits: Limits = REQUEST_LIMITS


class Reading(NamedTuple):
    """A request's samples, read and checked."""

    files: list[tuple[Profiles, str]]  # Each with the digest of its input.
    models: list[MethylationModel]
    is_assumed: bool

    @property
    def n_samples(self) -> int:
        return sum(len(profiles.sample_ids) for profiles, _ in self.files)


class ProfileClassifier:
    def __init__(
        self, bundles: Iterable[Bundle[Manifest]], *, defaults: Sequence[str] | None = None
    ) -> None:
        """`defaults` names the models that answer when none is asked for; None is all of them."""
        self.models: dict[str, MethylationModel] = {}
        for bundle in bundles:
            if isinstance(manifest := bundle.manifest, MethylationManifest):
                try:
                    self.models[manifest.name] = MethylationModel(Bundle(manifest, bundle.files))
                except BundleError as error:
                    logger.error("The model %s is not served. %s", manifest.name, error)
        self._defaults = tuple(dict.fromkeys(defaults or self.models))
        self._probe_sets: dict[tuple[str, ...], ProbeSet] = {}

    def asked(self, name: str | None) -> list[MethylationModel]:
        names = self._defaults if name is None else (name,)
        for wanted in names or (GATE_MODEL,):
            if wanted not in self.models:
                raise NotFoundError(
                    f"No methylation model is named {quoted(wanted)}. "
                    f"The models are: {', '.join(self.models)}."
                )
        return [self.models[wanted] for wanted in names]

    def classify(
        self, sources: Sequence[Source], request: ProfileRequest
    ) -> list[Scored[MethylationPrediction]]:
        """One prediction per sample and model, in input order."""
        return list(score_readings([self.read(sources, request)])[0])

    def read(self, sources: Sequence[Source], request: ProfileRequest) -> Reading:
        if request.sample_id is not None and len(sources) > 1:
            raise InputError(f"sample_id names one sample, and there are {len(sources)} files.")
        models = self.asked(request.model)
        options = ReadOptions(
            probes=self._probes_of(models), scale=request.scale, budget=Budget(request.limits)
        )
        all_ids: list[str | None] = []
        files = []
        for source in sources:
            for profiles in read_files(source, options, sample_id=request.sample_id):
                _check_probes(profiles, models)
                files.append((profiles, source.digest))
                all_ids += profiles.sample_ids
                options.check_sample_count(len(all_ids))
        check_distinct(all_ids)
        return Reading(files, models, request.assume_tumour or request.model is not None)

    def _probes_of(self, models: list[MethylationModel]) -> ProbeSet:
        key = tuple(model.manifest.name for model in models)
        if key not in self._probe_sets:
            self._probe_sets[key] = ProbeSet(p for model in models for p in model.manifest.probes)
        return self._probe_sets[key]


def _check_probes(profiles: Profiles, models: list[MethylationModel]) -> None:
    if not profiles.probe_ids:
        names = ", ".join(model.manifest.name for model in models)
        seen = ", ".join(map(quoted, profiles.origin.first_ids)) or "none"
        what = quoted(profiles.file_name) if profiles.file_name else "The input"
        raise InputError(
            f"{what} holds no probe of {names}, such as {models[0].manifest.probes[0]}. "
            f"Its first ids are: {seen}."
        )


def score_readings(readings: Sequence[Reading]) -> list[Iterable[Scored[MethylationPrediction]]]:
    """A large one is scored as it is iterated: a prediction takes 10 times its JSON in memory."""
    small = iter(_score_together([r for r in readings if r.n_samples <= _SAMPLES_AT_ONCE]))
    return [next(small) if r.n_samples <= _SAMPLES_AT_ONCE else _in_parts(r) for r in readings]


def _in_parts(reading: Reading) -> Iterator[Scored[MethylationPrediction]]:
    for profiles, digest in reading.files:
        for part in profiles.parts(_SAMPLES_AT_ONCE):
            yield from _score_together([reading._replace(files=[(part, digest)])])[0]


def _score_together(readings: Sequence[Reading]) -> list[list[Scored[MethylationPrediction]]]:
    """Each model runs once for all of them: a run costs as much as several samples do."""
    asked: defaultdict[MethylationModel, list[Profiles]] = defaultdict(list)
    for reading in readings:
        for model in reading.models:
            asked[model] += [profiles for profiles, _ in reading.files]
    runs = {}
    for model, parts in asked.items():
        betas = aligned(parts, model.column_of)
        runs[model] = zip(betas, model.run(betas), strict=True)
    return [
        [result for file in reading.files for result in _predictions(*file, reading, runs)]
        for reading in readings
    ]


def _predictions(
    profiles: Profiles,
    digest: str,
    reading: Reading,
    runs: Mapping[MethylationModel, Iterator[tuple[NDArray[np.float32], Outcome]]],
) -> list[Scored[MethylationPrediction]]:
    """`runs` gives each model's samples in turn."""
    models = reading.models
    created_at = datetime.now(UTC)
    results = []
    for row, sample_id in enumerate(profiles.sample_ids):
        order = profiles.orders[row] if profiles.orders else None
        rows, sample = zip(*(next(runs[model]) for model in models), strict=True)
        decisions = decide_together(
            [model.manifest for model in models],
            sample,
            assume_tumour=reading.is_assumed,
            fault=profiles.faults[row],
        )
        for model, betas, outcome, decision in zip(models, rows, sample, decisions, strict=True):
            prediction = MethylationPrediction(
                **dict(order or ()),
                id=str(uuid4()),
                created_at=created_at,
                sample_id=sample_id,
                model=model.ref,
                status="no_call" if decision.label is None else "called",
                reason=decision.reason,
                label=decision.label,
                message=decision.message,
                scores=outcome.scores,
                input_digest=digest,
                candidates=decision.candidates,
                neighbours=outcome.neighbours,
                disagrees_with=list(decision.disagrees_with),
                assumes_tumour=model.manifest.assumes_tumour,
                qc=_qc(profiles, row, outcome, model),
            )
            results.append(Scored(prediction, model.bundle, betas))
    return results


def _qc(profiles: Profiles, row: int, outcome: Outcome, model: MethylationModel) -> ProfileQc:
    return ProfileQc(
        probes_found=outcome.probes_found,
        probes_expected=len(model.manifest.probes),
        layout=profiles.origin.layout,
        array_type=array_type(profiles.origin.n_cpgs),
        scale=profiles.origin.scale,
        ignored=profiles.origin.ignored,
        notes=profiles.notes[row],
        novelty=outcome.novelty,
    )
