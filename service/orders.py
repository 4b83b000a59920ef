"""Joins each prediction to its order, from the request's options or from a sheet."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json

from oncoserve.errors import InputError, quoted
from oncoserve.scored import Scored
from oncoserve.sheets import Row, Sheet, read_sheet
from oncoserve.streams import Source
from schemas.order import Order
from schemas.prediction import Prediction
from schemas.requests import SequenceOptions
from service.problems import explain

_FIELDS = tuple(Order.model_fields)


def add_orders(
    results: Iterable[Scored[Prediction]], options: SequenceOptions, sheet: Source | None
) -> Iterator[Scored[Prediction]]:
    """One at a time: a large matrix's predictions are never all in memory."""
    asked, table = _given(options), read_sheet(sheet) if sheet else None
    by_sample = groupby(results, lambda result: result.prediction.sample_id)
    for n_before, (sample_id, of_sample) in enumerate(by_sample):
        if asked and n_before:
            raise InputError(
                f"{next(iter(asked))} is for one sample, and the input holds several. Send their "
                "orders in the form field `sheet`, keyed by sample_id."
            )
        in_sheet = _order_of(sample_id, table) if table else {}
        yield from (_with(_with(result, asked), in_sheet) for result in of_sample)


def _given(order: Order | SequenceOptions) -> dict[str, object]:
    return {name: value for name in _FIELDS if (value := getattr(order, name)) is not None}


def _with(result: Scored[Prediction], order: dict[str, object]) -> Scored[Prediction]:
    for name, value in order.items():
        if getattr(result.prediction, name) not in (None, value):
            raise InputError(f"{name} is given twice for one sample, with different values.")
    return result.with_order(order)


def _order_of(sample_id: str | None, sheet: Sheet) -> dict[str, object]:
    row = sheet.rows.get(sample_id or "")
    if row is None:
        named = quoted(sample_id) if sample_id else "that has no id"
        raise InputError(f"The sheet has no row for the sample {named}.")
    if "\N{REPLACEMENT CHARACTER}" in "".join([*row.cells.values(), *sheet.columns.values()]):
        raise InputError("The sheet is not UTF-8. Save it as UTF-8.", line=row.line)
    fields: dict[str, object] = {name: row.cells[name] for name in _FIELDS if name in row.cells}
    try:
        return _given(Order.model_validate(fields | {"metadata": _metadata(row, sheet) or None}))
    except ValidationError as error:
        raise InputError(f"In the sheet, {explain(error.errors())}", line=row.line) from error


def _metadata(row: Row, sheet: Sheet) -> dict[str, Any]:
    """The sheet's other columns, and a `metadata` cell: a JSON object, or else text."""
    others = {sheet.columns[name]: cell for name, cell in row.cells.items() if name not in _FIELDS}
    cell = row.cells.get("metadata", "{}")
    if not cell.startswith("{"):
        return {"metadata": cell, **others}
    try:
        return {**from_json(cell), **others}
    except ValueError as error:
        raise InputError(f"In the sheet, metadata is not JSON: {error}.", line=row.line) from error
