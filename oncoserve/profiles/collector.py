"""Gathers a reader's values probe by probe, and checks them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from oncoserve.errors import InputError
from oncoserve.profiles.probes import cpg_of
from oncoserve.profiles.profiles import Origin, Profiles
from oncoserve.profiles.scale import MAX_DETECTION_P, is_out_of_range, other_scale
from schemas.order import Order


class Collector:
    def __init__(
        self, sample_ids: Sequence[str | None], orders: Sequence[Order | None] = ()
    ) -> None:
        self._orders = orders
        self._sample_ids = list(sample_ids)
        self._betas: dict[str, NDArray[np.float32]] = {}
        self._lines: dict[str, int | None] = {}
        self._n_undetected = np.zeros(len(sample_ids), np.int64)

    def add(
        self,
        probe_ids: Sequence[str],
        betas: NDArray[np.float32],
        lines: Sequence[int | None],
        undetected: NDArray[np.bool_] | None = None,
    ) -> None:
        """`betas` is (n_probes, n_samples); `lines` has each probe's line, where it has one."""
        if undetected is not None:
            self._n_undetected += undetected.sum(axis=0)
            betas = np.where(undetected, np.float32(np.nan), betas)
        for probe, row, line in zip(probe_ids, betas, lines, strict=True):
            probe = probe.lower()
            known = self._betas.setdefault(probe, row)
            first_line = self._lines.setdefault(probe, line)
            if known is not row and not _are_equal(known, row):
                where = f" (first on line {first_line})" if first_line != line else ""
                raise InputError(
                    f"{probe} is given twice{where}, with different values.", line=line
                )

    def finish(self, origin: Origin) -> Profiles:
        """Samples whose values are not betas get a fault. If all do, that is the input's error."""
        n_samples = len(self._sample_ids)
        probe_ids = list(self._betas)
        betas = np.array(list(self._betas.values()), np.float32).reshape(-1, n_samples).T
        self._betas.clear()
        errors = [self._fault(probe_ids, sample) for sample in betas]
        if errors[0] and all(errors):
            raise errors[0]
        betas[[error is not None for error in errors]] = np.nan

        notes: list[list[str]] = [[] for _ in range(n_samples)]
        for counts, what in (
            (((betas < 0) | (betas > 1)).sum(axis=1), "just outside 0 to 1 were clipped"),
            (self._n_undetected, f"with a detection p-value over {MAX_DETECTION_P} are missing"),
        ):
            for sample in np.flatnonzero(counts):
                notes[sample].append(f"Values {what}: {counts[sample]} of those read.")
        probe_ids, betas = _average_replicates(probe_ids, betas.clip(0, 1, out=betas))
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
            return InputError(cause, line=self._lines[probe])
        return InputError(f"These are not betas.{hint}") if likeness else None


def _are_equal(first: NDArray[np.float32], second: NDArray[np.float32]) -> bool:
    return first.tobytes() == second.tobytes() or np.array_equal(first, second, equal_nan=True)


def _average_replicates(
    probe_ids: list[str], betas: NDArray[np.float32]
) -> tuple[list[str], NDArray[np.float32]]:
    replicates: dict[str, list[int]] = {}
    for column, probe in enumerate(probe_ids):
        replicates.setdefault(cpg_of(probe), []).append(column)
    if len(replicates) < len(probe_ids):
        for columns in replicates.values():
            if len(columns) > 1:
                means = np.ma.masked_invalid(betas[:, columns]).mean(axis=1)
                betas[:, columns[0]] = means.filled(np.nan)
        betas = betas[:, [columns[0] for columns in replicates.values()]]
    return list(replicates), betas
