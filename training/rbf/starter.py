"""The recipe of the `lung-genes` starter."""

from pathlib import Path

CREDIT = (
    "Mutations: TCGA, cBioPortal (ODbL) and ClinVar. References: NCBI RefSeq and LRG. "
    "Method: Adetiba and Olugbara 2015, PLoS ONE 10:e0143542."
)


def starter_arguments(genes: Path, out: Path) -> list[str]:
    """For `oncoserve-train`. `genes` holds the mutations and the references."""
    return [
        *("rbf", str(genes / "mutations.tsv"), "--references", str(genes / "reference_cds.fasta")),
        *("--credit", CREDIT, "--no-report", "--out", str(out)),
    ]
