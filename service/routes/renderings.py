"""A stored prediction as a report, or as a message for a LIMS.

Each renderer is imported on first use, so that the service starts without their libraries.
"""

import re
from collections.abc import Callable
from typing import Any
from urllib.parse import quote

from fastapi import APIRouter, Request, Response

from schemas.kinds import AnyPrediction, parse_prediction
from service.access.callers import Caller, Reader
from service.messages.site import Site
from service.report.document import Report
from service.runtime import runtime_of

router = APIRouter(prefix="/v1/predictions/{prediction_id}", tags=["Renderings"])

_HTML = "text/html; charset=utf-8"
_PDF = "application/pdf"
_FHIR = "application/fhir+json"
_HL7 = "x-application/hl7-v2+er7; charset=utf-8"
# File systems allow 255 bytes, and the rest of the name needs some.
_MOST_ID_BYTES = 200


def _gives(media_type: str) -> dict[str, Any]:
    return {"response_class": Response, "responses": {200: {"content": {media_type: {}}}}}


@router.get("/report.html", **_gives(_HTML))
async def get_html_report(request: Request, caller: Reader, prediction_id: str) -> Response:
    """The one-page report, as a file that needs no other."""

    def render(report: Report) -> bytes:
        from service.report.html import render_html

        return render_html(report)

    return await _report(request, caller, prediction_id, render, _HTML, "html")


@router.get("/report.pdf", **_gives(_PDF))
async def get_pdf_report(request: Request, caller: Reader, prediction_id: str) -> Response:
    """The same, on one A4 page."""

    def render(report: Report) -> bytes:
        from service.report.pdf import render_pdf

        return render_pdf(report)

    return await _report(request, caller, prediction_id, render, _PDF, "pdf")


@router.get("/fhir", **_gives(_FHIR))
def get_fhir(request: Request, caller: Reader, prediction_id: str) -> Response:
    """A FHIR R4 bundle with a DiagnosticReport, after the Genomics Reporting guide."""
    from service.messages.fhir import render_fhir

    return _message(request, caller, prediction_id, render_fhir, _FHIR, "fhir.json")


@router.get("/hl7", **_gives(_HL7))
def get_hl7(request: Request, caller: Reader, prediction_id: str) -> Response:
    """An HL7 v2.5.1 ORU^R01."""
    from service.messages.hl7 import render_hl7

    return _message(request, caller, prediction_id, render_hl7, _HL7, "hl7")


def _message(
    request: Request,
    caller: Caller,
    prediction_id: str,
    render: Callable[[AnyPrediction, Site], bytes],
    media_type: str,
    extension: str,
) -> Response:
    runtime = runtime_of(request)
    prediction = parse_prediction(runtime.answer(caller, prediction_id))
    content = render(prediction, runtime.settings.site)
    return Response(content, 200, _named(prediction, "attachment", extension), media_type)


async def _report(
    request: Request,
    caller: Caller,
    prediction_id: str,
    render: Callable[[Report], bytes],
    media_type: str,
    extension: str,
) -> Response:
    runtime = runtime_of(request)

    def respond() -> Response:
        from service.report.content import write_report

        scored = runtime.scored(caller, prediction_id)
        content = render(write_report(scored, runtime.drivers(scored)))
        return Response(content, 200, _named(scored.prediction, "inline", extension), media_type)

    # Finding the drivers runs the model once for each probe, so it queues like any scoring.
    with runtime.capacity.place():
        return await runtime.capacity.run(respond)


def _named(prediction: AnyPrediction, disposition: str, extension: str) -> dict[str, str]:
    """RFC 6266: the sample's own id in `filename*`, and plain ASCII for clients that ignore it."""
    sample = (prediction.sample_id or "").encode()[:_MOST_ID_BYTES].decode(errors="ignore")
    # Nothing that leaves the folder, or that is invisible and could disguise the extension.
    sample = "".join(c if c.isprintable() else "_" for c in re.sub(r"/|\.(?=\.)", "_", sample))
    parts = ("oncoserve", sample, prediction.model.name[:24], prediction.id[:8])
    name = f"{'_'.join(filter(None, parts))}.{extension}"
    plain = re.sub(r"[^A-Za-z0-9._-]", "_", name)
    value = f"{disposition}; filename=\"{plain}\"; filename*=UTF-8''{quote(name, safe='')}"
    return {"Content-Disposition": value}
