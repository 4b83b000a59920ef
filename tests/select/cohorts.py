"""Synthetic cohorts with planted probes, and a way to run `select` on them."""

import json

import numpy as np
import pandas as pd

from oncoserve.commands import run_program
from training.select import command

N_PLANTED = 12


def make_cohort(tissues=("colon", "lung"), n_tumours=30, n_probes=120, seed=0):
    """The first probes split each tissue's tumours in two, and the next tell the labels apart.
    The rest is noise. A fifth of the patients also have a normal."""
    rng = np.random.default_rng(seed)
    rows, betas = [], []
    for index, tissue in enumerate(tissues):
        for n in range(n_tumours):
            for status in ("tumour", "normal") if n % 5 == 0 else ("tumour",):
                label = tissue.upper() if status == "tumour" else "normal"
                rows.append((f"{tissue}{n}{status}", f"{tissue}{n}", label, tissue, status))
                sample = rng.uniform(0.3, 0.7, n_probes)
                sample[:N_PLANTED] += 0.25 if n % 2 else -0.25
                if status == "tumour":
                    sample[N_PLANTED + index : 2 * N_PLANTED : len(tissues)] += 0.29
                betas.append(sample)
    sheet = pd.DataFrame(rows, columns=["sample_id", "patient_id", "label", "tissue", "status"])
    probes = [f"cg{n:08}" for n in range(n_probes)]
    return pd.DataFrame(np.transpose(betas).round(4), probes, sheet.sample_id.tolist()), sheet


def arguments(folder, betas, sheet, *options):
    folder.mkdir(exist_ok=True)
    betas.to_csv(folder / "betas.csv", index_label="probe")
    sheet.to_csv(folder / "samples.csv", index=False)
    files = [folder / "betas.csv", folder / "samples.csv"]
    return list(map(str, ["select", *files, "--out", folder / "out", *options]))


def run(argv):
    return run_program("oncoserve-train", "", [command.add_parser], argv)


def select(folder, betas, sheet, *options):
    assert run(arguments(folder, betas, sheet, *options)) == 0
    return read_result(folder / "out")


def read_result(out):
    result = {name: (out / f"{name}.txt").read_text().split() for name in ("probes", "union")}
    history = out / "history.csv"
    return result | {
        "record": json.loads((out / "selection.json").read_text()),
        "history": history.exists() and history.read_text(),
    }
