"""Samples' beta values, as every reader returns them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, repeat
from typing import Self

import numpy as np
from numpy.typing import NDArray

from schemas.order import Order


@dataclass(frozen=True, kw_only=True)
class Origin:
    """What a reader recognised."""

    layout: str
    scale: str
    n_cpgs: int
    first_ids: list[str]
    ignored: list[str]


@dataclass(frozen=True, kw_only=True)
class Profiles:
    sample_ids: list[str | None]
    probe_ids: list[str]
    betas: NDArray[np.float32]  # (n_samples, n_probes), from 0 to 1, NaN where missing.
    faults: list[str | None]  # Per sample: why its values are not betas. They are then all NaN.
    notes: list[list[str]]
    origin: Origin
    orders: Sequence[Order | None] = ()  # Per sample, where the input carries them.
    file_name: str | None = None

    def align(self, probe_ids: Sequence[str]) -> NDArray[np.float32]:
        """Betas in the order of `probe_ids`. An absent probe is NaN: 0 would mean unmethylated."""
        columns = np.fromiter(map(self._column_of.get, probe_ids, repeat(-1)), np.intp)
        if not self.probe_ids:
            return np.full((len(self.sample_ids), len(probe_ids)), np.nan, np.float32)
        aligned = np.ascontiguousarray(self.betas[:, columns])
        aligned[:, columns < 0] = np.nan
        return aligned

    def parts(self, n_samples: int) -> Iterator[Self]:
        for start in range(0, len(self.sample_ids), n_samples):
            part = slice(start, start + n_samples)
            yield replace(
                self,
                sample_ids=self.sample_ids[part],
                betas=self.betas[part],
                faults=self.faults[part],
                notes=self.notes[part],
                orders=self.orders[part],
            )

    @cached_property
    def _column_of(self) -> dict[str, int]:
        return dict(zip(self.probe_ids, count()))


def joined(parts: Sequence[Profiles]) -> Profiles:
    """The samples of several files, with every probe of any."""
    if len(parts) == 1:
        return parts[0]
    probe_ids = list(dict.fromkeys(probe for part in parts for probe in part.probe_ids))
    return Profiles(
        sample_ids=[name for part in parts for name in part.sample_ids],
        probe_ids=probe_ids,
        betas=np.concatenate([part.align(probe_ids) for part in parts]),
        faults=[fault for part in parts for fault in part.faults],
        notes=[notes for part in parts for notes in part.notes],
        origin=Origin(
            layout=", ".join(dict.fromkeys(part.origin.layout for part in parts)),
            scale=", ".join(dict.fromkeys(part.origin.scale for part in parts)),
            n_cpgs=max(part.origin.n_cpgs for part in parts),
            first_ids=parts[0].origin.first_ids,
            ignored=list(dict.fromkeys(what for part in parts for what in part.origin.ignored)),
        ),
    )
