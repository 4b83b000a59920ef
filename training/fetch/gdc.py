"""The NCI's Genomic Data Commons: a file of betas per aliquot, with its MD5."""

import logging
from functools import partial
from uuid import UUID

from pydantic import AliasPath, BaseModel, Field, ValidationError

from training.fetch.download import Download
from training.fetch.plan import Plan
from training.fetch.tcga import Aliquot, Query, one_per_sample
from training.fetch.web import FetchError, TransientError, Web

_PLATFORMS = {
    "27k": "Illumina Human Methylation 27",
    "450k": "Illumina Human Methylation 450",
    "epic": "Illumina Methylation Epic",
    "epicv2": "Illumina Methylation Epic v2",
}
_FIELDS = (
    *("file_id", "file_size", "md5sum", "cases.submitter_id", "cases.project.project_id"),
    *("cases.samples.sample_type", "cases.samples.portions.analytes.aliquots.submitter_id"),
)
_PAGE_SIZE = 1000

logger = logging.getLogger(__name__)


class _Sample(BaseModel):
    sample_type: str = ""
    barcode: str = Field(
        "", validation_alias=AliasPath("portions", 0, "analytes", 0, "aliquots", 0, "submitter_id")
    )


class _Case(BaseModel):
    submitter_id: str
    project_id: str = Field(validation_alias=AliasPath("project", "project_id"))
    samples: list[_Sample] = []


class _File(BaseModel):
    file_id: UUID
    file_size: int = Field(gt=0)
    md5sum: str = Field(pattern="^[0-9a-fA-F]{32}$")
    cases: list[_Case] = []

    def aliquot(self) -> Aliquot | None:
        """None unless the metadata gives one patient and one sample type."""
        if len(self.cases) != 1 or len({s.sample_type for s in self.cases[0].samples}) != 1:
            return None
        case, sample = self.cases[0], self.cases[0].samples[0]
        return Aliquot(
            barcode=sample.barcode or str(self.file_id),
            patient_id=case.submitter_id,
            project=case.project_id,
            sample_type=sample.sample_type,
        )


class _Page(BaseModel):
    files: list[_File] = Field(validation_alias=AliasPath("data", "hits"))
    total: int = Field(validation_alias=AliasPath("data", "pagination", "total"))


def plan_gdc(web: Web, url: str, query: Query) -> Plan:
    files = _list_files(web, url, query)
    known = [(aliquot, file) for file in files if (aliquot := file.aliquot())]
    if n_unclear := len(files) - len(known):
        logger.warning("Files left out, not being of one patient and sample type: %d.", n_unclear)
    aliquots = one_per_sample((aliquot for aliquot, _ in known), query)
    if not aliquots:
        raise FetchError(f"The GDC has no such {query.platform} betas.")
    if len({aliquot.barcode.lower() for aliquot in aliquots}) < len(aliquots):
        raise FetchError("The GDC gives two different samples the same barcode.")
    file_of = dict(known)
    downloads = [
        Download(
            url=f"{url}/data/{file_of[aliquot].file_id}",
            # The file holds no id, so its name is the sample's.
            name=f"{aliquot.barcode}.txt",
            size=file_of[aliquot].file_size,
            md5=file_of[aliquot].md5sum,
        )
        for aliquot in aliquots
    ]
    rows = [a.as_row() | {"gdc_file_id": str(file_of[a].file_id)} for a in aliquots]
    return Plan(betas=downloads, rows=lambda _: rows)


def _list_files(web: Web, url: str, query: Query) -> list[_File]:
    filters = {
        "data_type": ["Methylation Beta Value"],
        "access": ["open"],
        "platform": [_PLATFORMS[query.platform]],
        "cases.project.project_id": query.projects,
    }
    terms = [{"op": "in", "content": {"field": f, "value": v}} for f, v in filters.items()]
    search = {
        "filters": {"op": "and", "content": terms},
        "fields": ",".join(_FIELDS),
        "format": "JSON",
        "sort": "file_id:asc",
        "size": _PAGE_SIZE,
    }

    def read_page(start: int, total: int) -> _Page:
        with web.request("POST", f"{url}/files", json=search | {"from": start}) as response:
            try:
                page = _Page.model_validate_json(response.read())
            except ValidationError as error:
                fault = error.errors()[0]
                cause = " ".join([*map(str, fault["loc"]), fault["msg"]])
                raise TransientError(f"{url}/files sent no list of files ({cause}).") from error
        if not page.files and start < max(total, page.total):
            raise TransientError(f"{url}/files sent an empty page before the end of the list.")
        return page

    first = web.retrying(partial(read_page, 0, 0))
    files, totals = first.files, {first.total}
    while len(files) < first.total:
        page = web.retrying(partial(read_page, len(files), first.total))
        files += page.files
        totals.add(page.total)
    if totals != {len({file.file_id for file in files})}:
        raise FetchError("The GDC's list of files changed while it was being read. Run again.")
    return files
