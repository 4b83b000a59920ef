"""Reads `{"sample_id": ..., "betas": {probe: beta}}`, or a list of those."""

from collections.abc import Iterable
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from oncoserve.errors import InputError
from oncoserve.json_body import JsonBody, text_of
from oncoserve.profiles.collector import Collector, check_repeats
from oncoserve.profiles.numbers import parse_rows, spelling_of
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

    probe_ids = list(reader.column_of)
    options.budget.keep(sum(len(probe_ids) - len(row) for row in rows))
    values = np.full((len(rows), len(probe_ids)), np.nan, np.float32)
    for whole, row in zip(values, rows, strict=True):
        whole[: len(row)] = row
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
        self._exact = options.exact_ids
        self.scale = options.scale or "beta"
        self.column_of: dict[str, int] = {}
        self.first_ids: list[str] = []
        self.n_cpgs = self.n_others = 0

    def read(self) -> NDArray[np.float32]:
        """One sample's values, in the columns that are known so far."""
        skimmer = Skimmer(self._options.probes)
        columns: list[int] = []
        parts = [np.empty(0, np.float32)]
        self.first_ids = self.first_ids or self._body.first_names()[:3]
        for pairs in self._body.pairs("betas", skimmer.kept):
            probe_ids = [key[1:-1] for key, _ in pairs]
            if not self._exact.issuperset(probe_ids):
                self._options.budget.parse(
                    len(pairs) - sum(map(self._exact.__contains__, probe_ids))
                )
                probe_ids = [self._wanted(key, skimmer) for key, _ in pairs]
                pairs = list(compress(pairs, probe_ids))
            known = self.column_of
            columns += [known.setdefault(probe, len(known)) for probe in probe_ids if probe]
            check_repeats(len(columns), len(known))
            cells = [text_of(value) if value[0] == '"' else value for _, value in pairs]
            parts.append(parse_rows([cells], [None], spelling_of(self.scale))[0])
        self.n_cpgs = max(self.n_cpgs, skimmer.dropped_cpgs + len(columns))
        self.n_others = max(self.n_others, skimmer.dropped_others)
        return self._row(columns, np.concatenate(parts))

    def _wanted(self, key: str, skimmer: Skimmer) -> str:
        probe = text_of(key).strip().lower()
        if not CPG_ID.fullmatch(probe):
            skimmer.dropped_others += 1
        elif self._options.wants(cpg_of(probe)):
            return probe
        else:
            skimmer.dropped_cpgs += 1
        return ""

    def _row(self, columns: list[int], values: NDArray[np.float32]) -> NDArray[np.float32]:
        self._options.budget.keep(len(self.column_of))
        row = np.full(len(self.column_of), np.nan, np.float32)
        row[columns] = values
        if len(set(columns)) < len(columns):
            differs = np.flatnonzero(~np.isclose(row[columns], values, 0, 0, equal_nan=True))
            if len(differs):
                probe = list(self.column_of)[columns[differs[0]]]
                raise InputError(f"{probe} is given twice, with different values.")
        return row
