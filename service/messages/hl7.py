"""A prediction as an HL7 v2.5.1 ORU^R01, in UTF-8."""

import re
from collections.abc import Iterator, Mapping
from datetime import UTC

import hl7

from schemas.kinds import AnyPrediction
from schemas.sequence import CdsRange
from service.messages.codes import Code
from service.messages.findings import RESEARCH_USE, Uncoded, Value, conclusion, findings, model_code
from service.messages.site import Site

_PRELIMINARY = "P"
_MAX_ST_LENGTH = 199
_DELIMITERS = hl7.Message()
# The library would also escape all that is not ASCII, and not as UTF-8; it is given only these.
# A field of two quotes would tell the receiver to delete the value.
_SPECIAL = re.compile(r'[|^~\\&\x00-\x1f\x7f]|^""$')
_AS_HEX = {chr(code): f"X{code:02X}" for code in (*range(0x20), 0x7F, ord('"'))}


def control_id(prediction: AnyPrediction) -> str:
    """MSH-10, of at most 20 characters. A resent message keeps it, so a receiver can tell."""
    return prediction.id.replace("-", "")[:20]


def render_hl7(prediction: AnyPrediction, site: Site) -> bytes:
    return str(hl7.Message(sequence=list(_segments(prediction, site)))).encode()


def _segments(prediction: AnyPrediction, site: Site) -> Iterator[hl7.Segment]:
    time = prediction.created_at.astimezone(UTC).strftime("%Y%m%d%H%M%S%z")
    header = {
        1: "|",
        2: "^~\\&",
        3: site.sending_application,
        4: site.sending_facility,
        5: site.receiving_application,
        6: site.receiving_facility,
        7: time,
        9: "ORU^R01^ORU_R01",
        10: control_id(prediction),
        11: site.hl7_processing_id,
        12: "2.5.1",
        18: "UNICODE UTF-8",
    }
    yield _segment("MSH", header)
    if patient := _identifier(site.patient_id(prediction)):
        yield _segment("PID", {1: "1", 3: patient, 5: "^^^^^^U"})  # The name is unspecified.
    numbers = {
        2: _identifier(prediction.order_id),
        3: _identifier(prediction.accession) or prediction.id,
    }
    yield _segment("ORC", {1: "RE", **numbers})
    test = _coded(model_code(prediction), site)
    yield _segment(
        "OBR", {1: "1", **numbers, 4: test, 7: time, 22: time, 24: "LAB", 25: _PRELIMINARY}
    )
    for number, note in enumerate((conclusion(prediction), RESEARCH_USE), 1):
        yield _segment("NTE", {1: str(number), 2: "L", 3: _escaped(note)})
    for number, (sub_id, name, value) in enumerate(_observations(prediction), 1):
        kind, text = _typed(value, site)
        # OBX-1 has four digits, and is optional.
        fields = {1: str(number) if number < 10_000 else "", 2: kind, 3: _coded(name, site)}
        yield _segment("OBX", {**fields, 4: sub_id, 5: text, 11: _PRELIMINARY, 19: time})
    specimen = f"{_identifier(prediction.specimen_id)}^{_identifier(prediction.sample_id)}"
    kind = _coded(Code("unknown-specimen", "Specimen of unknown type"), site)
    yield _segment("SPM", {1: "1", 2: specimen.rstrip("^"), 4: kind})


def _observations(prediction: AnyPrediction) -> Iterator[tuple[str, Code, Value]]:
    """OBX-4 groups a finding's parts. A code that repeats within one is numbered: 1, 1.2, 1.3."""
    for group, finding in enumerate(findings(prediction), 1):
        seen: dict[Code, int] = {}
        for name, value in [(finding.name, finding.value), *finding.parts]:
            seen[name] = count = seen.get(name, 0) + 1
            yield f"{group}.{count}" if count > 1 else str(group), name, value


def _segment(name: str, fields: Mapping[int, str]) -> hl7.Segment:
    return hl7.Segment(sequence=[name, *(fields.get(n, "") for n in range(1, max(fields) + 1))])


def _typed(value: Value, site: Site) -> tuple[str, str]:
    """Only the value types of v2.5.1's table 0125, which lacks CWE and NR."""
    match value:
        case Code():
            return "CE", _coded(value, site)
        case Uncoded():
            return "CE", f"^{_escaped(value.text)}"
        case CdsRange():
            return "SN", f"^{value.start}^-^{value.end}"
        case str():
            return "TX", _escaped(value)
        case float():
            return "NM", f"{value:.6f}"
    return "NM", str(value)


def _coded(code: Code, site: Site) -> str:
    system = code.system.hl7 if code.system else site.hl7_code_system
    return "^".join(map(_escaped, (site.code_for(code), code.display, system)))


def _identifier(text: str | None) -> str:
    """A shortened id could name another sample, so one that can't fit is left to its OBX."""
    escaped = _escaped(text or "")
    return escaped if len(escaped) <= _MAX_ST_LENGTH else ""


def _escaped(text: str) -> str:
    return _SPECIAL.sub(lambda found: _DELIMITERS.escape(found[0], _AS_HEX), text)
