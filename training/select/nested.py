"""Runs the nested GA for each cancer type, and combines the types' probes."""

import logging
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from distributed import Client
from numpy.typing import NDArray
from tqdm import tqdm

from oncoserve.errors import InputError
from training.cohort import Cohort
from training.matrix import BetaMatrix
from training.select.checkpoint import Checkpoint
from training.select.cluster import connect, scoring
from training.select.gram import to_levels
from training.select.inner import LEAST_SAMPLES
from training.select.moments import Moments
from training.select.outer import Search, State, evolve
from training.select.settings import GaSettings

logger = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class TypeResult:
    n_tumours: int
    columns: NDArray[np.intp]
    history: NDArray[np.float64]  # As in `State`.


@dataclass(frozen=True, kw_only=True)
class GaResult:
    common: NDArray[np.intp]
    union: NDArray[np.intp]
    n_candidates: int
    n_in_every_type: int
    types: dict[str, TypeResult]


def run_ga(
    cohort: Cohort,
    settings: GaSettings,
    *,
    seed: int,
    checkpoints: Path,
    scheduler: str | None,
    n_workers: int,
) -> GaResult:
    """`cohort` holds the training samples alone."""
    groups = _tumours_by_type(cohort)
    ranked = Moments.of(cohort.matrix, list(groups.values())).most_variable()[: settings.candidates]
    # In the matrix's order, so that a chromosome's layout doesn't hang on ties in variance.
    candidates = np.sort(ranked)
    min_probes = settings.floor(len(candidates))
    types, finished = {}, []
    all_levels = _read_levels(cohort.matrix, list(groups.values()), candidates)
    with connect(scheduler, n_workers) as client:
        for name, levels in zip(groups, all_levels, strict=True):
            search = Search(
                n_probes=len(candidates),
                min_probes=min_probes,
                n_generations=settings.generations,
                n_inner_generations=settings.inner_generations,
                population=settings.population,
                n_repeats=settings.repeats,
                seed=(seed, zlib.crc32(name.encode())),
            )
            checkpoint = Checkpoint(checkpoints, search, levels)
            state = _search(name, search, levels, checkpoint, client)
            finished.append(checkpoint)
            types[name] = TypeResult(
                n_tumours=levels.shape[1],
                columns=candidates[state.best_probes()],
                history=state.history,
            )
    for checkpoint in finished:
        checkpoint.remove()
    with suppress(OSError):  # It may hold another search's.
        checkpoints.rmdir()

    votes = np.sum([np.isin(ranked, result.columns) for result in types.values()], axis=0)
    n_in_every_type = np.count_nonzero(votes == len(types))
    if n_in_every_type < min_probes:
        logger.info(
            "%d probes are common to all %d types, so those that most types chose fill the list "
            "to %d (--min-probes).",
            *(n_in_every_type, len(types), min_probes),
        )
    by_votes = ranked[np.argsort(-votes, kind="stable")]
    return GaResult(
        common=np.sort(by_votes[: max(n_in_every_type, min_probes)]),
        union=np.sort(ranked[votes > 0]),
        n_candidates=len(candidates),
        n_in_every_type=int(n_in_every_type),
        types=types,
    )


def _search(
    name: str, search: Search, levels: NDArray[np.int8], checkpoint: Checkpoint, client: Client
) -> State:
    state = checkpoint.load()
    n_done = 0 if state is None else state.generation + 1
    resuming = f", resuming after generation {n_done - 1}" if n_done else ""
    logger.info("%s: %d tumours, %d probes%s.", name, *levels.shape[::-1], resuming)
    with scoring(client, levels, search.n_inner_generations) as score:
        states = evolve(search, score, state)
        total = search.n_generations + 1
        for state in tqdm(states, name, total, initial=n_done, unit="generation", disable=None):
            checkpoint.save(state)
    assert state is not None
    return state


def _tumours_by_type(cohort: Cohort) -> dict[str, NDArray[np.intp]]:
    """Rows of the matrix, by tissue, or by label where a tumour has no tissue."""
    tumours = np.flatnonzero(~cohort.is_normal)
    if len(tumours) < LEAST_SAMPLES:
        raise InputError(
            f"The GA clusters tumours, and needs {LEAST_SAMPLES}; the training patients have "
            f"{len(tumours)}. Use --method anova."
        )
    names = np.array([cohort.samples[i].tissue or cohort.samples[i].label for i in tumours])
    groups = {str(name): cohort.rows[tumours[names == name]] for name in np.unique(names)}
    small = [name for name, rows in groups.items() if len(rows) < LEAST_SAMPLES]
    if len(small) == len(groups):
        logger.warning("No type has %d training tumours, so all are one type.", LEAST_SAMPLES)
        return {"all": cohort.rows[tumours]}
    if small:
        logger.warning("Not searched, with under %d tumours: %s.", LEAST_SAMPLES, ", ".join(small))
    return {name: rows for name, rows in groups.items() if name not in small}


def _read_levels(
    matrix: BetaMatrix, groups: Sequence[NDArray[np.intp]], columns: NDArray[np.intp]
) -> list[NDArray[np.int8]]:
    """`columns` is sorted. At a byte a value, all of TCGA's candidates take 200 MB."""
    levels = [np.empty((len(columns), len(rows)), np.int8) for rows in groups]
    start = 0
    for block in matrix.blocks():
        first, last = columns.searchsorted([start, start + block.shape[1]])
        betas = block[:, columns[first:last] - start]
        start += block.shape[1]
        for target, rows in zip(levels, groups, strict=True):
            target[first:last] = to_levels(betas[rows])
    return levels
