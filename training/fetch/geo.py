"""NCBI's Gene Expression Omnibus: a series matrix, or a supplement where that has no table."""

import csv
import gzip
import logging
import re
import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from oncoserve.errors import InputError, quoted
from training.fetch.download import look_up
from training.fetch.plan import BETAS_FOLDER, Plan
from training.fetch.sheet import Row, samples_of
from training.fetch.web import FetchError, TransientError, Web

_FIELDS = {
    "!Sample_geo_accession": "accession",
    "!Sample_title": "title",
    "!Sample_source_name_ch1": "source",
    "!Sample_description": "description",
}
_PATIENT = re.compile(r"(patient|subject|donor|individual|participant)(_?(id|number|no|code))?")

logger = logging.getLogger(__name__)

Sample = dict[str, str]


@dataclass(frozen=True, kw_only=True)
class Series:
    """GEO has no fixed field for a label or a patient, so the user names them."""

    accession: str
    platform: str | None
    supplement: str | None
    label: str
    patient: str | None
    normal: Sequence[str]


def plan_geo(web: Web, url: str, series: Series) -> Plan:
    folder = f"{url}/geo/series/{re.sub('[0-9]{1,3}$', 'nnn', series.accession)}/{series.accession}"
    name = _matrix_name(web, f"{folder}/matrix/", series)
    matrix = look_up(web, f"{folder}/matrix/{name}", name)
    betas = matrix
    if series.supplement:
        if not series.supplement.endswith(".gz"):
            raise FetchError("A supplement must be a gzipped table, with a name that ends in .gz.")
        betas = look_up(web, f"{folder}/suppl/{series.supplement}", series.supplement)

    def rows(out: Path) -> list[Row]:
        path = out / BETAS_FOLDER / betas.name
        try:
            columns = samples_of(path)
        except InputError as error:
            if series.supplement:
                raise
            shutil.move(path, out / name)
            raise FetchError(f"{error} Name one from {folder}/suppl/ with --supplement.") from error
        samples = read_samples(out / name if series.supplement else path)
        return _rows(_match(columns, samples), series)

    return Plan(betas=[betas], metadata=[matrix] if series.supplement else [], rows=rows)


def read_samples(path: Path) -> list[Sample]:
    """Submitters order characteristics freely, so each cell is read by its own key."""
    samples: list[Sample] = []
    with gzip.open(path, "rt", encoding="utf-8", errors="replace") as file:
        for line in file:
            if line.lower().startswith("!series_matrix_table_begin"):
                break
            if not line.startswith((*_FIELDS, "!Sample_characteristics_ch1")):
                continue
            field, *cells = next(csv.reader([line], delimiter="\t"))
            samples = samples or [{} for _ in cells]
            if len(cells) != len(samples):
                raise FetchError(f"In {path}, {quoted(field)} lacks a cell for each sample.")
            for sample, cell in zip(samples, cells, strict=True):
                key, value = (
                    (_FIELDS[field], cell) if field in _FIELDS else cell.partition(":")[::2]
                )
                if value.strip():
                    sample.setdefault(_key(key), value.strip())
    return samples


def _matrix_name(web: Web, url: str, series: Series) -> str:
    link = rf'href="({series.accession}(?:-(GPL[0-9]+))?_series_matrix\.txt\.gz)"'

    def attempt() -> dict[str, str]:
        with web.request("GET", url, is_page=True) as response:
            found = re.findall(link, response.read().decode(errors="replace"))
        if not found:
            raise TransientError(f"{url} lists no series matrix.")
        return {platform: name for name, platform in found}

    names = web.retrying(attempt)
    # A series on one platform doesn't name it.
    if name := names.get("") or names.get(series.platform or ""):
        return name
    raise FetchError(f"Choose a platform with --platform: {', '.join(sorted(names))}.")


def _match(columns: Sequence[str], samples: Sequence[Sample]) -> dict[str, Sample]:
    """By the one field that names the most columns, exactly and once. Never by order."""
    matches = []
    for field in ("accession", "title", "description"):
        counts = Counter(sample.get(field) for sample in samples)
        named = {s[field]: s for s in samples if field in s and counts[s[field]] == 1}
        matches.append({column: named[column] for column in columns if column in named})
    best = max(matches, key=len)
    if others := [column for column in columns if column not in best]:
        logger.warning(
            "Columns left out, being no sample's accession, title or description: %d, such as %s.",
            *(len(others), quoted(others[0])),
        )
    return best


def _rows(samples: dict[str, Sample], series: Series) -> list[Row]:
    if not samples:
        return []
    keys = list(dict.fromkeys(key for sample in samples.values() for key in sample))
    label = _key(series.label)
    patient = _key(series.patient or next(filter(_PATIENT.fullmatch, keys), ""))
    for key in filter(None, (label, patient)):
        if key not in keys:
            raise FetchError(f"The samples have no {quoted(key)}. They have: {', '.join(keys)}.")
    if not patient:
        logger.warning("No field names the patient (--patient), so each sample is its own.")
    normal = {name.lower() for name in series.normal}
    if unknown := normal - {sample.get(label, "").lower() for sample in samples.values()}:
        raise FetchError(f"No sample has the label {quoted(min(unknown))}, given as --normal.")

    rows: list[Row] = []
    for sample_id, sample in samples.items():
        row = {
            "sample_id": sample_id,
            "patient_id": sample.get(patient, ""),
            "label": sample.get(label, ""),
        }
        if normal and row["label"]:
            row["status"] = "normal" if row["label"].lower() in normal else "tumour"
        # Prefixed: a submitter's "status" or "tissue" seldom means what the trainers' does.
        rows.append(row | {f"geo_{key}": value for key, value in sample.items()})
    return rows


def _key(text: str) -> str:
    return re.sub(r"\W+", "_", text.lower()).strip("_")
