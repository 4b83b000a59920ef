"""A prediction as a FHIR R4 bundle, after the Genomics Reporting guide."""

import json
from typing import Any, TypeAlias
from uuid import NAMESPACE_URL, uuid5

from fhirclient.models.bundle import Bundle

from schemas.kinds import AnyPrediction
from schemas.methylation import MethylationPrediction
from schemas.sequence import CdsRange
from service.messages import codes
from service.messages.codes import Code
from service.messages.findings import RESEARCH_USE, Finding, Uncoded, Value, conclusion, findings
from service.messages.site import Site

_Json: TypeAlias = dict[str, Any]

_GUIDE = "http://hl7.org/fhir/uv/genomics-reporting"
_TERMS = "http://terminology.hl7.org/CodeSystem"
_LABORATORY = {"coding": [{"system": f"{_TERMS}/observation-category", "code": "laboratory"}]}
_GENETICS = {"coding": [{"system": f"{_TERMS}/v2-0074", "code": "GE"}]}
_BIOMARKER = {
    "coding": [{"system": f"{_GUIDE}/CodeSystem/tbd-codes-cs", "code": "biomarker-category"}]
}


def render_fhir(prediction: AnyPrediction, site: Site) -> bytes:
    # The library refuses an element that R4 lacks or requires, and leaves out those that are None.
    bundle = Bundle(_Writer(prediction, site).bundle(), strict=True)
    return json.dumps(bundle.as_json(), ensure_ascii=False).encode()


class _Writer:
    def __init__(self, prediction: AnyPrediction, site: Site) -> None:
        self._prediction = prediction
        self._site = site
        self._time = prediction.created_at.isoformat(timespec="seconds")

    def bundle(self) -> _Json:
        found = findings(self._prediction)
        observations = {f"finding-{n}": self._observation(each) for n, each in enumerate(found)}
        resources = {
            "report": self._report(found[0], list(observations)),
            **observations,
            "specimen": self._specimen(),
            "device": self._device(),
        }
        return {
            "resourceType": "Bundle",
            "id": self._prediction.id,
            "type": "collection",
            "timestamp": self._time,
            "entry": [
                {"fullUrl": self._url(part), "resource": {"id": self._id(part), **resource}}
                for part, resource in resources.items()
            ],
        }

    def _report(self, result: Finding, observations: list[str]) -> _Json:
        prediction = self._prediction
        order = self._elsewhere("ServiceRequest", "order-id", prediction.order_id)
        return self._preliminary("DiagnosticReport", "genomic-report") | {
            "identifier": self._identifiers(
                {"prediction-id": prediction.id, "accession": prediction.accession}
            ),
            "basedOn": [order] if order else None,
            "category": [_GENETICS],
            "code": self._concept(codes.GENETIC_REPORT),
            "specimen": [self._reference("specimen")],
            "result": [self._reference(part) for part in observations],
            "conclusion": f"{conclusion(prediction)} {RESEARCH_USE}",
            "conclusionCode": [self._concept(result.value)],
        }

    def _observation(self, finding: Finding) -> _Json:
        profile, categories = None, [_LABORATORY, _GENETICS]
        if finding.name == codes.VARIANT_ASSESSMENT:
            profile = "variant"
        elif isinstance(self._prediction, MethylationPrediction):
            profile, categories = "molecular-biomarker", [*categories, _BIOMARKER]
        components = [
            {"code": self._concept(name), **self._value(value)} for name, value in finding.parts
        ]
        return self._preliminary("Observation", profile) | {
            "category": categories,
            "code": self._concept(finding.name),
            "valueCodeableConcept": self._concept(finding.value),
            "note": [{"text": RESEARCH_USE}],
            "specimen": self._reference("specimen"),
            "device": self._reference("device"),
            "component": components or None,
        }

    def _specimen(self) -> _Json:
        prediction = self._prediction
        return {
            "resourceType": "Specimen",
            "identifier": self._identifiers(
                {"specimen-id": prediction.specimen_id, "sample-id": prediction.sample_id}
            ),
            "accessionIdentifier": self._identifier("accession", prediction.accession),
            "subject": self._patient(),
        }

    def _device(self) -> _Json:
        model = self._prediction.model
        return {
            "resourceType": "Device",
            "identifier": self._identifiers({"model-sha256": model.sha256}),
            "deviceName": [{"name": f"oncoserve {model.name}", "type": "model-name"}],
            "version": [{"value": model.version}],
        }

    def _preliminary(self, kind: str, profile: str | None) -> _Json:
        return {
            "resourceType": kind,
            "meta": {"profile": [f"{_GUIDE}/StructureDefinition/{profile}"]} if profile else None,
            "status": "preliminary",
            "subject": self._patient(),
            "effectiveDateTime": self._time,
            "issued": self._time,
        }

    def _value(self, value: Value) -> _Json:
        match value:
            case Code():
                return {"valueCodeableConcept": self._concept(value)}
            case Uncoded():
                return {"valueCodeableConcept": {"text": value.text}}
            case CdsRange():
                return {"valueRange": {"low": {"value": value.start}, "high": {"value": value.end}}}
            case str():
                return {"valueString": value}
            case float():
                return {"valueQuantity": {"value": value}}
        return {"valueInteger": value}

    def _concept(self, code: Code) -> _Json:
        system = code.system.fhir if code.system else self._site.fhir_code_system
        coding = {"system": system, "code": self._site.code_for(code), "display": code.display}
        return {"coding": [coding]}

    def _patient(self) -> _Json | None:
        return self._elsewhere("Patient", "patient-id", self._site.patient_id(self._prediction))

    def _elsewhere(self, kind: str, name: str, value: str | None) -> _Json | None:
        """A resource that the LIMS holds, of which only an identifier is known here."""
        return {"type": kind, "identifier": self._identifier(name, value)} if value else None

    def _identifier(self, name: str, value: str | None) -> _Json | None:
        system = self._site.fhir_identifier_prefix + name
        return {"system": system, "value": value} if value else None

    def _identifiers(self, values: dict[str, str | None]) -> list[_Json] | None:
        return list(filter(None, map(self._identifier, values, values.values()))) or None

    def _id(self, part: str) -> str:
        """The same each time, so that a receiver can tell a bundle that it has seen."""
        return str(uuid5(NAMESPACE_URL, f"urn:uuid:{self._prediction.id}#{part}"))

    def _url(self, part: str) -> str:
        return f"urn:uuid:{self._id(part)}"

    def _reference(self, part: str) -> _Json:
        return {"reference": self._url(part)}
