"""What an earlier release stored opens whole."""

import json
import os
import tarfile
from pathlib import Path

import pytest

from tests.service.samples import bearer, logged


@pytest.fixture(params=sorted(Path(__file__).parent.glob("*.tar.xz")), ids=lambda path: path.name)
def release(request, tmp_path):
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path / "release", filter="data")
    return tmp_path / "release"


def test_its_database_opens(release, database, request, start_app):
    known = json.loads((release / f"{database}.json").read_text())
    if database == "postgresql":
        dump = (release / "postgresql.dump").read_bytes()
        url = os.environ["ONCOSERVE_DATABASE_URL"]
        request.getfixturevalue("postgresql").run("pg_restore", "--dbname", url, input=dump)
    http = start_app(ONCOSERVE_HOME=release / database)
    http.headers.update(bearer(known["key"]))
    first = known["predictions"][0]

    assert logged(http) == known["predictions"]
    for prediction in known["predictions"]:
        for rendering in ("report.html", "report.pdf", "hl7", "fhir"):
            http.get(f"/v1/predictions/{prediction['id']}/{rendering}").raise_for_status()
    assert http.get(f"/v1/predictions/{first['id']}/feedback").json()["feedback"][0]["agrees"]
    assert len(http.get("/v1/deliveries").json()["deliveries"]) == 3
    assert http.post(**known["request"]).json()["predictions"] == [first]
    [again] = http.post(**known["request"] | {"headers": {}}).json()["predictions"]
    assert (again["model"], again["label"]) == (first["model"], "tumour")


def test_its_bundle_scores_as_it_did(release, command, start_app):
    known = json.loads((release / "sqlite.json").read_text())

    command("models", "add", release / "synthetic")

    [answer] = start_app().post(**known["request"]).json()["predictions"]
    assert answer["scores"] == pytest.approx(known["predictions"][0]["scores"], abs=1e-5)
    assert answer["label"] == "tumour"
