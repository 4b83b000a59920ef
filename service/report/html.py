"""Sets a report as one HTML file that needs nothing else: no script, image or font."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from service.report import document

_TEMPLATES = Environment(
    loader=PackageLoader("service.report", "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=lambda value: round(value, 2) if isinstance(value, float) else value,
)
_TEMPLATES.tests["a"] = isinstance


def render_html(report: document.Report) -> bytes:
    return _TEMPLATES.get_template("report.html").render(report=report, d=document).encode()
