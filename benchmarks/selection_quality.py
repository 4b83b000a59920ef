"""Compares the selectors on a real cohort, through the commands themselves.

    python benchmarks/selection_quality.py DATA/cohorts/colon [--seeds 5]

For each seed, every selector sees the same training patients and gives as many probes as the GA.
`mlp --probes` then reports its MCC on the patients set aside. Separation is the best
Calinski-Harabasz index of scikit-learn's k-means on a type's tumours, over that of random sets.
"""

import argparse
import json
import sys
import tempfile
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.metrics import calinski_harabasz_score

from training.cli import main as train

METHODS = ("ga", "anova", "variance", "random")
N_RANDOM_SETS = 20


def run(*arguments):
    with redirect_stdout(sys.stderr):
        if train(list(map(str, arguments))):
            sys.exit(1)


def separation(tumours):
    clusterings = (KMeans(k, n_init=5, random_state=0).fit_predict(tumours) for k in (2, 3, 4))
    return max(calinski_harabasz_score(tumours, labels) for labels in clusterings)


def compare(cohort, sheet, work, seed, ga_options):
    """A row per method."""
    files = (cohort / "betas.tsv.gz", work / "samples.csv", "--seed", seed)
    run("select", *files, "--method", "ga", *ga_options, "--out", work / "ga")
    record = json.loads((work / "ga/selection.json").read_text())
    for method in METHODS[1:]:
        size = ("--min-probes", record["probes"], "--max-probes", record["probes"])
        run("select", *files, "--method", method, *size, "--out", work / method)
    rows = []
    for method in METHODS:
        probes = work / method / "probes.txt"
        run("mlp", *files, "--probes", probes, "--out", work / f"model-{method}")
        manifest = json.loads((work / f"model-{method}/manifest.json").read_text())
        n_probes = len(probes.read_text().split())
        rows.append({"method": method, "probes": n_probes, "MCC": manifest["metrics"]["mcc"]})

    if len(record["types"]) == 1:
        betas = pd.read_csv(files[0], sep="\t", index_col=0).T
        betas = betas.loc[sheet.sample_id[sheet.status != "normal"]].dropna(axis=1, how="all")
        is_used = sheet.set_index("sample_id").patient_id[betas.index].isin(record["patients"])
        betas = betas.fillna(betas[is_used].mean())
        for side, tumours in (("training", betas[is_used]), ("held-out", betas[~is_used])):
            sets = (tumours.sample(n_probes, axis=1, random_state=n) for n in range(N_RANDOM_SETS))
            chance = [separation(each) for each in sets]
            for row in rows:
                ours = separation(
                    tumours[(work / row["method"] / "probes.txt").read_text().split()]
                )
                row[f"separation, {side}"] = ours / np.mean(chance)
            rows[-1][f"best random, {side}"] = max(chance) / np.mean(chance)
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cohort", type=Path, help="a folder with betas.tsv.gz and samples.csv")
    parser.add_argument("--seeds", type=int, default=5)
    args, ga_options = parser.parse_known_args()
    sheet = pd.read_csv(args.cohort / "samples.csv")
    # In `colon`, the tumour of a patient who also gave a normal has R's ".1" after the patient id.
    sheet["patient_id"] = sheet.patient_id.replace(r"^(TCGA-..-....)\.1$", r"\1", regex=True)
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        sheet.to_csv(Path(folder, "samples.csv"), index=False)
        for seed in range(args.seeds):
            rows += compare(args.cohort, sheet, Path(folder), seed, ga_options)
    table = pd.DataFrame(rows).groupby("method", sort=False).agg(["mean", "min", "max"])
    print(table.T.round(3).to_string())


if __name__ == "__main__":
    main()
