import json
import re
from collections import Counter

import pydantic
import pytest

from service.messages.fhir import render_fhir
from service.messages.site import Site
from tests.render.cases import AWKWARD_IDS, NAMES, NO_CALLS, ORDER, case, changed
from tests.render.readers import code_of, components, resources

GUIDE = "http://hl7.org/fhir/uv/genomics-reporting"
LOINC, HGVS = "http://loinc.org", "http://varnomen.hgvs.org"
LABORATORY = ("http://terminology.hl7.org/CodeSystem/observation-category", "laboratory")
GENETICS = ("http://terminology.hl7.org/CodeSystem/v2-0074", "GE")
BIOMARKER = (f"{GUIDE}/CodeSystem/tbd-codes-cs", "biomarker-category")

# From the guide's CGGeneral.fsh and CGFindings.fsh: each profile's code and category slices.
PROFILES = {
    "genomic-report": ((LOINC, "51969-4"), [GENETICS]),
    "variant": ((LOINC, "69548-6"), [LABORATORY, GENETICS]),
    "molecular-biomarker": (None, [LABORATORY, BIOMARKER]),
}
# The variant's component slices, each 0..1 and a CodeableConcept, with the system that it binds.
VARIANT_SLICES = {
    "48004-6": HGVS,
    "48005-3": HGVS,
    "48019-4": "http://www.sequenceontology.org",
    "48002-0": LOINC,
    "53034-5": LOINC,
    "51958-7": "http://www.ncbi.nlm.nih.gov/refseq",
    "48018-6": "http://www.genenames.org",
}
ASSESSMENTS = {(LOINC, code) for code in ("LA9633-4", "LA9634-2", "LA18198-4", "LA11884-6")}


def bundle(name, site=None, **fields):
    return render_fhir(changed(case(name), **fields).prediction, site or Site())


def coding(concept):
    [only] = concept["coding"]
    return only["system"], only["code"]


def check_profile(resource):
    [url] = resource["meta"]["profile"]
    profile = url.removeprefix(f"{GUIDE}/StructureDefinition/")
    code, categories = PROFILES[profile]
    assert code in (None, coding(resource["code"]))
    counts = Counter(map(coding, resource["category"]))
    assert [counts[category] for category in categories] == [1] * len(categories)
    if profile == "variant":
        assert coding(resource["valueCodeableConcept"]) in ASSESSMENTS
        for slice_code, system in VARIANT_SLICES.items():
            assert [coding(v)[0] for v in components(resource, slice_code)] in ([], [system])


def leaves(node):
    children = list(node.values()) if isinstance(node, dict) else node
    if not isinstance(children, list) or not children:
        return [node]
    return [leaf for child in children for leaf in leaves(child)]


@pytest.mark.parametrize("name", NAMES)
def test_is_valid_preliminary_and_echoes_the_order(name):
    content = bundle(name)
    [report], [specimen] = resources(content, "DiagnosticReport"), resources(content, "Specimen")
    result, *assessments = observations = resources(content, "Observation")
    is_sequence = case(name).bundle.manifest.kind == "sequence"
    for resource in [report, *(assessments if is_sequence else observations)]:
        check_profile(resource)
    assert {resource["status"] for resource in [report, *observations]} == {"preliminary"}
    assert not [leaf for leaf in leaves(json.loads(content)) if leaf in (None, "", [], {})]

    urls = [entry["fullUrl"] for entry in json.loads(content)["entry"]]
    assert len(set(urls)) == len(urls)
    assert set(re.findall(r'"reference": "([^"]*)"', content.decode())) == set(urls[1:])
    assert len(report["result"]) == len(observations)

    assert report["basedOn"][0]["identifier"]["value"] == "ORD-7"
    assert specimen["accessionIdentifier"]["value"] == "S27-0042"
    assert [i["value"] for i in specimen["identifier"]] == ["BLOCK-A1", "S1"]
    assert json.loads(components(result, "metadata")[0]) == ORDER["metadata"]
    assert case(name).prediction.message in report["conclusion"]
    assert not re.search(b"(?i)somatic|LA6684-0", content)
    assert content == bundle(name)


def test_a_sample_with_no_ids_is_valid():
    content = bundle("unknown_gene", sample_id=None, **dict.fromkeys(ORDER))
    assert set(resources(content, "Specimen")[0]) == {"resourceType", "id"}


def test_the_validator_refuses_a_broken_bundle():
    for good, bad in [(b'"conclusion"', b'"summary"'), (b'"status": "preliminary", ', b"")]:
        with pytest.raises(pydantic.ValidationError):
            resources(bundle("call").replace(good, bad), "Observation")


def test_a_call_carries_its_score_and_caveats():
    prediction = case("assumed").prediction
    [result] = resources(bundle("assumed"), "Observation")
    assert coding(result["valueCodeableConcept"]) == ("urn:oncoserve:codes", prediction.label)
    assert components(result, "score") == [{"value": prediction.scores[prediction.label]}]
    assert code_of(components(result, "assumes-tumour")[0]) == "Y"
    [result] = resources(bundle("conflict"), "Observation")
    assert code_of(components(result, "disagrees-with")[0]) == "autoencoder"


@pytest.mark.parametrize("name", NO_CALLS)
def test_a_no_call_is_never_a_negative(name):
    content = bundle(name)
    observations = resources(content, "Observation")
    values = [o["valueCodeableConcept"] for o in observations]
    values += resources(content, "DiagnosticReport")[0]["conclusionCode"]
    assert set(map(coding, values)) == {(LOINC, "LA18198-4")}
    assert code_of(components(observations[0], "no-call-reason")[0]) == name


def test_variants_and_the_range_that_was_read():
    result, first, second = resources(bundle("variants"), "Observation")
    assert components(result, "51959-5") == [{"low": {"value": 1}, "high": {"value": 1000}}]
    changes = [code_of(components(variant, "48004-6")[0]) for variant in (first, second)]
    assert changes == ["NM_000546.6:c.524G>A", "NM_000546.6:c.742C>T"]
    assert code_of(first["valueCodeableConcept"]) == "LA9633-4"
    _, absent = resources(bundle("normal"), "Observation")
    assert code_of(absent["valueCodeableConcept"]) == "LA9634-2"
    assert components(absent, "51959-5")[0]["high"] == {"value": 567}


def test_a_gene_of_the_operators_is_named_and_not_coded():
    _, variant = resources(bundle("variant", gene="MYGENE", transcript=None), "Observation")
    assert components(variant, "48018-6") == [{"text": "MYGENE"}]
    assert code_of(components(variant, "48004-6")[0]) == "c.34G>T"


@pytest.mark.parametrize("text", AWKWARD_IDS)
def test_an_id_stays_text(text):
    [specimen] = resources(bundle("call", sample_id=text, accession=text), "Specimen")
    assert specimen["identifier"][1]["value"] == specimen["accessionIdentifier"]["value"] == text


def test_site_settings():
    site = Site(
        fhir_code_system="https://lab.example/codes",
        fhir_identifier_prefix="https://lab.example/ids/",
        site_codes='{"malignancy": "METH1"}',
        patient_id_key="mrn",
    )
    [result] = resources(bundle("call", site, metadata={"mrn": "P9"}), "Observation")
    assert coding(result["code"]) == ("https://lab.example/codes", "METH1")
    patient = {"system": "https://lab.example/ids/patient-id", "value": "P9"}
    assert result["subject"] == {"type": "Patient", "identifier": patient}
