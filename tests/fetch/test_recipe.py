"""The recipe of docs/tcga.md, from the stand-in to a served model, on synthetic betas."""

import json

import numpy as np
import pandas as pd

from service.cli import main as oncoserve
from training.cli import main as train

STUDIES = ("BRCA", "OV", "STAD")
N_PROBES = 240


def gdc_file(rng, study, is_tumour):
    betas = np.random.default_rng(0).choice([0.15, 0.75], N_PROBES)
    if is_tumour:
        changed = np.arange(N_PROBES) % 4
        betas = np.where((changed == 3) | (changed == STUDIES.index(study)), 0.9 - betas, betas)
    betas += rng.uniform(-0.1, 0.1, N_PROBES)
    return "".join(f"cg{n:08}\t{beta:.6f}\n" for n, beta in enumerate(betas)).encode()


def test_from_fetch_to_a_served_model(stand_in, fetch, out, start_app, tmp_path, monkeypatch):
    rng = np.random.default_rng(1)
    for n in range(72):
        study = STUDIES[n % 3]
        for code in ("01", "11") if n < 24 else ("01",):
            path = stand_in.add_gdc_file(
                f"TCGA-AA-{n:04}-{code}A-11D-0001-05",
                gdc_file(rng, study, is_tumour=code == "01"),
                project=f"TCGA-{study}",
                sample_type="Primary Tumor" if code == "01" else "Solid Tissue Normal",
            )
            stand_in.faults[path] = [["cut"], ["429"], ["html"], []][n % 4]
    monkeypatch.chdir(tmp_path)
    cohort = ["store", str(out / "samples.csv")]
    short_ga = ["--generations", "2", "--repeats", "2", "--workers", "1"]

    assert fetch("gdc", "--preset", "paper-27k") == 0
    assert train(["import", str(out / "betas"), "--out", "store"]) == 0
    assert train(["select", *cohort, "--method", "ga", *short_ga, "--out", "picked"]) == 0
    assert train(["mlp", *cohort, "--probes", "picked/probes.txt", "--out", "pilot"]) == 0
    assert oncoserve(["models", "add", "pilot"]) == 0

    manifest = json.loads((tmp_path / "pilot/manifest.json").read_text())
    used = json.loads((tmp_path / "picked/selection.json").read_text())["patients"]
    sheet = pd.read_csv(out / "samples.csv")
    tested = {name: each["n_samples"] for name, each in manifest["metrics"]["per_class"].items()}
    assert tested == sheet.label[~sheet.patient_id.isin(used)].value_counts().to_dict()
    client = start_app()
    for study, label in [*zip(STUDIES, STUDIES, strict=True), ("OV", "normal")]:
        body = gdc_file(rng, study, is_tumour=label != "normal")
        [answer] = client.post("/v1/profiles?model=pilot", content=body).json()["predictions"]
        assert max(answer["scores"], key=answer["scores"].get) == label
