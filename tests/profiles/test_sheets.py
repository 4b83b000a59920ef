import io

import pytest

from oncoserve.errors import InputError, LimitError
from oncoserve.limits import Limits
from oncoserve.sheets import read_sheet
from oncoserve.streams import Source
from training import sheet as labels

TEXT = "sample_id,Order ID,note\n00123,0042,\nNA,A-7,Zoë\n"


def read(content, **options):
    content = content.encode() if isinstance(content, str) else content
    return read_sheet(Source(io.BytesIO(content), "sheet.csv"), **options)


@pytest.mark.parametrize(
    "content",
    [
        TEXT,
        TEXT.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
        TEXT.replace(",", ";").encode("utf-8-sig"),
        TEXT.replace(",", " , ").replace("sample_id", "Sample ID")[:-1],
        '"SampleID" "order.id" "note"\n"00123" "0042" ""\n"NA" "A-7" "Zoë"\n',
        f"Run 12, plate 3\n\n{TEXT}\n,,\n",
        TEXT + TEXT,
    ],
    ids=range(7),
)
def test_a_sheet_however_saved_keeps_its_cells_as_text(content):
    rows = {name: row.cells for name, row in read(content).rows.items()}

    assert rows == {"00123": {"order_id": "0042"}, "NA": {"order_id": "A-7", "note": "Zoë"}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("id,label\nS1,a\n", "No header has sample_id"),
        ("sample_id,Note,note\n", "Line 1: Two columns are named 'note'"),
        (TEXT + "NA,A-8,Zoë\n", "Line 4: The sample 'NA' is listed twice"),
        (TEXT + "S3,A-8,a,b\n", "Line 4: The row has more cells"),
        (TEXT + 'S3,A-8,"a\nS4,A-9,b\n', "Line 4: A quote is never closed"),
    ],
)
def test_the_message_names_the_cause(text, cause):
    with pytest.raises(InputError, match=f"'sheet.csv': {cause}"):
        read(text)


def test_columns_that_are_not_used_may_repeat_and_differ():
    sheet = read("sample_id,x,x,label\nS1,1,2,a\nS1,3,4,a\n", used=["label"])

    assert sheet.rows["S1"].cells == {"label": "a"}


@pytest.mark.parametrize("limits", [Limits(sheet_bytes=100), Limits(samples=1)])
def test_a_sheet_has_limits(limits):
    with pytest.raises(LimitError):
        read(TEXT * 5, limits=limits)


def test_a_tissue_has_one_spelling(tmp_path):
    text = "sample_id,label,tissue\nA,x\xa0y,Colon\nB,NA,colon.\n"
    (tmp_path / "samples.csv").write_text(text, "utf-8")

    rows = labels.read_sheet(tmp_path / "samples.csv", label_column="label").values()

    assert [(row.label, row.tissue) for row in rows] == [("x y", "Colon"), (None, "Colon")]
