"""`POST /v1/sequences` and `oncoserve predict` on a fresh install."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from oncoserve.registry import STARTERS
from tests.sequences.builders import KRAS, TP53, genbank, mutate

EXAMPLE = Path(__file__).parents[2] / "examples" / "kras_g12c.fasta"
PROFILE = STARTERS / "synthetic_tumour.txt"
G12C = mutate(KRAS, "c.34G>T")
# The start of EGFR's exon 19, whose reference does not ship.
EGFR_EXON_19 = "GGACTCTGGATCCCAGAAGGTGAGAAAGTTAAAATTCCCGTCGCTATCAAGGAATTAAGAGAAGCAACATCTCCGAAAGCC"


def post(http, **request):
    return http.post("/v1/sequences", **request).raise_for_status().json()["predictions"]


@pytest.mark.parametrize(
    "body",
    [
        {"content": EXAMPLE.read_bytes(), "params": {"sample_id": "S1"}},
        {
            "content": f">S1\n{G12C}",
            "headers": {"content-type": "application/x-www-form-urlencoded"},
        },
        {"files": {"file": ("S1.gb", genbank("KRAS", "NM_004985.5", G12C))}},
        {"json": {"sample_id": "S1", "sequence": G12C}},
    ],
    ids=["example", "curl's default type", "multipart", "JSON"],
)
def test_kras_g12c_is_called_and_logged(http, body):
    [prediction] = post(http, **body)

    assert (prediction["sample_id"], prediction["label"]) == ("S1", "KRAS Substitution")
    assert prediction["variants"][0]["hgvs_p"] == "p.(Gly12Cys)"
    assert prediction["network"]["label"] == "KRAS Substitution"
    assert http.get(f"/v1/predictions/{prediction['id']}").json() == prediction


def test_missing_reference_names_the_command_and_is_logged(http):
    [prediction] = post(http, content=f">S2\n{EGFR_EXON_19}")

    assert (prediction["reason"], prediction["gene"]) == ("reference_missing", "EGFR")
    assert "oncoserve genes fetch" in prediction["message"]
    query = {"sample_id": "S2", "model": "lung-genes", "status": "no_call"}
    assert http.get("/v1/predictions", params=query).json()["predictions"] == [prediction]


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ({"content": "MTEYKLVVVGAGGVGKSALTIQLIQ"}, 422, "protein"),
        ({"content": "A" * 1_000_001}, 413, "1,000,000"),
        ({"content": KRAS, "params": {"sampleid": "S1"}}, 422, "sampleid"),
        ({"content": KRAS, "params": {"model": "malignancy"}}, 404, "lung-genes"),
        (
            {"files": [("file", ("a.fa", f">S1\n{KRAS}")), ("file", ("b.fa", f">S1\n{G12C}"))]},
            422,
            "Two samples",
        ),
    ],
)
def test_refusal_names_its_cause(http, body, status, cause):
    response = http.post("/v1/sequences", **body)

    assert (response.status_code, response.headers["content-type"]) == (
        status,
        "application/problem+json",
    )
    assert cause in response.json()["detail"]


def test_openapi_example_is_called(http):
    content = http.get("/openapi.json").json()["paths"]["/v1/sequences"]["post"]["requestBody"][
        "content"
    ]

    [prediction] = post(http, json=content["application/json"]["example"])

    assert prediction["label"] == "KRAS Substitution"


def test_predict_takes_both_kinds_of_file_in_order(command, tmp_path):
    (tmp_path / "P7.txt").write_text(TP53)

    output = command("predict", EXAMPLE, PROFILE, tmp_path / "P7.txt", "--format", "json")

    first, *profiles, last = json.loads(output)["predictions"]
    assert (first["label"], last["label"], last["sample_id"]) == (
        "KRAS Substitution",
        "Normal",
        "P7",
    )
    assert profiles[0]["model"]["name"] == "malignancy"


def test_predict_on_a_profile_imports_no_sequence_library(home):
    script = (
        "import sys; from service.cli import main; "
        "sys.exit(main(['predict', sys.argv[1]]) or bool({'Bio', 'skimage'} & set(sys.modules)))"
    )

    assert subprocess.run([sys.executable, "-c", script, PROFILE], check=False).returncode == 0
