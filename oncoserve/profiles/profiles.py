"""Samples' beta values, as every reader returns them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count, groupby, repeat
from operator import attrgetter
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from schemas.order import Order


class Origin(NamedTuple):
    """What a reader recognised."""

    layout: str
    scale: str
    n_cpgs: int
    first_ids: list[str]
    ignored: list[str]


class Profiles(NamedTuple):
    sample_ids: list[str | None]
    probe_ids: list[str]
    betas: NDArray[np.float32]  # (n_samples, n_probes), from 0 to 1, NaN where missing.
    faults: list[str | None]  # Per sample: why its values are not betas. They are then all NaN.
    notes: list[list[str]]
    origin: Origin
    orders: Sequence[Order | None] = ()  # Per sample, where the input carries them.
    file_name: str | None = None

    def parts(self, n_samples: int) -> Iterator[Self]:
        for start in range(0, len(self.sample_ids), n_samples):
            part = slice(start, start + n_samples)
            yield self._replace(
                sample_ids=self.sample_ids[part],
                betas=self.betas[part],
                faults=self.faults[part],
                notes=self.notes[part],
                orders=self.orders[part],
            )


def aligned(parts: Sequence[Profiles], column_of: Mapping[str, int]) -> NDArray[np.float32]:
    """All the samples, in these columns. An absent probe is NaN: 0 would mean unmethylated."""
    n_samples = sum(len(part.sample_ids) for part in parts)
    betas = np.full((n_samples, len(column_of)), np.nan, np.float32)
    end = 0
    # A client mostly sends the same probes each time, and comparing is quicker than looking up.
    for probe_ids, alike in groupby(parts, attrgetter("probe_ids")):
        columns = np.fromiter(map(column_of.get, probe_ids, repeat(-1)), np.intp)
        wanted = (columns >= 0).nonzero()[0]
        columns = columns[wanted]
        for part in alike:
            start, end = end, end + len(part.sample_ids)
            values = part.betas if len(wanted) == len(probe_ids) else part.betas[:, wanted]
            betas[start:end, columns] = values
    return betas


def joined(parts: Sequence[Profiles]) -> Profiles:
    """The samples of several files, with every probe of any."""
    if len(parts) == 1:
        return parts[0]
    probe_ids = list(dict.fromkeys(probe for part in parts for probe in part.probe_ids))
    return Profiles(
        sample_ids=[name for part in parts for name in part.sample_ids],
        probe_ids=probe_ids,
        betas=aligned(parts, dict(zip(probe_ids, count()))),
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
