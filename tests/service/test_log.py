"""Reading the log, retries, and feedback: on SQLite and on PostgreSQL."""

import csv
import io
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta, timezone

import httpx
import pytest

from tests.servers import eventually
from tests.service.samples import (
    BETAS,
    TUMOUR,
    acknowledged,
    bearer,
    load,
    logged,
    matrix,
    poll,
    post,
    predict,
)

pytestmark = pytest.mark.usefixtures("database")
RETRY = {"Idempotency-Key": "order-1"}


def test_filters_and_pages(start_app):
    http = start_app()
    first = predict(http, sample_id="A", accession="X")
    between = datetime.now(timezone(timedelta(hours=-8)))
    rest = http.post("/v1/profiles", content=matrix("A", "B")).json()["predictions"]
    [no_call] = http.post("/v1/sequences", content="ACGT" * 5).json()["predictions"]

    assert logged(http, limit=3) == [first, *rest, no_call]
    assert logged(http, limit=3, newest_first=True) == [no_call, *rest[::-1], first]
    assert logged(http, sample_id="A", model="malignancy") == [first, rest[0]]
    assert logged(http, accession="X") == [first]
    assert logged(http, status="no_call")[-1] == no_call
    assert logged(http, since=between.isoformat()) == [*rest, no_call]
    assert logged(http, since="9999-12-31T23:59:59-23:00") == []
    assert logged(http, since="99980104") == []
    assert logged(http, since=between.astimezone(UTC).isoformat().replace("+", " "))[0] == rest[0]
    assert http.get("/v1/predictions?sample=A").status_code == 422
    assert http.get("/v1/predictions/%00").status_code == 404


def test_csv_keeps_formulas_as_text_and_pages_by_link(start_app):
    http = start_app()
    names = ["=1+1", "@SUM(A1)", '<script>|^~\\&=1+1,"Жé']
    for name in names:
        predict(http, sample_id=name, order_id="-2+3", metadata='{"a": "é"}')

    rows, url = [], "/v1/predictions?limit=2"
    while url:
        response = http.get(url, headers={"Accept": "text/csv"})
        rows += csv.DictReader(io.StringIO(response.text))
        url = response.links.get("next", {}).get("url")

    assert [row["sample_id"] for row in rows] == ["'=1+1", "'@SUM(A1)", names[2]]
    assert {(row["order_id"], row["metadata"]) for row in rows} == {("'-2+3", '{"a": "é"}')}


def test_two_replicas_agree_on_retries_and_a_poller_misses_nothing(serve):
    servers = [serve("--workers", "2"), serve()]

    def retry(number):
        server = servers[number % 2]
        with httpx.Client(base_url=server.url, headers=server.http.headers, timeout=60) as http:
            return post(http, {"Idempotency-Key": f"k{number // 8}"}, sample_id="retried").text

    seen, cursor = [], None

    def has_polled_enough():
        nonlocal cursor
        new, cursor = poll(servers[0].http, cursor, limit=7)
        seen.extend(new)
        return len(seen) > 200

    with load(servers[0], 2) as first, load(servers[1], 2) as second:
        with ThreadPoolExecutor(8) as pool:
            bodies = list(pool.map(retry, range(40)))
        eventually(has_polled_enough)
    has_polled_enough()

    assert [len(set(bodies[n : n + 8])) for n in range(0, 40, 8)] == [1] * 5
    assert sum(p["sample_id"] == "retried" for p in seen) == 5
    others = [p["id"] for p in seen if p["sample_id"] != "retried"]
    assert sorted(others) == sorted(p["id"] for p in acknowledged(first + second))


def test_a_retry_must_be_the_same_request(start_app, command):
    http = start_app()
    first = post(http, RETRY, order_id="1")
    form = {"files": {"file": ("S.txt", TUMOUR)}, "headers": {"Idempotency-Key": '"form"'}}
    url = "/v1/profiles?order_id=1&model=malignancy"

    assert http.post(url, content=TUMOUR, headers=RETRY).content == first.content
    assert http.post(url, **form).content == http.post(url, **form).content
    for other in (
        post(http, RETRY, order_id="2"),
        post(http, RETRY, order_id="1", assume_tumour=True),
        http.post(url, json={"betas": BETAS}, headers=RETRY),
        http.post(url.replace("profiles", "sequences"), content=TUMOUR, headers=RETRY),
    ):
        assert (other.status_code, "Idempotency-Key" in other.text) == (422, True)
    assert len(logged(http)) == 2
    # Keys are each client's own.
    stranger = predict(http, RETRY | bearer(command("keys", "create", "other")), order_id="1")
    assert stranger["id"] != first.json()["predictions"][0]["id"]


def test_a_refused_request_does_not_use_up_its_key(start_app):
    http = start_app()

    assert http.post("/v1/profiles", content=b"", headers=RETRY).status_code == 422
    assert post(http, RETRY).status_code == 200


def test_feedback_is_appended_and_counted(start_app):
    http = start_app()
    right, corrected, _unconfirmed = (predict(http) for _ in range(3))
    few = dict.fromkeys(http.get("/v1/models/malignancy").json()["probes"][:1], 0.5)
    [no_call] = http.post("/v1/profiles?model=malignancy", json={"betas": few}).json()[
        "predictions"
    ]

    def confirm(prediction, diagnosis):
        url = f"/v1/predictions/{prediction['id']}/feedback"
        return http.post(url, json={"diagnosis": diagnosis}).json()["agrees"]

    assert confirm(right, "Tumor") is True
    assert (confirm(corrected, "tumour"), confirm(corrected, "normal")) == (True, False)
    assert confirm(no_call, "tumour") is None

    given = http.get(f"/v1/predictions/{corrected['id']}/feedback").json()["feedback"]
    assert [each["diagnosis"] for each in given] == ["tumour", "normal"]
    assert datetime.fromisoformat(given[0]["created_at"]).utcoffset() == timedelta(0)
    assert http.get(f"/v1/predictions/{corrected['id']}").json() == corrected
    [period] = http.get("/v1/models/malignancy/performance?by=day").json()["periods"]
    assert period == {
        "period": str(datetime.fromisoformat(right["created_at"]).astimezone(UTC).date()),
        "version": right["model"]["version"],
        "n_predictions": 4,
        "no_call_rate": 0.25,
        "mean_coverage": pytest.approx((3 + 1 / right["qc"]["probes_expected"]) / 4, abs=1e-4),
        "n_confirmed_calls": 2,
        "agreement": 0.5,
    }
