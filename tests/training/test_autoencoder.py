"""`oncoserve-train autoencoder`: its bundle, its retrieval and its report."""

import json

import numpy as np
import pandas as pd
import pytest

from oncoserve.graph import Graph
from tests.training.cohorts import CLASSES, N_PROBES, PROBES, calls, draw, hide, load, train
from training.autoencoder import command
from training.autoencoder.stages import PRESETS, to_compare

NEW_LABELS = CLASSES * 10
NEW = draw(NEW_LABELS, seed=2)


@pytest.fixture(scope="module")
def default(cohort, tmp_path_factory):
    out = tmp_path_factory.mktemp("autoencoder") / "default"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(command, "to_compare", lambda own: [to_compare(own)[0], own])
        options = ("--epochs", 5, "--repeats", 2, "--code-units", 24, "--compare-stages")
        assert train("autoencoder", *cohort, "--out", out, *options) == 0
    return out


@pytest.fixture(scope="module")
def paper(cohort, tmp_path_factory):
    out = tmp_path_factory.mktemp("autoencoder") / "paper"
    bases = np.random.default_rng(0).choice(list("ACGT"), (80, 122))
    annotation = {
        "probe_id": PROBES[:80],
        "top_genomic_seq": ["".join(row) for row in bases],
        "gene_symbol": [f"GENE{n}" for n in range(80)],
    }
    pd.DataFrame(annotation).to_parquet(out.with_name("probes.parquet"))
    options = ("--preset", "paper", "--epochs", 5, "--repeats", 1, "--keep-sample-ids")
    annotated = ("--annotation", out.with_name("probes.parquet"))
    assert train("autoencoder", *cohort, "--out", out, *options, *annotated) == 0
    return out


@pytest.fixture(params=["default", "paper"])
def folder(request):
    return request.getfixturevalue(request.param)


def report_of(folder):
    return json.loads((folder / "report/report.json").read_text())


def test_it_names_new_samples_and_their_neighbours(folder):
    for outcome, truth in zip(load(folder).run(NEW), NEW_LABELS, strict=True):
        assert next(iter(outcome.scores)) == truth
        assert [neighbour.label for neighbour in outcome.neighbours] == [truth] * 5
        distances = [neighbour.distance for neighbour in outcome.neighbours]
        assert distances == sorted(distances)


def test_an_unknown_tumour_gets_no_label(folder):
    assert not any(d.label for d in calls(load(folder), draw(["liver tumour"] * 50, seed=3)))


def test_a_sample_scores_the_same_alone_as_in_a_batch(folder):
    graph = Graph((folder / "model.onnx").read_bytes(), n_inputs=N_PROBES, n_classes=4)
    betas = np.concatenate([NEW[:4], hide(NEW[4:8], 0.3)])
    together = graph.run(betas)
    for row in range(len(betas)):
        for name, alone in graph.run(betas[[row]]).items():
            np.testing.assert_allclose(alone[0], together[name][row], atol=1e-4)


def test_sample_ids_are_kept_only_if_asked_for(default, paper, cohort):
    assert not any(reference.sample_id for reference in load(default).manifest.references)
    betas = pd.read_csv(cohort.betas, sep="\t", index_col=0)["S7"].to_numpy("f4")
    nearest = load(paper).run(betas[None])[0].neighbours[0]
    assert (nearest.sample_id, nearest.label) == ("S7", "lung tumour")
    assert nearest.distance < 0.01


def test_the_report_has_the_papers_figures(default):
    report = report_of(default)
    assert report["protocol"] == "mean of 2 random 75/9/16 splits by patient"
    overall, colon, lung = report["per_tissue"]
    assert (overall["tissue"], colon["tissue"], lung["tissue"]) == ("all", "colon", "lung")
    assert overall["samples"] == colon["samples"] + lung["samples"] == pytest.approx(38, abs=3)
    assert overall["sensitivity"] == overall["specificity"] == overall["mcc"] == 1
    assert sum(cell["samples"] for cell in report["confusion_matrix"]) == overall["samples"]
    assert [row["stages"] for row in report["stage_comparison"]] == ["none", "scaling"]
    assert [row["sample_id"] for row in report["left_out"]] == ["S0"]
    assert (default / "report/report.html").read_text().count("<img") == 3


def test_the_paper_preset_reports_its_cap_and_its_probes_with_no_sequence(paper):
    report = report_of(paper)
    assert report["stages"] == "dbn imputation, scaling, pls, sne"
    assert report["probes_with_no_sequence"] == N_PROBES - 80
    assert 1 < report["pls_components"] <= N_PROBES
    assert load(paper).manifest.genes[PROBES[3]] == "GENE3"


def test_the_comparison_tries_each_stage_alone_and_all_together():
    assert [stages.description for stages in to_compare(PRESETS["default"])] == [
        *("none", "dbn imputation", "regression imputation", "mean imputation"),
        *("scaling", "pls", "sne", "dbn imputation, scaling, pls, sne"),
    ]
