"""Small limits stand in for the real ones, which `benchmarks.serving.limits` tries."""

import gzip
import io
import json
import tracemalloc

import pytest

from oncoserve.errors import LimitError
from oncoserve.limits import MIB, Budget, Limits
from oncoserve.profiles.options import ReadOptions
from oncoserve.profiles.probes import ProbeSet
from oncoserve.profiles.read import read_files
from oncoserve.streams import Source
from tests.profiles.layouts import layouts, make_table, read, zipped

TABLE = make_table(700)
LAYOUTS = {name: text for name, (text, _, _) in layouts(TABLE).items()}
MATRIX, TURNED, ONE = LAYOUTS["Xena"], LAYOUTS["samples in rows"], LAYOUTS["GDC"]
JSON = json.dumps([{"sample_id": s, "betas": dict.fromkeys(TABLE.probes, 0.5)} for s in "ABC"])
TWO_FILES = zipped({"a": ONE, "b": ONE})


@pytest.mark.parametrize(
    ("content", "limit", "enough"),
    [
        *((text, "samples", 3) for text in (MATRIX, TURNED, JSON)),
        *((text, "values", 2100) for text in (MATRIX, TURNED, JSON)),
        (TWO_FILES, "values", 1400),
        (TWO_FILES, "files", 2),
        (MATRIX, "lines", 701),
        (MATRIX, "unpacked_bytes", len(MATRIX)),
        (JSON, "json_bytes", len(JSON)),
        (TURNED, "line_bytes", TURNED.index("\n") + 1),
        (TURNED, "columns", 701),
        (MATRIX, "row_bytes", 32),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_input_at_a_limit_passes_and_past_it_is_refused(content, limit, enough):
    assert read(content, **{limit: enough}).probe_ids == TABLE.probes
    with pytest.raises(LimitError):
        read(content, **{limit: enough - 1})


@pytest.mark.parametrize("limit", [{"parsed_rows": 1000}, {"parsed_bytes": 5000}], ids=str)
def test_only_rows_that_the_skim_cannot_drop_count_as_parsed(limit):
    assert read(ONE * 20, probes=TABLE.probes[:1], **limit).probe_ids
    with pytest.raises(LimitError, match="irregular"):
        read(ONE + "no probe\n" * 1000, probes=TABLE.probes[:1], **limit)


@pytest.mark.parametrize(
    "text", [ONE[:18] * 20_000, '{"betas": {' + '"cg00000001": 1,' * 20_000 + '"": 1}}'], ids="tj"
)
def test_one_probe_over_and_over(text):
    with pytest.raises(LimitError, match="same probes"):
        read(text)


def test_a_zip_is_refused_by_its_index():
    with pytest.raises(LimitError, match="unpacks to over"):
        read(zipped({"a": "not read", "b": bytes(MIB)}), unpacked_bytes=MIB)
    with pytest.raises(LimitError, match="over 500 files"):
        read(zipped({f"{n:09999}": "" for n in range(250)}))


def test_packing_has_a_depth():
    content = ONE.encode()
    for _ in range(3):
        content = zipped({"a": gzip.compress(content)})

    with pytest.raises(LimitError, match="packed too many times"):
        read(content)


def peak_bytes(content):
    options = ReadOptions(probes=ProbeSet(TABLE.probes), budget=Budget(Limits()))
    tracemalloc.start()
    try:
        list(read_files(Source(io.BytesIO(content)), options))
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_memory_does_not_grow_with_the_rows_that_nobody_asked_for():
    others = b"cg99999999\t0.153012679159177\n" * 100_000

    assert peak_bytes(ONE.encode() + others * 10) < 1.1 * peak_bytes(ONE.encode() + others)


def test_a_gzip_bomb_is_refused_by_its_ratio():
    member = gzip.compress((b"cg99999999\t0." + b"5" * 999 + b"\n") * 8000)

    with pytest.raises(LimitError, match="100 times its size"):
        read(gzip.compress(ONE.encode()) + member * 40, probes=TABLE.probes)
