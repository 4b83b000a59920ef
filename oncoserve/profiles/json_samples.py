"""Reads `{"sample_id": ..., "betas": {probe: beta}}`, or a list of those."""

from collections.abc import Collection, Iterable, Sequence
from itertools import count

import numpy as np
from numpy.typing import NDArray

from oncoserve.errors import InputError
from oncoserve.json_body import JsonBody, Pairs, Value
from oncoserve.profiles.collector import Collector, check_repeats
from oncoserve.profiles.numbers import parse_cells, spelling_of
from oncoserve.profiles.options import ReadOptions
from oncoserve.profiles.probes import CPG_ID, cpg_of
from oncoserve.profiles.profiles import Origin, Profiles
from oncoserve.profiles.scale import to_betas
from oncoserve.profiles.skim import Skimmer

_SHAPE = 'A sample is {"sample_id": "S1", "betas": {"cg00000292": 0.5, ...}}.'


def read_json_samples(blocks: Iterable[bytes], options: ReadOptions) -> Profiles:
    body = JsonBody(blocks, most_bytes=options.budget.limits.json_bytes, shape=_SHAPE)
    reader = _BetasReader(body, options)
    samples = []
    for sample in body.samples("betas", reader.read):
        samples.append(sample)
        options.check_sample_count(len(samples))
    sample_ids, orders, rows = zip(*samples, strict=True)

    probe_ids = list(reader.known)
    options.budget.keep(len(probe_ids) * len(rows) - sum(map(len, rows)))
    values = np.full((len(rows), len(probe_ids)), np.nan, np.float32)
    for number, row in enumerate(rows):
        values[number, : len(row)] = row
    collector = Collector(sample_ids, orders)
    collector.add(probe_ids, to_betas(values, reader.scale).T, [None] * len(probe_ids))
    return collector.finish(
        Origin(
            layout="JSON",
            scale=reader.scale,
            n_cpgs=reader.n_cpgs,
            first_ids=reader.first_ids,
            ignored=[f"keys of no CpG probe: {reader.n_others}"] if reader.n_others else [],
        )
    )


class _BetasReader:
    def __init__(self, body: JsonBody, options: ReadOptions) -> None:
        self._body = body
        self._options = options
        self.scale = options.scale or "beta"
        self.known: dict[str, None] = {}  # In the order of their columns.
        self.first_ids: list[str] = []
        self.n_cpgs = self.n_others = 0

    def read(self) -> NDArray[np.float32]:
        """One sample's values, in the columns that are known so far."""
        skimmer = Skimmer(self._options.probes)
        known = self.known
        probe_ids: list[str] = []
        parts = [np.empty(0, np.float32)]
        for names, cells in self._body.pairs("betas", skimmer.kept):
            if not self._options.wants_all(names):
                names, cells = self._wanted(names, cells, skimmer)
            known |= dict.fromkeys(names)
            probe_ids += names
            check_repeats(len(probe_ids), len(known))
            parts.append(parse_cells(cells, [None], spelling_of(self.scale)))
        if not known:
            self.first_ids = self.first_ids or self._body.first_names()[:3]
        self.n_cpgs = max(self.n_cpgs, skimmer.dropped_cpgs + len(probe_ids))
        self.n_others = max(self.n_others, skimmer.dropped_others)
        self._options.budget.keep(len(known))
        values = np.concatenate(parts)
        return values if probe_ids == list(known) else self._in_columns(probe_ids, values)

    def _wanted(self, names: Collection[str], cells: Sequence[Value], skimmer: Skimmer) -> Pairs:
        probe_ids, wanted_cells = [], []
        wanted_ids = self._options.listed_ids
        for probe, cell in zip(names, cells, strict=True):
            if probe not in wanted_ids:
                probe = probe.strip().lower()
                if not CPG_ID.fullmatch(probe):
                    skimmer.dropped_others += 1
                    continue
                if not self._options.wants(cpg_of(probe)):
                    skimmer.dropped_cpgs += 1
                    continue
            probe_ids.append(probe)
            wanted_cells.append(cell)
        self._options.budget.parse(len(names) - len(probe_ids))
        return probe_ids, wanted_cells

    def _in_columns(self, probe_ids: list[str], values: NDArray[np.float32]) -> NDArray[np.float32]:
        column_of = dict(zip(self.known, count()))
        columns = np.fromiter(map(column_of.__getitem__, probe_ids), np.intp)
        row = np.full(len(column_of), np.nan, np.float32)
        row[columns] = values
        differs = ~np.isclose(row[columns], values, 0, 0, equal_nan=True)
        if differs.any():
            raise InputError(
                f"{probe_ids[differs.argmax()]} is given twice, with different values."
            )
        return row
