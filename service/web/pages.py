"""Turns a template into a response."""

from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING

from fastapi import Request
from fastapi.responses import HTMLResponse

from schemas.kinds import AnyPrediction, parse_prediction
from service.report.words import class_name, no_call_headline, percent
from service.runtime import runtime_of

if TYPE_CHECKING:
    from jinja2 import Environment


@cache
def _templates() -> "Environment":
    # Imported on first use: most workers only ever serve the API.
    from jinja2 import Environment, PackageLoader, StrictUndefined

    templates = Environment(
        loader=PackageLoader("service.web"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["percent"] = percent
    templates.filters["thousands"] = "{:,}".format
    return templates


def page(request: Request, name: str, *, status: int = 200, **context: object) -> HTMLResponse:
    runtime = runtime_of(request)
    shared = {
        "page": name,
        "client": None if runtime.settings.no_auth else getattr(request.state, "client", None),
        "bundles": runtime.bundles,
        "error": None,
    }
    return HTMLResponse(_templates().get_template(f"{name}.html").render(shared | context), status)


def results(request: Request, answers: Iterable[str]) -> list[tuple[AnyPrediction, str]]:
    """Each answer with its headline."""
    bundles = runtime_of(request).bundles

    def headline(prediction: AnyPrediction) -> str:
        if prediction.label is None:
            return no_call_headline(prediction.reason)
        bundle = bundles.get(prediction.model.name)
        if bundle is None or bundle.manifest.version != prediction.model.version:
            return prediction.label
        return class_name(prediction.label, bundle.manifest)

    return [(prediction, headline(prediction)) for prediction in map(parse_prediction, answers)]
