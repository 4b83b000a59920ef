"""The main road: post a file, get a call, and find it in the log."""

import gzip
import json
import sqlite3
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pytest
from blake3 import blake3

from tests.service.samples import BETAS, TUMOUR, matrix, post, predict, whole_array

GDC_FILE = Path(__file__).parents[3] / "shared/data/files/gdc_sesame_27k_breast_tumour.txt"
CURL = {"content-type": "application/x-www-form-urlencoded"}


@pytest.mark.parametrize("path", [None, GDC_FILE], ids=["synthetic", "real GDC file"])
def test_a_tumour_is_called_and_is_there_after_a_restart(database, serve, path):
    if path and not path.exists():
        pytest.skip("../shared/data is not here")
    server = serve()
    body = path.read_bytes() if path else TUMOUR

    first = server.http.post("/v1/profiles", content=body, headers=CURL).json()["predictions"][0]
    server.stop()
    server.start()

    assert (first["model"]["name"], first["label"]) == ("malignancy", "tumour")
    assert first["input_digest"] == f"blake3:{blake3(body).hexdigest()}"
    assert server.http.get(f"/v1/predictions/{first['id']}").json() == first
    assert datetime.now(UTC) - datetime.fromisoformat(first["created_at"]) < timedelta(minutes=5)


@pytest.mark.parametrize(
    "body",
    [
        {"content": gzip.compress(TUMOUR), "params": {"sample_id": "S1"}},
        {"content": iter([TUMOUR[:100], TUMOUR[100:]]), "params": {"sample_id": "S1"}},
        {"files": {"file": ("C:\\runs\\S1.txt", TUMOUR)}},
        {"files": {"file": ("x.txt", TUMOUR)}, "data": {"sample_id": "S1", "model": ""}},
        {"json": {"sample_id": "S1", "betas": dict(reversed(BETAS.items()))}},
        {"content": matrix("S1")},
    ],
    ids=["gzip", "chunked", "multipart", "form fields", "JSON in another order", "named column"],
)
def test_every_door_gives_the_same_scores(http, body):
    plain = http.post("/v1/profiles", content=TUMOUR).json()["predictions"]

    answers = http.post("/v1/profiles", **body).json()["predictions"]

    assert [a["scores"] for a in answers] == [a["scores"] for a in plain]
    assert {a["sample_id"] for a in answers} == {"S1"}
    assert [a["model"]["name"] for a in answers] == ["malignancy", "pan-cancer", "autoencoder"]


def test_a_whole_array_scores_as_its_few_probes_do(http):
    [answer] = http.post("/v1/profiles?model=malignancy", content=whole_array()).json()[
        "predictions"
    ]

    assert answer["scores"] == predict(http)["scores"]
    assert answer["qc"]["array_type"] == "450K"


def test_too_few_probes_is_a_no_call(http):
    probes = http.get("/v1/models/malignancy").json()["probes"][:10]

    response = http.post(
        "/v1/profiles?model=malignancy", json={"betas": dict.fromkeys(probes, 0.5)}
    )

    [answer] = response.json()["predictions"]
    assert (answer["reason"], answer["label"], answer["scores"]) == ("low_coverage", None, None)
    assert http.get(f"/v1/predictions/{answer['id']}/drivers").status_code == 404


def test_the_log_keeps_the_values_seen_and_the_bundle(http, module_home):
    answer = predict(http)
    probes = http.get("/v1/models/malignancy").json()["probes"]

    with sqlite3.connect(module_home / "oncoserve.db") as db:
        [(inputs, manifest)] = db.execute(
            "SELECT inputs, content FROM predictions JOIN bundle_files ON "
            "bundle_sha256 = model_sha256 WHERE id = ? AND name = 'manifest.json'",
            [answer["id"]],
        )

    np.testing.assert_allclose(np.frombuffer(inputs, "<f4"), [BETAS[p] for p in probes], rtol=1e-6)
    assert json.loads(manifest)["probes"] == probes


def test_drivers_come_from_the_stored_values(http):
    answer = predict(http, model="pan-cancer")

    drivers = http.get(f"/v1/predictions/{answer['id']}/drivers").json()

    assert drivers["top_class"] == answer["label"]
    assert drivers["probes"]
    assert all(probe["beta"] == BETAS[probe["probe_id"]] for probe in drivers["probes"])


@pytest.mark.parametrize(
    ("query", "status", "cause"),
    [
        ("model=nothing", 404, "malignancy"),
        ("sampleid=S1", 422, "sampleid"),
        ("sample_id=S1&sample_id=S2", 422, "twice"),
        ("order_id=%E9", 422, "UTF-8"),
        ("order_id=a%00b", 422, "order_id"),
        ("assume_tumour=perhaps", 422, "assume_tumour"),
        ("metadata=[1]", 422, "metadata"),
        ('metadata={"a":NaN}', 422, "metadata"),
        ('metadata={"a":"' + "x" * 9000 + '"}', 422, "8192"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_option_is_named(http, query, status, cause):
    response = http.post(f"/v1/profiles?{query}", content=TUMOUR)

    assert response.headers["content-type"] == "application/problem+json"
    assert (response.status_code, response.json()["status"]) == (status, status)
    assert cause in response.json()["detail"]


def test_a_bad_cell_is_named_with_its_line(http):
    lines = TUMOUR.split(b"\n")
    lines[40] = lines[40].split()[0] + b"\thigh"

    problem = http.post("/v1/profiles", content=b"\n".join(lines)).json()

    assert (problem["status"], problem["line"]) == (422, 41)
    assert "'high'" in problem["detail"]


@pytest.mark.parametrize("path", ["/v1/profiles", "/v1/sequences"])
@pytest.mark.parametrize("media_type", ["application/json", "text/plain"])
def test_the_examples_of_openapi_are_called(http, path, media_type):
    content = http.get("/openapi.json").json()["paths"][path]["post"]["requestBody"]["content"]
    example = content[media_type]["example"]

    response = http.post(path, content=example if isinstance(example, str) else json.dumps(example))

    assert response.json()["predictions"][0]["status"] == "called"


def test_predict_prints_the_http_body(http, command, tmp_path):
    (tmp_path / "S1.txt").write_bytes(TUMOUR)

    printed = json.loads(
        command("predict", tmp_path / "S1.txt", "--model=malignancy", "--format=json")
    )

    [local], [served] = printed["predictions"], post(http, sample_id="S1").json()["predictions"]
    assert local | {"id": served["id"], "created_at": served["created_at"]} == served
