import subprocess
import sys
from email.message import Message
from urllib.parse import unquote

import pytest

from oncoserve.registry import EXAMPLE_PROFILE
from service.access.keys import create_key
from service.log.database import writing
from tests.render.cases import AWKWARD_IDS
from tests.render.readers import Html, pdf_text, resources, segments, validate_hl7
from tests.sequences.builders import KRAS

MEDIA_TYPES = {
    "report.html": "text/html; charset=utf-8",
    "report.pdf": "application/pdf",
    "fhir": "application/fhir+json",
    "hl7": "x-application/hl7-v2+er7; charset=utf-8",
}


def post(http, path="/v1/sequences", content=KRAS, **params):
    response = http.post(path, content=content, params=params)
    assert response.status_code == 200, response.text
    return f"/v1/predictions/{response.json()['predictions'][0]['id']}"


def download_names(response):
    plain, _, encoded = response.headers["content-disposition"].partition("; filename*=UTF-8''")
    header = Message()
    header["content-disposition"] = plain
    return header.get_filename(), unquote(encoded, errors="strict")


@pytest.mark.parametrize("text", [*AWKWARD_IDS[:3], "Ж" * 100])
def test_an_id_stays_text_in_every_rendering_and_download_name(http, text):
    url = post(http, "/v1/profiles", EXAMPLE_PROFILE.read_bytes(), sample_id=text, order_id="O-1")
    got = {name: http.get(f"{url}/{name}") for name in MEDIA_TYPES}
    assert {name: each.headers["content-type"] for name, each in got.items()} == MEDIA_TYPES
    assert text in Html(got["report.html"].content).pieces
    assert text in pdf_text(got["report.pdf"].content)
    assert resources(got["fhir"].content, "Specimen")[0]["identifier"][0]["value"] == text
    validate_hl7(got["hl7"].content)
    assert segments(got["hl7"].content, "SPM")[0][2] == ["", text]
    for response in got.values():
        plain, name = download_names(response)
        assert plain.translate(dict.fromkeys(b"._-")).isalnum()
        assert text in name


@pytest.mark.parametrize(
    "text", ["../../x", "..\\..\\x", 'a"; filename="b', "a\u202efdp", "王" * 256]
)
def test_a_download_name_is_one_safe_file_name(http, text):
    for name in download_names(http.get(f"{post(http, sample_id=text)}/fhir")):
        assert name.startswith("oncoserve_") and name.endswith(".fhir.json")
        assert "/" not in name and ".." not in name
        assert name.isprintable() and len(name.encode()) <= 255


def test_the_report_shows_the_drivers_of_the_stored_sample(http):
    url = post(http, "/v1/profiles", EXAMPLE_PROFILE.read_bytes())
    probes = [probe["probe_id"] for probe in http.get(f"{url}/drivers").json()["probes"]]
    pieces = Html(http.get(f"{url}/report.html").content).pieces
    assert probes and [piece for piece in pieces if piece.startswith("cg")] == probes


@pytest.mark.parametrize("name", MEDIA_TYPES)
def test_a_rendering_is_only_for_the_client_that_made_it(http, name):
    url = f"{post(http)}/{name}"
    with writing(http.app.state.runtime.engine) as connection:
        other = create_key(connection, "another lab", ["read"])
    assert http.get(url).status_code == 200
    assert http.get(url, headers={"Authorization": f"Bearer {other}"}).status_code == 404
    assert http.get(url, headers={"Authorization": ""}).status_code == 401


def test_the_service_starts_without_the_renderers_libraries():
    script = "import sys, service.app; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "service.routes.renderings" in loaded
    assert not {"reportlab", "fhirclient", "service.report.html"} & set(loaded)
