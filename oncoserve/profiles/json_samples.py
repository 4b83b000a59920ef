"""Reads `{"sample_id": ..., "betas": {probe: beta}}`, or a list of those."""

import json
from collections.abc import Iterator

import numpy as np

from oncoserve.errors import InputError, quoted
from oncoserve.json_body import Pairs, fields_of, parse_json
from oncoserve.profiles.collector import Collector
from oncoserve.profiles.numbers import parse_rows, spelling_of
from oncoserve.profiles.options import ReadOptions
from oncoserve.profiles.probes import CPG_ID, cpg_of
from oncoserve.profiles.profiles import Origin, Profiles
from oncoserve.profiles.scale import to_betas

_SHAPE = 'A sample is {"sample_id": "S1", "betas": {"cg00000292": 0.5, ...}}.'


def read_json_samples(texts: Iterator[str], options: ReadOptions) -> Profiles:
    document = parse_json(texts, options.limits)
    samples = document if isinstance(document, list) and document else [document]
    options.check_sample_count(len(samples))
    sample_ids, all_pairs = zip(*map(_sample, samples), strict=True)
    cells = [_wanted_cells(pairs, options) for pairs in all_pairs]
    probe_ids = list(dict.fromkeys(probe for sample in cells for probe in sample))

    scale = options.scale or "beta"
    rows = ([sample.get(probe, "") for probe in probe_ids] for sample in cells)
    values = np.concatenate([parse_rows([row], [None], spelling_of(scale)) for row in rows])
    collector = Collector(sample_ids)
    collector.add(probe_ids, to_betas(values, scale).T, [None] * len(probe_ids))
    return collector.finish(
        Origin(
            layout="JSON",
            scale=scale,
            n_cpgs=max(map(len, all_pairs)),
            first_ids=[probe for probe, _ in all_pairs[0][:3]],
            ignored=[],
        )
    )


def _sample(value: object) -> tuple[str | None, Pairs]:
    fields = fields_of(value, allowed=("sample_id", "betas"), shape=_SHAPE)
    sample_id, betas = fields.get("sample_id"), fields.get("betas")
    if not isinstance(betas, tuple) or not isinstance(sample_id, str | None):
        raise InputError(_SHAPE)
    return sample_id, betas


def _wanted_cells(pairs: Pairs, options: ReadOptions) -> dict[str, str]:
    cells: dict[str, str] = {}
    for key, value in pairs:
        probe = key.strip().lower()
        if options.wants(cpg_of(probe)) and CPG_ID.fullmatch(probe):
            if not isinstance(value, str | None):
                raise InputError(f"{probe} is {quoted(json.dumps(value))}, and not a number.")
            if cells.setdefault(probe, value or "") != (value or ""):
                raise InputError(f"{probe} is given twice, with different values.")
    return cells
