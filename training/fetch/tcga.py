"""TCGA's studies, sample types and barcodes, and the presets built on them."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass

# By the name in Xena's phenotype table.
STUDY_OF_DISEASE = {
    "acute myeloid leukemia": "LAML",
    "adrenocortical cancer": "ACC",
    "bladder urothelial carcinoma": "BLCA",
    "brain lower grade glioma": "LGG",
    "breast invasive carcinoma": "BRCA",
    "cervical & endocervical cancer": "CESC",
    "cholangiocarcinoma": "CHOL",
    "colon adenocarcinoma": "COAD",
    "diffuse large b-cell lymphoma": "DLBC",
    "esophageal carcinoma": "ESCA",
    "glioblastoma multiforme": "GBM",
    "head & neck squamous cell carcinoma": "HNSC",
    "kidney chromophobe": "KICH",
    "kidney clear cell carcinoma": "KIRC",
    "kidney papillary cell carcinoma": "KIRP",
    "liver hepatocellular carcinoma": "LIHC",
    "lung adenocarcinoma": "LUAD",
    "lung squamous cell carcinoma": "LUSC",
    "mesothelioma": "MESO",
    "ovarian serous cystadenocarcinoma": "OV",
    "pancreatic adenocarcinoma": "PAAD",
    "pheochromocytoma & paraganglioma": "PCPG",
    "prostate adenocarcinoma": "PRAD",
    "rectum adenocarcinoma": "READ",
    "sarcoma": "SARC",
    "skin cutaneous melanoma": "SKCM",
    "stomach adenocarcinoma": "STAD",
    "testicular germ cell tumor": "TGCT",
    "thymoma": "THYM",
    "thyroid carcinoma": "THCA",
    "uterine carcinosarcoma": "UCS",
    "uterine corpus endometrioid carcinoma": "UCEC",
    "uveal melanoma": "UVM",
}
# By the two digits that follow the patient in a barcode.
SAMPLE_TYPES = {
    "01": "Primary Tumor",
    "02": "Recurrent Tumor",
    "03": "Primary Blood Derived Cancer - Peripheral Blood",
    "05": "Additional - New Primary",
    "06": "Metastatic",
    "07": "Additional Metastatic",
    "10": "Blood Derived Normal",
    "11": "Solid Tissue Normal",
}
# Leukaemias are 03, and most melanomas are 06.
USUAL_TYPES = tuple(SAMPLE_TYPES[code] for code in ("01", "03", "06", "11"))
_PAPER_TYPES = (SAMPLE_TYPES["01"], SAMPLE_TYPES["11"])

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Query:
    projects: tuple[str, ...]
    platform: str = "450k"
    sample_types: tuple[str, ...] = USUAL_TYPES


def project_id(name: str) -> str:
    """The GDC's name for a TCGA study; other projects keep theirs."""
    return f"TCGA-{name.upper()}" if name.upper() in STUDY_OF_DISEASE.values() else name.upper()


def _projects(studies: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(map(project_id, studies)))


PRESETS = {
    "paper-27k": Query(_projects(["BRCA", "OV", "STAD"]), "27k", _PAPER_TYPES),
    "paper-450k": Query(
        _projects(["BRCA", "COAD", "KIRC", "LIHC", "LUSC", "PRAD", "THCA"]), "450k", _PAPER_TYPES
    ),
    "tcga": Query(_projects(STUDY_OF_DISEASE.values())),
}


@dataclass(frozen=True, kw_only=True)
class Aliquot:
    barcode: str
    patient_id: str
    project: str
    sample_type: str

    def as_row(self) -> dict[str, str]:
        """`tissue` is the study, so that `select` runs per cancer type."""
        study = self.project.removeprefix("TCGA-")
        is_normal = "normal" in self.sample_type.lower()
        return {
            "sample_id": self.barcode,
            "patient_id": self.patient_id,
            "label": "normal" if is_normal else study,
            "tissue": study,
            "status": "normal" if is_normal else "tumour",
            "sample_type": self.sample_type,
        }


def one_per_sample(aliquots: Iterable[Aliquot], query: Query) -> list[Aliquot]:
    """Of those that the query wants, one for each patient and sample type: from the first vial,
    and then the last barcode in order, which is the later portion or plate."""
    types = {name.lower() for name in query.sample_types}
    wanted = [a for a in aliquots if a.project in query.projects and a.sample_type.lower() in types]
    wanted.sort(key=lambda aliquot: aliquot.barcode, reverse=True)
    wanted.sort(key=lambda aliquot: aliquot.barcode[:16])
    kept: dict[tuple[str, str], Aliquot] = {}
    for aliquot in wanted:
        kept.setdefault((aliquot.patient_id, aliquot.sample_type), aliquot)
    if len(kept) < len(wanted):
        logger.info("Duplicate aliquots left out: %d.", len(wanted) - len(kept))
    for kind, absent in (
        ("project", set(query.projects) - {aliquot.project for aliquot in wanted}),
        ("type", types - {a.sample_type.lower() for a in wanted} - {*map(str.lower, USUAL_TYPES)}),
    ):
        if absent:
            logger.warning("No sample was found of the %s %s.", kind, ", ".join(sorted(absent)))
    return list(kept.values())
