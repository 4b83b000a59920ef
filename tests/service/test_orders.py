"""An order travels with its sample."""

import json

import pytest

from tests.sequences.builders import KRAS
from tests.service.samples import BETAS, TUMOUR, logged, matrix, predict

ORDER = {
    "accession": "00123",
    "order_id": "Ö-1 & 2",
    "specimen_id": "1E5",
    "metadata": {"ward": "7Б", "age": 61, "dose": 0.5, "flags": [True, None]},
}
AS_TEXT = ORDER | {"metadata": json.dumps(ORDER["metadata"])}


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("profiles", {"content": TUMOUR, "params": AS_TEXT}),
        ("profiles", {"files": {"file": ("S1.txt", TUMOUR)}, "data": AS_TEXT}),
        ("profiles", {"json": {"betas": BETAS, **ORDER}}),
        ("profiles", {"json": {"betas": BETAS, **ORDER}, "params": AS_TEXT}),
        ("sequences", {"content": KRAS, "params": AS_TEXT}),
        ("sequences", {"json": {"sequence": KRAS, **ORDER}}),
    ],
)
def test_the_order_is_echoed_and_stored(http, path, body):
    answers = http.post(f"/v1/{path}", **body).raise_for_status().json()["predictions"]

    for answer in answers:
        assert {name: answer[name] for name in ORDER} == ORDER
        assert answer in logged(http, order_id=ORDER["order_id"])
    assert predict(http)["order_id"] is None


def with_sheet(http, sheet, **options):
    files = {"file": ("run.tsv", matrix("007", "B")), "sheet": ("orders.csv", sheet)}
    return http.post("/v1/profiles", params={"model": "malignancy", **options}, files=files)


def test_a_matrix_takes_its_orders_by_sample_id(http):
    sheet = (
        '\ufeffOrder ID;Sample ID;Ward;metadata\r\n2;B;;"{""n"": 1}"\r\n3;C;;\r\n1;007;East;\r\n'
    )

    first, second = with_sheet(http, sheet).json()["predictions"]

    assert (first["sample_id"], first["order_id"], first["metadata"]) == (
        "007",
        "1",
        {"Ward": "East"},
    )
    assert (second["sample_id"], second["order_id"], second["metadata"]) == ("B", "2", {"n": 1})


@pytest.mark.parametrize(
    ("sheet", "options", "cause"),
    [
        ("sample_id,order_id\n7,1\nB,2\n", {}, "no row for the sample '007'"),
        ("sample_id,order_id\n007,1\nB,2\nB,3\n", {}, "twice"),
        ("sample_id,order_id\n007,1\nB,\xe9\n".encode("latin-1"), {}, "UTF-8"),
        ("sample_id,metadata\n007,{oops\nB,\n", {}, "not JSON"),
        ("sample_id,order_id\n007,1\nB,2\n", {"specimen_id": "X"}, "for one sample"),
    ],
)
def test_samples_are_never_given_a_doubtful_order(http, sheet, options, cause):
    before = logged(http)

    response = with_sheet(http, sheet, **options)

    assert response.status_code == 422
    assert cause in response.json()["detail"]
    assert logged(http) == before


def test_body_and_query_must_agree(http):
    response = http.post("/v1/profiles?order_id=1", json={"betas": BETAS, "order_id": "2"})

    assert (response.status_code, "order_id" in response.text) == (422, True)
