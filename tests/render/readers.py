"""Reads each rendering back, with libraries that had no part in writing it."""

import io
import json
import re
from html.parser import HTMLParser
from tempfile import NamedTemporaryFile

import pypdf
from fhir.resources.R4B.bundle import Bundle
from hl7apy.consts import VALIDATION_LEVEL
from hl7apy.parser import parse_message

_ESCAPES = {"F": "|", "S": "^", "R": "~", "E": "\\", "T": "&"}


def validate_hl7(content):
    """Fails on a warning too, which is how hl7apy reports a code that its table lacks."""
    message = parse_message(content.decode(), validation_level=VALIDATION_LEVEL.STRICT)
    assert (message.name, message.version) == ("ORU_R01", "2.5.1")
    with NamedTemporaryFile("r") as report:
        assert message.validate(report_file=report.name)
        assert not (warnings := report.read()), warnings


def segments(content, name):
    """Each as a list of fields, by their numbers, and each field as its components."""
    assert content.endswith(b"\r")
    rows = [line.split("|") for line in content.decode().split("\r") if line.startswith(name)]
    if name == "MSH":
        return [[[field] for field in ["MSH", "|", *row[1:]]] for row in rows]
    return [[[_unescaped(part) for part in field.split("^")] for field in row] for row in rows]


def _unescaped(text):
    assert not re.search("[~&]", text)
    return re.sub(
        r"\\([FSRET]|X[0-9A-F]{2})\\", lambda m: _ESCAPES.get(m[1]) or chr(int(m[1][1:], 16)), text
    )


def observed(content, code):
    return [obx[5] for obx in segments(content, "OBX") if obx[3][0] == code]


def resources(content, kind):
    """R4B leaves these resources as they were in R4. The models refuse any unknown element."""
    Bundle.model_validate_json(content)
    entries = json.loads(content)["entry"]
    return [entry["resource"] for entry in entries if entry["resource"]["resourceType"] == kind]


def code_of(concept):
    [coding] = concept["coding"]
    return coding["code"]


def components(observation, code):
    return [
        next(value for key, value in part.items() if key.startswith("value"))
        for part in observation.get("component", [])
        if code_of(part["code"]) == code
    ]


class Html(HTMLParser):
    def __init__(self, content):
        super().__init__()
        self.elements, self.pieces = [], []
        self.feed(content.decode())

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        if self.lasttag != "style":
            self.pieces.append(data)

    def all(self, tag):
        return [attributes for name, attributes in self.elements if name == tag]

    @property
    def text(self):
        return " ".join(" ".join(self.pieces).split())


def pdf_page(content):
    [page] = pypdf.PdfReader(io.BytesIO(content), strict=True).pages
    return page


def pdf_text(content):
    return " ".join(pdf_page(content).extract_text().split())
