"""Wording that the report and the web page share."""

from collections.abc import Sequence

from schemas.manifest import Manifest

_REASONS = {
    "low_coverage": "too few of the model's probes were measured",
    "low_confidence": "no class is certain enough",
    "out_of_distribution": "the sample is unlike the training samples",
    "not_tumour": "this model is only for tumours",
    "tumour_not_confirmed": "a tumour was not confirmed",
    "invalid_values": "the values can't be used",
    "partial_sequence": "only part of the gene was read",
    "unknown_gene": "the gene was not recognised",
    "reference_missing": "the gene's reference is not installed",
}

_TCGA_STUDIES = {
    "ACC": "adrenocortical carcinoma",
    "BLCA": "bladder urothelial carcinoma",
    "BRCA": "breast invasive carcinoma",
    "CESC": "cervical carcinoma",
    "CHOL": "cholangiocarcinoma",
    "COAD": "colon adenocarcinoma",
    "COADREAD": "colorectal adenocarcinoma",
    "DLBC": "diffuse large B-cell lymphoma",
    "ESCA": "oesophageal carcinoma",
    "GBM": "glioblastoma",
    "GBMLGG": "glioma",
    "HNSC": "head and neck squamous cell carcinoma",
    "KICH": "chromophobe renal cell carcinoma",
    "KIRC": "clear cell renal cell carcinoma",
    "KIRP": "papillary renal cell carcinoma",
    "LAML": "acute myeloid leukaemia",
    "LGG": "lower-grade glioma",
    "LIHC": "hepatocellular carcinoma",
    "LUAD": "lung adenocarcinoma",
    "LUSC": "lung squamous cell carcinoma",
    "MESO": "mesothelioma",
    "OV": "ovarian serous cystadenocarcinoma",
    "PAAD": "pancreatic adenocarcinoma",
    "PCPG": "phaeochromocytoma or paraganglioma",
    "PRAD": "prostate adenocarcinoma",
    "READ": "rectal adenocarcinoma",
    "SARC": "sarcoma",
    "SKCM": "cutaneous melanoma",
    "STAD": "stomach adenocarcinoma",
    "TGCT": "testicular germ cell tumour",
    "THCA": "thyroid carcinoma",
    "THYM": "thymoma",
    "UCEC": "endometrial carcinoma",
    "UCS": "uterine carcinosarcoma",
    "UVM": "uveal melanoma",
}


def no_call_headline(reason: str | None) -> str:
    return f"No call: {_REASONS.get(reason or '') or (reason or 'see below').replace('_', ' ')}"


def class_name(label: str, manifest: Manifest) -> str:
    """Spells out a TCGA code, but only in a model of such codes: ACC has other meanings."""
    if _TCGA_STUDIES.keys() >= set(manifest.classes) and label in _TCGA_STUDIES:
        return f"{label} ({_TCGA_STUDIES[label]})"
    return label


def percent(share: float | None) -> str:
    """Never rounded up to 100%, which would claim that nothing was wrong."""
    return "unknown" if share is None else f"{share if share == 1 else min(share, 0.999):.1%}"


def listed(items: Sequence[str], *, most: int) -> str:
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more
