"""Answers as JSON, CSV or a table for the terminal."""

import csv
import io
import json
from collections.abc import Iterable, Sequence

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_CSV_COLUMNS = (
    *("id", "created_at", "sample_id", "model", "model_version"),
    *("status", "reason", "label", "top_score", "message"),
    *("assumes_tumour", "variants", "accession", "order_id", "specimen_id", "metadata"),
)


def as_json(answers: Iterable[str], **fields: object) -> str:
    """Joins answers that are JSON already, so that each stays byte for byte what was logged."""
    rest = "".join(f',"{name}":{json.dumps(value)}' for name, value in fields.items())
    # One join: the answers to a large matrix take tens of megabytes.
    pieces = [piece for answer in answers for piece in (",", answer)]
    return "".join(['{"predictions":[', *pieces[1:], f"]{rest}}}"])


def as_csv(answers: Iterable[str]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_CSV_COLUMNS)
    for answer in map(_flat, answers):
        cells = (answer[name] for name in _CSV_COLUMNS)
        # A spreadsheet would run these as formulas.
        writer.writerow(f"'{cell}" if cell.startswith(_FORMULA_STARTS) else cell for cell in cells)
    return text.getvalue()


def as_table(answers: Iterable[str]) -> str:
    rows = [
        [a["sample_id"] or "-", a["model"], a["label"] or f"({a['reason']})", a["message"]]
        for a in map(_flat, answers)
    ]
    return aligned([["sample", "model", "label", "message"], *rows])


def aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "".join("  ".join(map(str.ljust, row, widths)).rstrip() + "\n" for row in rows)


def _flat(answer: str) -> dict[str, str]:
    fields = json.loads(answer)
    fields["model_version"] = fields["model"]["version"]
    fields["model"] = fields["model"]["name"]
    fields["top_score"] = max((fields["scores"] or {}).values(), default=None)
    fields["variants"] = " ".join(variant["hgvs_c"] for variant in fields.get("variants", []))
    return {name: _cell(fields.get(name)) for name in _CSV_COLUMNS}


def _cell(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)
