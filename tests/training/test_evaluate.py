"""`oncoserve-train evaluate`, on synthetic samples around a starter's class means."""

import json

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from oncoserve.registry import STARTERS
from tests.training.cohorts import load, train, write_cohort

MODEL = load(STARTERS / "pan-cancer")
KNOWN = ["COADREAD", "LIHC", "PRAD"]
UNKNOWN = "<b>$x^$</b>"


def around_means(classes, seed=0):
    means = np.array([MODEL.manifest.class_means[name] for name in classes])
    return (means + np.random.default_rng(seed).normal(0, 0.02, means.shape)).clip(0.005, 0.995)


def write(folder, labels, betas):
    """With the probes in another order than the model's."""
    return write_cohort(folder, labels, betas[:, ::-1], MODEL.manifest.probes[::-1])


def test_the_report_agrees_with_the_service(tmp_path, command):
    betas = np.concatenate([around_means(KNOWN * 12), 1 - around_means(["LIHC"] * 4)])
    betas[0, 3:] = np.nan
    labels = KNOWN * 12 + [UNKNOWN] * 4
    labels[1] = labels[4] = "PRAD"
    files = write(tmp_path, labels, betas)
    assert train("evaluate", "pan-cancer", *files, "--out", tmp_path / "out") == 0
    report = json.loads((tmp_path / "out/report.json").read_text())

    printed = command("predict", files.betas, "--model", "pan-cancer", "--format", "json")
    answers = json.loads(printed)["predictions"]
    called = [a["label"] == label for a, label in zip(answers, labels, strict=True) if a["label"]]
    assert (report["samples"], report["samples_scored"]) == (40, 35)
    assert report["sha256"] == answers[0]["model"]["sha256"]
    assert report["call_rate"] == pytest.approx(len(called) / 40, abs=1e-4)
    assert report["precision_of_calls"] == pytest.approx(np.mean(called), abs=1e-4)
    assert report["accuracy"] == pytest.approx(33 / 35, abs=1e-4)
    # Wilson's interval for 33 of 35.
    assert report["accuracy_interval"] == pytest.approx([0.8139, 0.9842], abs=1e-3)
    assert {"outcome": "no call: low_coverage", "samples": 1} in report["outcomes"]
    assert {"true": "PRAD", "top": "LIHC", "samples": 2} in report["confusion_matrix"]
    prad = next(row for row in report["per_class"] if row["class"] == "PRAD")
    assert (prad["recall"], prad["precision"]) == (round(12 / 14, 4), 1)
    scores = MODEL.probabilities(betas[1:36].astype("f4"))[:, MODEL.manifest.classes.index("PRAD")]
    area = roc_auc_score(np.array(labels[1:36]) == "PRAD", scores)
    assert report["roc"][-1] == {"class": "PRAD", "roc_auc": pytest.approx(area, abs=1e-3)}
    assert report["unknown_classes"] == [
        {"label": UNKNOWN, "samples": 4, "refused": 1, "called_as": ""}
    ]
    peers = {row["classifier"]: row["accuracy"] for row in report["peers"]}
    assert list(peers) == ["model", "random forest", "SVM", "logistic regression"]
    assert all(0.8 < accuracy < 1 for accuracy in peers.values())
    assert report["missingness"][-1]["call_rate"] < report["missingness"][0]["call_rate"]
    assert "only if none of these patients" in report["caveat"]

    page = (tmp_path / "out/report.html").read_text()
    assert page.count("<img") == 5
    assert UNKNOWN not in page
    assert "&lt;b&gt;$x^$" in page


def test_a_folder_one_class_and_the_training_samples_themselves(tmp_path, capsys):
    means = np.array([MODEL.manifest.class_means["LIHC"]] * 3)
    files = write(tmp_path, ["lihc"] * 3, means)
    assert train("evaluate", STARTERS / "pan-cancer", *files, "--out", tmp_path / "out") == 0
    report = json.loads((tmp_path / "out/report.json").read_text())
    assert (report["accuracy"], report["mcc"], len(report["peers"])) == (1, None, 1)
    assert "trained the model, so its figures here mean nothing" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("model", "label", "message"),
    [
        ("absent", "LIHC", "neither a bundle's folder nor an installed model"),
        ("lung-genes", "LIHC", "not a methylation model"),
        ("pan-cancer", "liver", "No label is a class of pan-cancer"),
        ("malignancy", "Tumor", "No sample has enough of the probes of malignancy"),
    ],
)
def test_what_cannot_be_evaluated_is_refused(tmp_path, capsys, model, label, message):
    files = write(tmp_path, [label] * 3, around_means(["LIHC"] * 3))
    assert train("evaluate", model, *files, "--out", tmp_path / "out") == 1
    assert message in capsys.readouterr().err
