"""Reads `{"sample_id": ..., "betas": {probe: beta}}`, or a list of those."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from oncoserve.errors import InputError
from oncoserve.json_body import PAIR, PAIR_IN_BYTES, JsonBody, text_of
from oncoserve.profiles.collector import Collector
from oncoserve.profiles.numbers import parse_rows, spelling_of
from oncoserve.profiles.options import ReadOptions
from oncoserve.profiles.probes import CPG_ID, cpg_of
from oncoserve.profiles.profiles import Origin, Profiles
from oncoserve.profiles.scale import to_betas
from oncoserve.profiles.skim import SMALL_BYTES, Skimmer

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
        self._exact = options.probes.ids if options.probes else frozenset()
        self.scale = options.scale or "beta"
        self.column_of: dict[str, int] = {}
        self.first_ids: list[str] = []
        self.n_cpgs = self.n_others = 0

    def read(self) -> NDArray[np.float32]:
        """One sample's values, in the columns that are known so far."""
        skimmer = Skimmer(self._options.probes)
        columns: list[int] = []
        parts = [np.empty(0, np.float32)]
        for piece in self._body.pairs("betas"):
            if not self.first_ids:
                self.first_ids = [text_of(key) for key, _ in _pairs(piece[:100])[:3]]
            pairs = _skimmed_pairs(piece, skimmer)
            self._options.budget.parse(len(pairs))
            cells = []
            for key, value in pairs:
                if (probe := key[1:-1]) in self._exact or (probe := self._wanted(key, skimmer)):
                    columns.append(self.column_of.setdefault(probe, len(self.column_of)))
                    cells.append(text_of(value) if value[0] == '"' else value)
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


def _pairs(piece: bytes) -> list[tuple[str, str]]:
    return PAIR.findall(piece.decode(errors="ignore"))


def _skimmed_pairs(piece: bytes, skimmer: Skimmer) -> list[tuple[str, str]]:
    if len(piece) < SMALL_BYTES or b"\\" in piece:
        return _pairs(piece)
    text = np.frombuffer(piece, np.uint8)
    quotes = np.flatnonzero(text == ord('"'))
    # Only a key has a colon after it. A string that is left is tried as a key below.
    is_key = text.take(quotes[1::2] + 1, mode="clip") == ord(":")
    starts = quotes[::2]
    kept = starts[skimmer.kept(piece, starts + 1, is_key)].tolist()
    if len(kept) == len(starts):
        return _pairs(piece)
    found = (PAIR_IN_BYTES.match(piece, start) for start in kept)
    return _pairs(b",".join(pair[0] for pair in found if pair))
