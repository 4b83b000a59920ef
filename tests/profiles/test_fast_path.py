"""Holds the reader, with its skim and its blocks, to a plain one."""

import csv
import io
import json
import random
from collections import defaultdict
from statistics import fmean
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from oncoserve import json_body
from oncoserve.containers.blocks import unpacked_blocks
from oncoserve.errors import InputError
from oncoserve.profiles import probe_rows, skim
from oncoserve.profiles.lines import Run
from tests.profiles.layouts import layouts, make_table, read

# Ids that share their first eight bytes, which is all that the skim looks at first.
CPGS = [f"cg{n:08}" for n in (0, 1, 29, 99, 100, 12_345_678, 12_345_679, 99_999_999)]
IDS = [cpg + suffix for cpg in CPGS for suffix in ("", "_TC21", "_BC11")]
IDS += [f"cg5{n:07}" for n in range(30)] + ["rs123", "ch.1.5F", "ctl_1"]
CELLS = st.floats(0.02, 1).map(repr) | st.sampled_from(["NA", "1", "5e-1", ".25"])


def read_fast(text, probes, block_bytes):
    """The fast path from the smallest input on, in blocks that end anywhere."""
    with (
        mock.patch.object(unpacked_blocks, "__defaults__", (block_bytes,)),
        mock.patch.object(skim, "_SMALL_BYTES", 24),
        mock.patch.object(probe_rows, "_CHARACTERS_AT_ONCE", 90),
        mock.patch.object(json_body, "_LEAST_BYTES_TO_SKIM", 100),
    ):
        return read(text, probes=probes)


def plainly(rows, probes):
    values = defaultdict(list)
    for probe, *cells in rows:
        if probe[:10] in probes:
            values[probe[:10]].append(cells)
    return {
        cpg: [
            fmean([float(cell) for cell in cells if cell != "NA"] or [np.nan])
            for cells in zip(*replicates, strict=True)
        ]
        for cpg, replicates in values.items()
    }


@settings(max_examples=150)
@given(
    rows=st.lists(
        st.tuples(st.sampled_from(IDS), CELLS, CELLS), max_size=57, unique_by=lambda row: row[0]
    ),
    probes=st.sets(st.sampled_from(CPGS), min_size=1),
    layout=st.sampled_from(["plain", "index", "annotated", "turned", "JSON"]),
    delimiter=st.sampled_from("\t,; "),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    block_bytes=st.integers(16, 2000),
)
def test_the_fast_reader_gives_what_a_plain_one_does(
    rows, probes, layout, delimiter, quoting, newline, block_bytes
):
    rows = [(f"cg6{n:07}", "0.25", "0.75") for n in range(32)] + rows
    table = [("probe", "A", "B"), *rows]
    table = {
        "index": [(n or "", *row) for n, row in enumerate(table)],
        "annotated": [("Gene" + ', "a";\t' * (n % 3), *row) for n, row in enumerate(table)],
        "turned": zip(*table, strict=True),
    }.get(layout, table)
    dialect = {"delimiter": delimiter, "quoting": quoting, "lineterminator": newline}
    csv.writer(out := io.StringIO(), **dialect).writerows(table)
    text = out.getvalue()
    if layout == "index" and delimiter == " " and quoting == csv.QUOTE_MINIMAL:
        text = '""' + text
    if layout == "JSON":
        samples = [{row[0]: float(row[n].replace("NA", "nan")) for row in rows} for n in (1, 2)]
        text = json.dumps([{"sample_id": s, "betas": samples.pop(0)} for s in "AB"])

    profiles = read_fast(text, probes, block_bytes)

    expected = plainly(rows, probes)
    assert (profiles.sample_ids, profiles.probe_ids) == (["A", "B"], list(expected))
    assert_allclose(profiles.betas.T, np.reshape(list(expected.values()), (-1, 2)), atol=1e-6)
    assert profiles.origin.n_cpgs == sum(row[0].startswith("cg") for row in rows)


@given(gaps=st.lists(st.integers(1, 40)), least=st.sampled_from([1, 8]))
def test_positions_are_numpys(gaps, least):
    places = np.cumsum(np.maximum(np.array(gaps, int), least)) - 1
    is_marked = np.isin(np.arange(sum(gaps)), places)

    assert_array_equal(skim.positions(is_marked), np.flatnonzero(is_marked))


@settings(max_examples=500)
@given(
    pieces=st.lists(st.sampled_from(['"a"', '"a"', "a", '"', '""', ",", ",", " ", "\n", "|"])),
    delimiter=st.sampled_from(", |"),
)
def test_dropping_quotes_changes_no_cell(pieces, delimiter):
    text = "".join(pieces) + "\n"
    run = Run(range(text.count("\n")), text)

    def cells(run):
        return [[cell.strip() for cell in line.cells(delimiter)] for line in run.lines()]

    assert cells(run.unquoted(delimiter)) == cells(run)


@given(block_bytes=st.integers(200, 3000), row=st.integers(40, 199))
def test_an_error_has_its_own_line_wherever_blocks_end(block_bytes, row):
    table = make_table(200)
    rows = table.rows("{id},{b}").splitlines(keepends=True)
    rows[row] = f"{table.probes[row]},high\n"

    with pytest.raises(InputError, match=f"Line {row + 1}: 'high'"):
        read_fast("".join(rows), [*table.probes[::3], table.probes[row]], block_bytes)


def test_damage_never_crashes_and_never_makes_the_skim_change_a_value():
    table, rng, n_read = make_table(50), random.Random(0), 0
    probes = table.probes[::3]
    texts = [text for text, _, _ in layouts(table).values()]
    texts.append(json.dumps({"betas": dict(zip(table.probes, table.betas[:, 0], strict=True))}))
    pieces = [*'\n\t,; "#[{}:é', "NA", "cg", "inf", "1e99", "_TC21", probes[-1]]
    for _ in range(600):
        text = rng.choice(texts)
        for _ in range(rng.randint(1, 2)):
            at = rng.randrange(len(text))
            text = text[:at] + rng.choice(pieces) + text[at + rng.choice([0, 1, 20]) :]
        outcomes = []
        for reader in (lambda t: read(t, probes=probes), lambda t: read_fast(t, probes, 300)):
            try:
                outcomes.append(reader(text))
            except InputError:
                outcomes.append(None)
        plain, fast = outcomes
        if plain:
            n_read += 1
            assert (fast.sample_ids, fast.probe_ids) == (plain.sample_ids, plain.probe_ids)
            assert_array_equal(fast.betas, plain.betas)
    assert n_read > 150
