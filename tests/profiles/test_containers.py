"""gzip, zip, workbooks and Parquet. Other libraries than the product's write them."""

import gzip
import io
import zipfile

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from blake3 import blake3
from numpy.testing import assert_allclose

from oncoserve.errors import InputError, LimitError
from oncoserve.limits import MIB, REQUEST_LIMITS
from oncoserve.profiles.options import ReadOptions
from oncoserve.profiles.read import read_files
from oncoserve.sheets import read_sheet
from oncoserve.streams import Source, open_source, text_blocks
from tests.profiles.layouts import assert_reads, make_table, read, zipped

TABLE = make_table(700)
THREE = ["00123", "1E5", "Zoë"]
FRAME = pd.DataFrame(TABLE.betas, TABLE.probes, THREE)
TEXT = FRAME.to_csv().encode()
ROWS = [["probe", *THREE], *FRAME.astype(object).where(FRAME.notna(), None).itertuples()]


def workbook(**sheets):
    with xlsxwriter.Workbook(content := io.BytesIO()) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number + 2, 1, row)
            if name == "hidden":
                sheet.hide()
    return content.getvalue()


BOOK = workbook(notes=[["Run 12"]], empty=[], betas=ROWS, hidden=ROWS[:2])
PACKED = {
    "gzip of several members": gzip.compress(TEXT[:999]) + gzip.compress(TEXT[999:]),
    "gzip twice": gzip.compress(gzip.compress(TEXT)),
    "zip from macOS": zipped(
        {"a/": b"", "a/b.csv": TEXT, "__MACOSX/a/._b.csv": b"\0\5", "a/.DS_Store": b"\0"}
    ),
    "gzip in zip": zipped({"MANIFEST.txt": b"id", "b.csv.gz": gzip.compress(TEXT)}),
    "zip in gzip": gzip.compress(zipped({"b.csv": TEXT})),
    "xlsx": BOOK,
    "xlsx in zip": zipped({"b.xlsx": BOOK, "~$b.xlsx": b"\0"}),
    "Parquet": FRAME.to_parquet(),
    "Parquet in gzip": gzip.compress(FRAME.rename_axis("cpg").reset_index().to_parquet()),
    "Parquet, samples in rows": FRAME.T.astype("float32").to_parquet(compression="zstd"),
}


@pytest.mark.parametrize("form", PACKED)
def test_a_packed_table_gives_the_table(form):
    assert_reads(PACKED[form], TABLE, THREE)


def test_parquet_keeps_the_wanted_values_of_every_batch():
    table = make_table(20_000)
    frame = pd.DataFrame(table.betas, columns=THREE).assign(probe=table.probes)

    assert_reads(frame.to_parquet(row_group_size=7000), table, THREE)


def test_the_files_of_a_zip_go_by_their_names():
    files = {"run/Zoë.txt": TABLE.rows("{id}\t{a}"), "run\\S2.csv": TABLE.rows("{id},{b}")}
    # macOS writes UTF-8, and leaves the flag that says so unset.
    unflagged = zipped({"Zo__.txt": files["run/Zoë.txt"]}).replace(b"Zo__", "Zoë".encode())

    assert_reads(zipped(files), TABLE, ["Zoë", "S2"])
    assert_reads(unflagged, TABLE, ["Zoë"])


def test_a_whole_number_in_a_workbook_is_an_id_without_decimals():
    book = workbook(
        samples=[["Sample ID", "order_id"], [123, 77]], betas=[["id", 123], ROWS[1][:2]]
    )

    assert read(book).sample_ids == ["123"]
    assert read_sheet(Source(io.BytesIO(book))).rows["123"].cells == {"order_id": "77"}


def test_a_converted_file_keeps_the_digest_of_what_was_sent(tmp_path):
    (tmp_path / "a.xlsx").write_bytes(BOOK)

    with open_source(tmp_path / "a.xlsx") as source:
        [profiles] = read_files(source, ReadOptions())

        assert source.digest == f"blake3:{blake3(BOOK).hexdigest()}"
    assert_allclose(profiles.betas.T, TABLE.betas, atol=1e-6)


def flipped(content, at):
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (zipped({"a.csv": TEXT})[:-30], "zip archive is cut off"),
        (flipped(zipped({"a.csv": TEXT}), 2000), "zip archive is cut off or damaged"),
        (zipped({"a.csv": TEXT}, zipfile.ZIP_BZIP2), "unusual compression"),
        (zipped({}), "no file of data"),
        (zipped({"a.csv": TEXT, "b.csv": b"cg00000001,x"}), "'b.csv': Line 1: 'x' is not a number"),
        (workbook(a=ROWS, b=ROWS), "'a' and 'b' could both be meant"),
        (workbook(a=[*ROWS[:5], [ROWS[5][0], 0.5, "high", 0.5]]), "Line 8: 'high' is not"),
        (workbook(a=[]), "empty"),
        (zipped({"xl/workbook.xml": b"<"}), "workbook is cut off or damaged"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "workbook is cut off or damaged, or has a password"),
        (FRAME.to_parquet()[:-100], "Parquet file is cut off"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_message_names_the_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_where_one_file_is_needed_a_second_is_not_passed_over():
    with pytest.raises(InputError, match="several files"):
        list(text_blocks(io.BytesIO(zipped({"a": b"x", "b": b"y"})), REQUEST_LIMITS))


def test_a_small_file_cannot_take_the_services_memory():
    ids = pd.Categorical.from_codes(np.zeros(9000, int), ["cg00000001" + "x" * MIB])
    content = pd.DataFrame({"probe": ids}).to_parquet(compression="zstd")
    assert len(content) < 20_000

    with pytest.raises(LimitError, match="Parquet file takes over 100 MiB"):
        read(content, conversion_bytes=100 * MIB)


def test_a_conversion_stops_at_the_limit_of_what_may_be_unpacked():
    with pytest.raises(LimitError, match="unpacks to over 1 MiB"):
        read(pd.concat([FRAME] * 60).to_parquet(), unpacked_bytes=MIB)
