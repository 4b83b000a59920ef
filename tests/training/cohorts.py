"""A synthetic cohort: two tissues, each with tumours and normals from the same patients."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from oncoserve.bundles import read_bundle
from oncoserve.methylation.decide import decide
from oncoserve.methylation.model import MethylationModel
from training.cli import main

CLASSES = ["colon normal", "colon tumour", "lung normal", "lung tumour"]
N_PROBES = 96
PROBES = [f"cg{n:08}" for n in range(N_PROBES)]
# Each class, and one that no cohort has, is methylated at probes of its own.
MEANS = {
    name: np.random.default_rng(n).choice([0.15, 0.8], N_PROBES, p=[0.6, 0.4])
    for n, name in enumerate([*CLASSES, "liver tumour"])
}


def draw(labels, seed):
    means = np.array([MEANS[label] for label in labels])
    noise = np.random.default_rng(seed).normal(0, 0.07, means.shape)
    return (means + noise).clip(0.01, 0.99).astype(np.float32)


@dataclass
class Files:
    betas: Path
    samples: Path

    def __iter__(self):
        return iter((self.betas, self.samples))


def write_cohort(folder, labels, betas, probes=PROBES):
    folder.mkdir(parents=True, exist_ok=True)
    ids = [f"S{n}" for n in range(len(labels))]
    pd.DataFrame(betas.T, probes, ids).to_csv(folder / "betas.tsv", sep="\t", index_label="probe")
    sheet = {
        "sample_id": ids,
        "patient_id": [f"P{n // 2}" for n in range(len(ids))],
        "label": labels,
        "tissue": [label.split()[0] for label in labels],
        "status": [label.split()[-1] for label in labels],
    }
    pd.DataFrame(sheet).to_csv(folder / "samples.csv", index=False)
    return Files(folder / "betas.tsv", folder / "samples.csv")


def train(*arguments):
    return main([str(argument) for argument in arguments])


def load(folder):
    return MethylationModel(read_bundle(folder))


def calls(model, betas):
    return [decide(outcome, model.manifest, tumour="assumed") for outcome in model.run(betas)]


def hide(betas, share, seed=0):
    chance = np.random.default_rng(seed).random(betas.shape)
    return np.where(chance < share, np.float32("nan"), betas)
