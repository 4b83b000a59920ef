"""Reads a table with a row per sample and a column per probe."""

import re
from itertools import chain

import numpy as np

from oncoserve.errors import InputError
from oncoserve.profiles.collector import Collector
from oncoserve.profiles.head import SamplesInRows
from oncoserve.profiles.lines import Lines
from oncoserve.profiles.numbers import parse_rows, spelling_of
from oncoserve.profiles.options import ReadOptions
from oncoserve.profiles.probes import CPG_ID, OTHER_PROBE_ID, cpg_of
from oncoserve.profiles.profiles import Origin, Profiles
from oncoserve.profiles.scale import to_betas
from oncoserve.profiles.skim import keep_all

# In order of preference.
_SAMPLE_ID_HEADERS = (r"sample.?id", r"sample(.?name)?", r"id(.ref)?|name|barcode|accession")


def read_sample_rows(table: SamplesInRows, lines: Lines, options: ReadOptions) -> Profiles:
    rows = (line for line in chain.from_iterable(lines.rest(keep_all)) if not line.is_blank)
    first = next(rows, None)
    if first is None:
        raise InputError("The table has probe ids, and no values.", line=table.header.number)
    header = [cell.strip() for cell in table.header.cells(table.delimiter)]
    first_cells = first.cells(table.delimiter)
    if len(first_cells) == len(header) + 1 and (
        first_cells[-1].strip() or CPG_ID.fullmatch(header[0])
    ):
        header.insert(0, "")  # R's write.table leaves the row names' column unnamed.
    cpgs = [column for column, name in enumerate(header) if CPG_ID.fullmatch(name)]
    wanted = [column for column in cpgs if options.wants(cpg_of(header[column]))]
    id_column = _id_column(header)
    scale = options.scale or "beta"

    sample_ids: list[str | None] = []
    values = []
    for line in chain([first], rows):
        cells = line.cells(table.delimiter)
        if len(cells) <= max(cpgs[-1], id_column or 0) or "".join(cells[len(header) :]).strip():
            raise InputError(
                f"The row has {len(cells)} cells, and the table has {len(header)} columns.",
                line=line.number,
            )
        sample_ids.append(None if id_column is None else cells[id_column].strip() or None)
        options.check_sample_count(len(sample_ids))
        values.append(parse_rows([[cells[c] for c in wanted]], [line.number], spelling_of(scale)))

    collector = Collector(sample_ids)
    betas = to_betas(np.concatenate(values), scale)
    collector.add([header[column] for column in wanted], betas.T, [None] * len(wanted))
    n_others = len(header) - len(cpgs) - (id_column is not None)
    return collector.finish(
        Origin(
            layout="samples in rows",
            scale=scale,
            n_cpgs=len(cpgs),
            first_ids=[header[column] for column in cpgs[:3]],
            ignored=[f"columns of no CpG probe: {n_others}"] if n_others else [],
        )
    )


def _id_column(header: list[str]) -> int | None:
    others = [
        column
        for column, name in enumerate(header)
        if not (CPG_ID.fullmatch(name) or OTHER_PROBE_ID.match(name))
    ]
    for pattern in _SAMPLE_ID_HEADERS:
        for column in others:
            if re.fullmatch(pattern, header[column], re.IGNORECASE):
                return column
    return 0 if 0 in others else None
