import json

import pytest
from hl7apy.exceptions import ValidationError
from hypothesis import given, settings
from hypothesis import strategies as st

from oncoserve.errors import InputError
from service.messages.hl7 import control_id, render_hl7
from service.messages.site import Site
from tests.render.cases import AWKWARD_IDS, NAMES, NO_CALLS, ORDER, case, changed
from tests.render.readers import observed, segments, validate_hl7


def message(name, site=None, **fields):
    return render_hl7(changed(case(name), **fields).prediction, site or Site())


@pytest.mark.parametrize("name", NAMES)
def test_is_valid_preliminary_and_echoes_the_order(name):
    content, prediction = message(name), case(name).prediction
    validate_hl7(content)
    [msh], [obr], [spm] = (segments(content, kind) for kind in ("MSH", "OBR", "SPM"))
    assert (msh[10], msh[18]) == ([control_id(prediction)], ["UNICODE UTF-8"])
    assert len(msh[10][0]) <= 20
    assert (obr[2], obr[3], obr[25]) == (["ORD-7"], ["S27-0042"], ["P"])
    assert spm[2] == ["BLOCK-A1", "S1"]
    assert json.loads(observed(content, "metadata")[0][0]) == ORDER["metadata"]
    assert segments(content, "NTE")[0][3][0].endswith(prediction.message)
    results = segments(content, "OBX")
    assert {obx[11][0] for obx in results} == {"P"}
    # A LIMS keys a result by its code and sub-id, and would keep only the last of two.
    assert len({(obx[3][0], obx[4][0]) for obx in results}) == len(results)
    assert content == message(name)


def test_the_validator_refuses_a_broken_message():
    content = message("call")
    with pytest.raises(AssertionError, match="OBR_25"):
        validate_hl7(content.replace(b"|LAB|P", b"|LAB|?"))
    with pytest.raises(ValidationError, match="ORC_1"):
        validate_hl7(content.replace(b"ORC|RE", b"ORC|"))


def test_a_call_carries_its_score_and_caveats():
    content, prediction = message("assumed"), case("assumed").prediction
    assert observed(content, "pan-cancer") == [[prediction.label, prediction.label, "L"]]
    assert float(observed(content, "score")[0][0]) == prediction.scores[prediction.label]
    assert observed(content, "assumes-tumour")[0][0] == "Y"
    assert observed(message("call"), "assumes-tumour")[0][0] == "N"
    assert observed(message("conflict"), "disagrees-with")[0][0] == "autoencoder"
    assert {c[0] for c in observed(message("low_confidence"), "candidate")} == {"normal", "tumour"}
    assert observed(message("disputed"), "network-agrees")[0][0] == "N"
    assert observed(message("disputed"), "network-label") == [["TP53 Deletion"]]


@pytest.mark.parametrize("name", NO_CALLS)
def test_a_no_call_is_never_a_negative(name):
    content = message(name)
    assert segments(content, "OBX")[0][5] == ["LA18198-4", "No call", "LN"]
    assert observed(content, "no-call-reason")[0][0] == name
    assert {value[0] for value in observed(content, "69548-6")} <= {"LA18198-4"}
    assert not observed(content, "score")
    assert segments(content, "NTE")[0][3][0].startswith("No call")


def test_variants_are_grouped_and_their_origin_is_unknown():
    content = message("variants")
    groups = {}
    for obx in segments(content, "OBX"):
        groups.setdefault(obx[4][0], {})[obx[3][0]] = obx[5][0]
    assert groups["2"] == {
        "69548-6": "LA9633-4",
        "48018-6": "HGNC:11998",
        "51958-7": "NM_000546.6",
        "48004-6": "NM_000546.6:c.524G>A",
        "48005-3": "p.(Arg175His)",
        "48019-4": "SO:1000002",
        "consequence": "SO:0001583",
        "48002-0": "LA18197-6",
        "53034-5": "LA6706-1",
    }
    assert groups["3"]["48004-6"] == "NM_000546.6:c.742C>T"
    assert "53034-5" not in groups["3"]
    assert observed(content, "51959-5") == [["", "1", "-", "1000"]]


def test_only_a_whole_matching_cds_is_absent():
    assert observed(message("normal"), "69548-6") == [["LA9634-2", "Absent", "LN"]]
    ranges = {(r[1], r[3]) for r in observed(message("partial_sequence"), "51959-5")}
    assert ranges == {("1", "150"), ("181", "400")}


def test_the_models_of_one_order_are_different_tests():
    tests = [segments(message(name), "OBR")[0][4][0] for name in ("call", "assumed")]
    assert tests == ["malignancy", "pan-cancer"]


@pytest.mark.parametrize("text", AWKWARD_IDS)
def test_an_id_stays_text(text):
    content = message("call", sample_id=text, order_id=text)
    validate_hl7(content)
    assert segments(content, "SPM")[0][2] == ["BLOCK-A1", text]
    assert segments(content, "OBR")[0][2] == [text]
    assert b'|""|' not in content  # HL7's "delete this value".


def test_an_id_too_long_for_its_field_is_not_cut():
    content = message("call", sample_id="x" * 256)
    assert segments(content, "SPM")[0][2] == ["BLOCK-A1"]
    assert observed(content, "sample-id") == [["x" * 256]]


@settings(max_examples=50)
@given(
    st.text(st.sampled_from('|^~\\&FEX0"\r\n\x0b\x1c') | st.characters(codec="utf-8"), min_size=1)
)
def test_no_text_can_break_a_segment_or_a_frame(text):
    content = message("call", message=text)
    assert segments(content, "NTE")[0][3] == [text]
    assert content.count(b"\r") == message("call").count(b"\r")
    assert not set(content) & {0x0A, 0x0B, 0x1C}


def test_site_settings(monkeypatch):
    codes = {"malignancy": "METH1", "score": "M-SC", "48018-6": "not ours to rename"}
    for name, value in {
        "RECEIVING_APPLICATION": "LIMS",
        "SENDING_FACILITY": "PATH",
        "HL7_PROCESSING_ID": "T",
        "HL7_CODE_SYSTEM": "99IHE",
        "SITE_CODES": json.dumps(codes),
        "PATIENT_ID_KEY": "mrn",
    }.items():
        monkeypatch.setenv(f"ONCOSERVE_{name}", value)
    site = Site.from_environment()
    content = message("call", site, metadata={"mrn": 12345})
    validate_hl7(content)
    [msh] = segments(content, "MSH")
    assert (msh[4], msh[5], msh[11]) == (["PATH"], ["LIMS"], ["T"])
    assert segments(content, "OBR")[0][4][::2] == ["METH1", "99IHE"]
    assert observed(content, "M-SC")
    assert observed(message("variant", site), "48018-6")
    assert segments(content, "PID")[0][3] == ["12345"]
    assert not segments(message("call", site), "PID")
    assert not segments(message("call", metadata={"mrn": 12345}), "PID")


@pytest.mark.parametrize(
    ("name", "value"),
    [("SENDING_FACILITY", "a|b"), ("SITE_CODES", "score=S"), ("FHIR_CODE_SYSTEM", "our codes")],
)
def test_a_bad_setting_is_named(monkeypatch, name, value):
    monkeypatch.setenv(f"ONCOSERVE_{name}", value)
    with pytest.raises(InputError, match=f"ONCOSERVE_{name}"):
        Site.from_environment()
