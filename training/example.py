"""Writes the synthetic example profile from the starters' own class means."""

from pathlib import Path

from oncoserve.bundles import MANIFEST_FILE
from oncoserve.registry import EXAMPLE_PROFILE
from schemas.methylation import MethylationManifest

CLASSES = {"autoencoder": "colon tumour", "pan-cancer": "COADREAD"}


def write_example(starters: Path) -> None:
    betas: dict[str, float | None] = {}
    for name, label in CLASSES.items():
        text = (starters / name / MANIFEST_FILE).read_bytes()
        manifest = MethylationManifest.model_validate_json(text)
        betas |= zip(manifest.probes, manifest.class_means[label], strict=True)
    lines = [
        "# Synthetic: the starter models' mean betas for colon tumours. It is nobody's sample.",
        "probe_id\tbeta",
        *(f"{probe}\t{beta}" for probe, beta in sorted(betas.items())),
    ]
    (starters / EXAMPLE_PROFILE.name).write_text("\n".join(lines) + "\n")
