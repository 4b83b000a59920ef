"""Writes a report's sections as `report.html` and `report.json`."""

import base64
import io
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure

Row = dict[str, str | int | float | tuple[float, float] | None]
"""A float is a share or a score, and a pair is an interval."""


@dataclass(frozen=True, kw_only=True)
class Section:
    key: str  # Of its rows in the JSON.
    title: str
    text: str = ""
    rows: Sequence[Row] = ()
    figure: Figure | None = None
    shows_rows: bool = True


def write_report(
    folder: Path, title: str, facts: Mapping[str, object], sections: Sequence[Section]
) -> Path:
    """`facts` opens both files. Returns the page's path."""
    folder.mkdir(parents=True, exist_ok=True)
    numbers = {**facts, **{s.key: s.rows for s in sections if s.rows or s.figure is None}}
    (folder / "report.json").write_text(json.dumps(numbers, indent=1, allow_nan=False) + "\n")
    environment = Environment(loader=PackageLoader(__package__, "."), autoescape=True)
    environment.filters |= {"cell": _cell, "png": _png}
    page = environment.get_template("page.html").render(title=title, facts=facts, sections=sections)
    (folder / "report.html").write_text(page, encoding="utf-8")
    return folder / "report.html"


def share(part: float, whole: float) -> float | None:
    return round(float(part / whole), 4) if whole else None


def _cell(value: object) -> str:
    if isinstance(value, tuple):
        return " to ".join(map(_cell, value))
    if isinstance(value, float):
        return f"{value:.3f}"
    return "\N{EN DASH}" if value is None else str(value)


def _png(figure: Figure) -> str:
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=100)
    return base64.b64encode(image.getvalue()).decode()
