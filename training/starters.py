"""`oncoserve-train starters`: rebuilds the models that ship in the wheel."""

import argparse
import tempfile
from pathlib import Path

from oncoserve.commands import Commands, run_program
from training.autoencoder import command as autoencoder
from training.mlp import command as mlp
from training.rbf import command as rbf
from training.rbf.starter import starter_arguments

_MULTI_TISSUE = (
    "TCGA; Ceccarelli et al. 2016 (TCGAbiolinksGUI.data); Hallberg et al. 2025 "
    "(cancer-genomics/ovarian.subtypes); GEO GSE38608 (methylclock); sesameData; and TCGA "
    "samples carried by RTCGA, oncoCluster, TCGA_methylation and GDC_DNA_methylation_QC."
)
_MULTI_TISSUE_LIMITS = (
    "It knows no lung, prostate, liver, bladder, thyroid, skin, or head and neck tissue, and no "
    "blood cancer, sarcoma or tumour of the uterus.",
    "Three quarters of its samples are gliomas, and some tissues have only 2 to 5 samples.",
    "Class is confounded with study, and the probes were chosen with these samples' labels, so "
    "the figures are optimistic.",
)
_TCGA_ORIGIN = "TCGA 450K arrays, with the probes of Ning et al. 2023 (XSLiuLab/MethyDeep)."
_TCGA_ORIGIN_LIMITS = (
    "It needs a 450K or EPIC array: a 27K array has only 2 of its 30 probes.",
    "It knows no ovarian (OV), oesophageal (ESCA), cervical (CESC) or bile duct (CHOL) cancer, "
    "and no lymphoma. Such a tumour can be called as the nearest type that it knows.",
    "Its probes were chosen with labels, probably on these samples, so the figures are optimistic.",
)
NAMES = ("malignancy", "pan-cancer", "autoencoder", "lung-genes")


def add_parser(commands: Commands) -> None:
    parser = commands.add_parser("starters", help="rebuild the starter models")
    parser.add_argument("data", type=Path, metavar="DATA", help="see docs/training.md")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--only", choices=NAMES, nargs="+", default=NAMES, metavar="NAME")
    parser.add_argument(
        "--array", action="append", default=[], metavar="NAME=FILE", help="besides 27K and 450K"
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from oncoserve.bundles import read_bundle
    from training.example import CLASSES, write_example

    parsers = [mlp.add_parser, autoencoder.add_parser, rbf.add_parser]
    for name in args.only:
        # Only the bundle ships: a report beside it would name the cohort's samples.
        with tempfile.TemporaryDirectory() as staging:
            built = Path(staging) / name
            if run_program(name, "", parsers, _recipe(name, args.data, built, args.array)):
                raise SystemExit(1)
            read_bundle(built).write(args.out / name)
    if all((args.out / name).exists() for name in CLASSES):
        write_example(args.out)


def _recipe(name: str, data: Path, out: Path, arrays: list[str]) -> list[str]:
    if name == "lung-genes":
        return starter_arguments(data / "genes", out)
    hm27, hm450 = data / "annotation/hm27.parquet", data / "annotation/hm450.parquet"
    multi_tissue = ("multi-tissue", hm27, _MULTI_TISSUE, _MULTI_TISSUE_LIMITS)
    command, label, description, (cohort, annotation, credit, limits) = {
        "malignancy": ("mlp", "status", "Tumour or normal, in nine tissues.", multi_tissue),
        "autoencoder": (
            *("autoencoder", "label", "The tissue, among nine, and whether it is a tumour."),
            multi_tissue,
        ),
        "pan-cancer": (
            *("mlp", "label", "A tumour's type, among 24 of TCGA's."),
            ("tcga-origin", hm450, _TCGA_ORIGIN, _TCGA_ORIGIN_LIMITS),
        ),
    }[name]
    folder = data / "cohorts" / cohort
    return [
        *(command, str(folder / "betas.tsv.gz"), str(folder / "samples.csv"), f"--label={label}"),
        *(f"--out={out}", "--version=1", "--device=cpu", f"--annotation={annotation}"),
        *(f"--description={description}", f"--data-name={cohort}", f"--credit={credit}"),
        *(f"--limitation={limit}" for limit in limits),
        *(f"--array={array}" for array in (f"27K={hm27}", f"450K={hm450}", *arrays)),
    ]
