"""UCSC Xena: TCGA's matrices, one per study, or the PanCanAtlas's of all studies."""

import csv
import gzip
import re
from pathlib import Path

from training.fetch.download import look_up
from training.fetch.plan import BETAS_FOLDER, Plan
from training.fetch.sheet import Row, samples_of
from training.fetch.tcga import SAMPLE_TYPES, STUDY_OF_DISEASE, Aliquot, Query, one_per_sample
from training.fetch.web import FetchError, Web

_DATA_SETS = {"27k": "HumanMethylation27", "450k": "HumanMethylation450"}
_ATLAS = "jhu-usc.edu_PANCAN_HumanMethylation450.betaValue_whitelisted.tsv"
_ATLAS_SUFFIX = ".synapse_download_5096262.xena.gz"
_PHENOTYPES = "TCGA_phenotype_denseDataOnlyDownload.tsv.gz"
_BARCODE = re.compile(r"(?P<patient>TCGA-\w{2}-\w{4})-(?P<type>[0-9]{2})")


def plan_xena(web: Web, url: str, query: Query) -> Plan:
    if query.platform not in _DATA_SETS:
        raise FetchError(f"Xena's TCGA matrices are 27k and 450k, not {query.platform}.")
    data_set = _DATA_SETS[query.platform]
    matrices = {
        project: look_up(
            web,
            f"{url}/download/{project.replace('-', '.')}.sampleMap%2F{data_set}.gz",
            f"{project}.{data_set}.tsv.gz",
        )
        for project in query.projects
    }

    def rows(out: Path) -> list[Row]:
        projects = {
            barcode: project
            for project, matrix in matrices.items()
            for barcode in samples_of(out / BETAS_FOLDER / matrix.name)
        }
        return _rows(projects, query)

    return Plan(betas=list(matrices.values()), rows=rows)


def plan_atlas(web: Web, url: str, query: Query) -> Plan:
    if query.platform != "450k":
        raise FetchError(f"The PanCanAtlas matrix is 450k, not {query.platform}.")
    matrix = look_up(web, f"{url}/download/{_ATLAS}{_ATLAS_SUFFIX}", "PanCanAtlas.tsv.gz")
    phenotypes = look_up(web, f"{url}/download/{_PHENOTYPES}", "phenotypes.tsv.gz")

    def rows(out: Path) -> list[Row]:
        project_of = _read_projects(out / phenotypes.name)
        barcodes = samples_of(out / BETAS_FOLDER / matrix.name)
        return _rows({barcode: project_of.get(barcode[:12], "") for barcode in barcodes}, query)

    return Plan(betas=[matrix], metadata=[phenotypes], rows=rows)


def _read_projects(path: Path) -> dict[str, str]:
    """By patient."""
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        table = csv.DictReader(file, delimiter="\t", restval="")
        if not {"sample", "_primary_disease"} <= set(table.fieldnames or ()):
            raise FetchError(f"{path} lacks the columns sample and _primary_disease.")
        diseases = {row["sample"][:12]: row["_primary_disease"].lower() for row in table}
    return {
        patient: f"TCGA-{STUDY_OF_DISEASE[disease]}"
        for patient, disease in diseases.items()
        if disease in STUDY_OF_DISEASE
    }


def _rows(projects: dict[str, str], query: Query) -> list[Row]:
    aliquots = [
        Aliquot(
            barcode=barcode,
            patient_id=parts["patient"],
            project=project,
            sample_type=SAMPLE_TYPES.get(parts["type"], ""),
        )
        for barcode, project in projects.items()
        if (parts := _BARCODE.match(barcode))
    ]
    return [aliquot.as_row() for aliquot in one_per_sample(aliquots, query)]
