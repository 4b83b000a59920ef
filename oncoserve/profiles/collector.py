"""Gathers a reader's values probe by probe, and checks them."""

from collections.abc import Sequence
from itertools import count

import numpy as np
from numpy.typing import NDArray

from oncoserve.errors import InputError, LimitError
from oncoserve.profiles.probes import CPG_LENGTH
from oncoserve.profiles.profiles import Origin, Profiles
from oncoserve.profiles.scale import (
    MAX_DETECTION_P,
    is_out_of_range,
    may_not_be_betas,
    other_scale,
    were_betas,
)
from schemas.order import Order

_MOST_REPEATS = 100


class Collector:
    def __init__(
        self, sample_ids: Sequence[str | None], orders: Sequence[Order | None] = ()
    ) -> None:
        self._orders = orders
        self._sample_ids = list(sample_ids)
        self._row_of: dict[str, int] = {}
        self._betas = np.empty((0, len(sample_ids)), np.float32)
        self._lines: list[int | None] = []
        self._n_repeats = 0
        self._n_undetected = np.zeros(len(sample_ids), np.int64)

    def add(
        self,
        probe_ids: Sequence[str],
        betas: NDArray[np.float32],
        lines: Sequence[int | None],
        undetected: NDArray[np.bool_] | None = None,
    ) -> None:
        """Ids are in lower case, `betas` is (n_probes, n_samples), and a line may be unknown."""
        if undetected is not None:
            self._n_undetected += undetected.sum(axis=0)
            betas = np.where(undetected, np.float32(np.nan), betas)
        row_of, n_known = self._row_of, len(self._row_of)
        new = dict(zip(probe_ids, count(n_known)))
        if len(new) == len(probe_ids) and row_of.keys().isdisjoint(new.keys()):
            row_of |= new
            self._grow(betas)
            self._lines += lines
            return
        rows = [row_of.setdefault(probe, len(row_of)) for probe in probe_ids]
        self._n_repeats += len(rows) - (len(row_of) - n_known)
        check_repeats(len(row_of) + self._n_repeats, len(row_of))
        unique, firsts = np.unique(np.array(rows), return_index=True)
        firsts = firsts[unique >= n_known]
        self._grow(betas[firsts])
        self._lines += [lines[index] for index in firsts]
        is_same = np.isclose(self._betas[rows], betas, 0, 0, equal_nan=True).all(axis=1)
        if not is_same.all():
            index = int(is_same.argmin())
            line, first_line = lines[index], self._lines[rows[index]]
            where = f" (first on line {first_line})" if first_line != line else ""
            cause = f"{probe_ids[index]} is given twice{where}, with different values."
            raise InputError(cause, line=line)

    def _grow(self, betas: NDArray[np.float32]) -> None:
        n_rows = len(self._betas)
        self._betas.resize((n_rows + len(betas), betas.shape[1]), refcheck=False)
        self._betas[n_rows:] = betas

    def finish(self, origin: Origin) -> Profiles:
        """Samples whose values are not betas get a fault. If all do, that is the input's error."""
        n_samples = len(self._sample_ids)
        probe_ids, betas = list(self._row_of), self._betas.T
        errors: list[InputError | None] = [None] * n_samples
        notes: list[list[str]] = [[] for _ in range(n_samples)]
        for sample in may_not_be_betas(betas):
            values = betas[sample]
            errors[sample] = self._fault(probe_ids, values)
            if errors[sample]:
                values[:] = np.nan
            elif n := np.count_nonzero((values < 0) | (values > 1)):
                notes[sample].append(f"Values just outside 0 to 1 were clipped: {n} of those read.")
                values.clip(0, 1, out=values)
        if origin.scale == "m-value":
            for sample in were_betas(betas).nonzero()[0].tolist():
                errors[sample] = InputError("These are not M-values: all lie between 0 and 1.")
                betas[sample] = np.nan
        if errors[0] and all(errors):
            raise errors[0]
        for sample in self._n_undetected.nonzero()[0].tolist():
            notes[sample].append(
                f"Values with a detection p-value over {MAX_DETECTION_P} are missing: "
                f"{self._n_undetected[sample]} of those read."
            )
        probe_ids, betas = _average_replicates(probe_ids, betas)
        return Profiles(
            sample_ids=self._sample_ids,
            probe_ids=probe_ids,
            betas=betas,
            faults=[str(error) if error else None for error in errors],
            notes=notes,
            origin=origin,
            orders=self._orders,
        )

    def _fault(self, probe_ids: list[str], betas: NDArray[np.float32]) -> InputError | None:
        likeness = other_scale(betas)
        hint = f" The values look like {likeness}." if likeness else ""
        outside = np.flatnonzero(is_out_of_range(betas))
        if len(outside):
            probe, value = probe_ids[outside[0]], betas[outside[0]]
            cause = f"{probe} is {value:g}, and a beta lies between 0 and 1.{hint}"
            return InputError(cause, line=self._lines[outside[0]])
        return InputError(f"These are not betas.{hint}") if likeness else None


def check_repeats(n_given: int, n_probes: int) -> None:
    if n_given > _MOST_REPEATS * max(n_probes, 100):
        raise LimitError(f"The same probes are given over {_MOST_REPEATS} times.")


def _average_replicates(
    probe_ids: list[str], betas: NDArray[np.float32]
) -> tuple[list[str], NDArray[np.float32]]:
    if len("".join(probe_ids)) == CPG_LENGTH * len(probe_ids):
        return probe_ids, betas
    cpgs = [probe[:CPG_LENGTH] for probe in probe_ids]
    first_of: dict[str, int] = {}
    firsts = np.fromiter(map(first_of.setdefault, cpgs, count()), np.intp)
    replicates: dict[int, list[int]] = {}
    for column in np.flatnonzero(firsts != np.arange(len(firsts))).tolist():
        replicates.setdefault(first := int(firsts[column]), [first]).append(column)
    for first, columns in replicates.items():
        means = np.ma.masked_invalid(betas[:, columns]).mean(axis=1)
        betas[:, first] = means.filled(np.nan)
    return list(first_of), betas[:, list(first_of.values())] if replicates else betas
