"""What is never scored, and the messages that say why."""

import gzip

import numpy as np
import pytest
from numpy.testing import assert_allclose

from oncoserve.errors import InputError
from oncoserve.sample_ids import check_distinct
from tests.profiles.layouts import make_table, read

TABLE = make_table(700)
TEXT = "probe\tS1\tS2\n" + TABLE.rows("{id}\t{a}\t{b}")
LINES = TEXT.splitlines(keepends=True)
PROBE = TABLE.probes[600]  # On line 602, which the fast path handles.
BETAS = TABLE.betas[:, 1]
OTHER_SCALES = {
    "m-value": (np.log2(BETAS / (1 - BETAS)), "M-values"),
    "percent": (100 * BETAS, "percentages"),
    "shifted": (BETAS - 0.5, "shifted by -0.5"),
}


def column(values, header="S1"):
    rows = (f"{probe}\t{value}\n" for probe, value in zip(TABLE.probes, values, strict=True))
    return f"probe\t{header}\n{''.join(rows)}"


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("probes", [None, [PROBE]])
@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (f"{PROBE}\t0.5", "2 cells, and the table has 3"),
        (f"{PROBE}\t0.5\t0.5\t0.5", "4 cells, and the table has 3"),
        (f"{TABLE.probes[601]}\t0.5", "2 cells"),
        (f"{PROBE}\t0.5\tfailed", "'failed' is not a number"),
        (f"{PROBE}\t0.5\t0.5.1", "'0.5.1' is not a number"),
        (f"{PROBE}\t0.5\t1_0", "'1_0' is not a number"),
        (f"{PROBE}\t4\tinf", "is 4, and a beta lies between"),
        (f"\t{PROBE}\t0.5", f"names {PROBE}"),
        (f"{PROBE},0.5,0.5", f"names {PROBE}"),
        ("^SAMPLE = GSM2", "second GEO sample"),
    ],
)
def test_a_bad_row_is_an_error_with_its_line(row, cause, probes, newline):
    with pytest.raises(InputError, match=cause) as caught:
        read(
            "".join([*LINES[:601], row + "\n", *LINES[602:]]).replace("\n", newline), probes=probes
        )

    assert caught.value.line == 602


@pytest.mark.parametrize("probes", [None, [PROBE]])
def test_a_probe_may_be_repeated_only_with_its_values(probes):
    assert_allclose(read(TEXT + LINES[601], probes=probes).betas, read(TEXT, probes=probes).betas)
    with pytest.raises(InputError, match=rf"Line 702: {PROBE} is given twice \(first on line 602"):
        read(f"{TEXT}{PROBE.upper()}\t0.5\tNA\n", probes=probes)


@pytest.mark.parametrize(
    "text", ["id,A,A\ncg00000001,0.1,0.2\n", "id,cg00000001,cg00000002\nA,0.1,0.2\nA,0.3,0.4\n"]
)
def test_two_samples_with_one_name(text):
    with pytest.raises(InputError, match="Two samples are named 'A'"):
        check_distinct(read(text).sample_ids)


@pytest.mark.parametrize("scale", OTHER_SCALES)
def test_another_scale_is_converted_only_when_it_is_named(scale):
    values, likeness = OTHER_SCALES[scale]

    with pytest.raises(InputError, match=f"{likeness}; if so, set scale={scale}"):
        read(column(values))
    profiles = read(column(values), scale=scale)

    assert_allclose(profiles.betas[0], BETAS, atol=1e-6)
    assert profiles.origin.scale == scale


@pytest.mark.parametrize(
    "text",
    [
        column(OTHER_SCALES["m-value"][0], "S1 M-value"),
        column(100 * BETAS, "S1 (% methylation)"),
        column([f"{100 * beta}%" for beta in BETAS]),
    ],
    ids=["M-value", "percent", "percent signs"],
)
def test_a_file_may_name_its_scale(text):
    profiles = read(text)

    assert profiles.sample_ids == ["S1"]
    assert_allclose(profiles.betas[0], BETAS, atol=1e-6)


def test_values_just_outside_are_clipped_with_a_note():
    profiles = read(column([-0.03, 1.04, *BETAS[2:]]))

    assert_allclose(profiles.betas[0], [0, 1, *BETAS[2:]], atol=1e-6)
    assert profiles.notes == [["Values just outside 0 to 1 were clipped: 2 of those read."]]


def test_one_sample_on_another_scale_does_not_fail_the_others():
    profiles = read("probe,S1,S2\n" + TABLE.rows("{id},{b},{n}"))

    assert profiles.faults[0] is None and "a beta lies between" in profiles.faults[1]
    assert_allclose(profiles.betas, [BETAS, np.full(700, np.nan)], atol=1e-6)


SIGNALS = "probe\tS1 Methylated\tS1 Unmethylated\n"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (column(BETAS**20 / 1000), "detection p-values"),
        (column(BETAS, "Detection Pval"), "p-values, and no betas"),
        (SIGNALS + TABLE.rows("{id}\t8.491\t912"), "'8.491' may have a thousands separator"),
        (SIGNALS + TABLE.rows("{id}\t8,491\t9120"), "'8,491' could have a decimal comma"),
        (SIGNALS + TABLE.rows("{id}\t12.5\t9.25"), "logarithms"),
        (TABLE.rows("{id}\t{a}\t{b}"), "not all have a sample's name"),
        ("probe,sample,beta\n" + TABLE.rows("{id},S1,{a}"), "a column per sample"),
        ("id,cg00000001,cg00000002\nA,0.1,0.2\nB,0.3\n", "Line 3: The row has 2 cells"),
        ("id,cg00000001,cg00000002\nA,0.1,0.2\nB,0.3,high\n", "Line 3: 'high' is not a number"),
        (",A\nx,0.25,z\n1,0.5,cg00000001,0.5\n", "Line 3: The row has 4 cells"),
        (column(BETAS, "M-value"), "not M-values"),
        (TEXT + "probe\tS3\tS4\ncg99999999\t0.5\t0.5\n", "Line 702: A second table"),
        (TEXT.replace("\n", ""), "--data-binary"),
        ("probe\tZoë\tS2\n".encode("cp1252") + "".join(LINES[1:]).encode(), "not UTF-8"),
        (TEXT.encode("utf-16-le"), "byte-order mark"),
        (gzip.compress(TEXT.encode())[:-900], "gzip data is cut off"),
        (gzip.compress(TEXT.encode())[:-8] + bytes(8), "gzip data is cut off or damaged"),
        ("", "empty"),
        ("gene\tS1\nTP53\t0.5\n", "no Infinium probe id.*'TP53'"),
        ("[Data]\nSample_Name,Sentrix_ID\na,2001\n", "Illumina sample sheet"),
        (b"IDAT\x03\0\0\0", "IDAT file. Get betas"),
        (gzip.compress(b"X\n\0\0\0\x03"), "R object"),
        (gzip.compress(bytes(257) + b"ustar\0"), "tar archive"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 45 else "",
)
def test_the_message_names_the_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)
