"""Each layout, as programs write it and as people then save it."""

import csv
import gzip
import io
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose

from oncoserve.profiles.probes import array_type
from tests.profiles.layouts import assert_reads, layouts, make_table, read

TABLE = make_table(700)  # Large enough for the fast path.
LAYOUTS = layouts(TABLE)


def rewritten(text, change=str, **dialect):
    delimiter = "\t" if "\t" in text else "," if "," in text else " "
    rows = csv.reader(io.StringIO(text), delimiter=delimiter)
    writer = csv.writer(out := io.StringIO(), **{"delimiter": delimiter, **dialect})
    writer.writerows(map(change, row) for row in rows)
    return out.getvalue()


def each_number(spell):
    return lambda cell: spell(cell) if re.fullmatch(r"0\.\d+", cell) else cell


def with_decimal_commas(text, **dialect):
    return rewritten(text, each_number(lambda cell: cell.replace(".", ",")), **dialect)


SAVED = {
    "as it is": str,
    "tabs": lambda text: rewritten(text, delimiter="\t"),
    "commas": lambda text: rewritten(text, delimiter=","),
    "semicolons": lambda text: rewritten(text, delimiter=";"),
    "spaces": lambda text: rewritten(text, delimiter=" ", quoting=csv.QUOTE_ALL),
    "decimal commas": lambda text: with_decimal_commas(text, delimiter=";"),
    "decimal commas in quotes": lambda text: with_decimal_commas(text, delimiter=","),
    "quotes": lambda text: rewritten(text, quoting=csv.QUOTE_ALL),
    "BOM": lambda text: text.encode("utf-8-sig"),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "Unicode text": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "title": lambda text: f"Methylation run 12, exported today\n\n{text}",
    "empty rows": lambda text: text.replace("\n", "\n\n") + "\t\t\n",
    "padded cells": lambda text: rewritten(text, lambda cell: f" {cell} ", delimiter="\t"),
    "upper case": lambda text: text.replace("cg", "CG"),
    "no last newline": lambda text: text[:-1],
    "exponents": lambda text: rewritten(text, each_number(lambda cell: f"{float(cell):E}")),
    "gzip": lambda text: gzip.compress(text.encode(), 1),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_however_saved_gives_the_table(layout, saved):
    text, sample_ids, name = LAYOUTS[layout]

    profiles = assert_reads(SAVED[saved](text), TABLE, sample_ids)

    assert profiles.origin.layout == name


@pytest.mark.parametrize(
    "header",
    [
        "probe\tS1\tS2\tS3\n\t-\t-\t-\n",
        "probe\tS1\tS2\tS3\n\t(beta)\t(beta)\t(beta)\n",
        '"probe\nid"\tS1\tS2\tS3\n',
        "# From cg00000029 on\n#probe\tS1\tS2\tS3\n",
        "probe\tS1\tS2\tS3\n\f\n",
        "```tsv\nprobe\tS1\tS2\tS3\n",
        "probe\tS1\tS2\tS3\t\t\nrs10796216\t0.5\t0.5\t0.5\n",
    ],
)
def test_the_header_is_found_among_other_lines(header):
    assert_reads(header + TABLE.rows("{id}\t{a}\t{b}\t{c}"), TABLE, ["S1", "S2", "S3"])


def test_a_page_break_is_no_header():
    assert_reads("\f\n" + TABLE.rows("{id} {a}"), TABLE, [None])


def test_a_row_with_a_broken_id_is_not_taken_for_the_header():
    assert_reads("c90000029\t0.25\n" + TABLE.rows("{id}\t{a}"), TABLE, [None])


def test_nor_is_a_control_row_of_signals_under_an_index():
    text = ",ID_REF,S1 Methylated,S1 Unmethylated\n0,NEGATIVE,310,280\n1,cg00000001,4000,900\n"

    profiles = read(text)

    assert (profiles.sample_ids, profiles.betas.tolist()) == (["S1"], [[pytest.approx(0.8)]])


def test_columns_that_hold_no_sample_are_listed_as_ignored():
    text = "S1.Avg Beta,S1.Intensity,Target ID,Unnamed: 0,Gene\n"
    text += TABLE.rows('{a},9{n},{id},{n},"TP53, WRAP53"')

    profiles = assert_reads(text, TABLE, ["S1"])

    names = ["S1.Intensity", "Unnamed: 0", "Gene"]
    assert profiles.origin.ignored == [f"column {name!r}" for name in names]


def test_aligned_columns_are_read():
    text = "probe       S1     S2\n" + TABLE.rows("{id}  {a:>6} {b:>6}")

    assert_reads(text, TABLE, ["S1", "S2"])


@pytest.mark.parametrize("before", ["", "age,sample_id,", ",sample_id,"])
def test_samples_in_rows_take_their_ids_from_the_right_column(before):
    header = before + ",".join(TABLE.probes) + ",rs10796216\n"
    starts = ["61,S1,", "47,S2,"] if before else ["S1,", "S2,"]
    rows = [
        start + ",".join(map(str, betas)) + ",0.5\n"
        for start, betas in zip(starts, TABLE.betas.T, strict=False)
    ]

    assert_reads(header + "".join(rows), TABLE, ["S1", "S2"])


@pytest.mark.parametrize(
    "missing", ["", "NA", "na", "N/A", "#N/A", "NaN", "nan", "null", "None", ".", "-", "<NA>", "?"]
)
def test_every_spelling_of_missing(missing):
    assert_reads("id\tS1\tS2\n" + TABLE.rows("{id}\t{a}\t{b}", missing), TABLE, ["S1", "S2"])


@pytest.mark.parametrize("probes", [None, ["cg00000029", "cg00000109"]])
def test_replicates_are_averaged_and_other_probes_ignored(probes):
    text = "Probe_ID,S1\ncg00000029_TC21,0.2\nrs10796216_BC11,7\ncg00000109_TC21,NA\n"
    text += TABLE.rows("ch.1.{n}F_TC21,0.5") + "ctl_10609447_NEGATIVE,2\nnv-GRCh38-chr1_BC11,1\n"
    text += "cg00000029_BC11,0.4\ncg00000029_TC110,NA\ncg00000109_TC22,0.9\n"

    profiles = read(text, probes=probes)

    assert profiles.probe_ids == ["cg00000029", "cg00000109"]
    assert_allclose(profiles.betas, [[0.3, 0.9]], atol=1e-6)
    assert profiles.origin.ignored == ["rows of no CpG probe: 703"]


def test_a_value_with_a_detection_p_value_over_the_limit_is_missing():
    profiles = read(
        "ID_REF,A,Detection Pval,B,Detection Pval.1\n"
        "cg00000001,0.1,0.01,0.2,0.011\ncg00000002,0.3,>0.05,0.4,NA\n"
    )

    assert_allclose(profiles.betas, [[0.1, np.nan], [np.nan, 0.4]])
    assert all("detection p-value over 0.01" in note for [note] in profiles.notes)


@pytest.mark.parametrize(
    "header",
    [
        "A,B,Pval_B,Pval_A",
        "A,B,Detection Pval (B),detP.A",
        "A,B,B.p,A_P",
        "Beta_A,Beta_B,Pval_B,Pval_A",
    ],
)
def test_p_values_find_their_sample_by_name(header):
    rows = TABLE.rows("{id},{a},{b},0.001,0") + "cg99999999,0.25,0.75,0.5,0\n"

    profiles = read(f"id,{header}\n{rows}")

    assert profiles.sample_ids == header.split(",")[:2]
    assert_allclose(profiles.betas[:, -1], [0.25, np.nan])


@pytest.mark.parametrize(
    "text",
    [
        "IlmnID,noob_meth,noob_unmeth,poobah_pval,meth,unmeth,beta_value,cm_value,m_value\n"
        "cg00000001,7000,2000,0.001,6000,3000,0.8,13.1,1.9\n",
        "Probe_ID,M,U\ncg00000001,8000,1900\n",
        "ID_REF;Signal_A;Signal_B\ncg00000001;1\xa0900;8 000\n",
        "#VALUE = Normalized M-values\nID_REF\tVALUE\ncg00000001\t2\n",
        "#VALUE = Betas, from M-values\nID_REF\tVALUE\ncg00000001\t0.8\n",
    ],
    ids=["methylprep", "sesame", "spaces in signals", "GEO M-values", "GEO betas"],
)
def test_one_sample_of_signals_or_m_values(text):
    assert_allclose(read(text).betas, [[0.8]], atol=1e-6)


def test_samples_in_rows_may_have_more_annotation_than_probes():
    profiles = read("id,label,age,cg00000001,cg00000002\nA,tumour,61,0.5,0.25\n")

    assert (profiles.sample_ids, profiles.betas.tolist()) == (["A"], [[0.5, 0.25]])


@pytest.mark.parametrize("name", ["00123", "1E5", "NA", "0.50", "Zoë Ж", "TRUE", "a, b", "=1+1"])
def test_sample_ids_stay_text(name):
    assert read(f'probe,"{name}",S2\ncg00000001,0.5,0.5\n').sample_ids == [name, "S2"]
    assert read(f'id,cg00000001,cg00000002\n"{name}",0.5,0.5\n').sample_ids == [name]


@pytest.mark.parametrize(
    ("header", "wanted"),
    [
        ("", "P17.v2"),
        ("ID_REF\tVALUE\n", "P17.v2"),
        ("id\tbeta_value\n", "P17.v2"),
        ("\tS1\n", "S1"),
    ],
)
def test_a_file_with_no_id_inside_goes_by_its_name(header, wanted):
    assert read(f"{header}cg00000001\t0.5\n", name="P17.v2.txt.gz").sample_ids == [wanted]


@pytest.mark.parametrize(
    ("n_cpgs", "name"),
    [(27_578, "27K"), (482_421, "450K"), (485_577, "450K"), (863_904, "EPIC"), (264, None)],
)
def test_array_types(n_cpgs, name):
    assert array_type(n_cpgs) == name
