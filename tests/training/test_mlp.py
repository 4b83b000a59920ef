"""`oncoserve-train mlp`, and what its bundle makes of new samples."""

import json

import numpy as np
import pytest
import torch

from oncoserve.errors import BundleError
from tests.training.cohorts import (
    CLASSES,
    MEANS,
    N_PROBES,
    PROBES,
    calls,
    draw,
    hide,
    load,
    train,
    write_cohort,
)
from training import export
from training.mlp import search

NEW_LABELS = CLASSES * 25
NEW = draw(NEW_LABELS, seed=2)


@pytest.fixture(scope="module")
def folder(cohort, tmp_path_factory):
    out = tmp_path_factory.mktemp("mlp") / "tissues"
    array = out.with_name("array.txt")
    array.write_text("\n".join(PROBES[:24]))
    assert train("mlp", *cohort, "--out", out, "--epochs", 6, "--array", f"small={array}") == 0
    return out


@pytest.fixture(scope="module")
def model(folder):
    return load(folder)


def test_the_card_describes_the_run(model):
    manifest = model.manifest
    assert (manifest.name, manifest.classes, manifest.probes) == ("tissues", CLASSES, PROBES)
    assert manifest.normal_classes == ["colon normal", "lung normal"]
    assert not manifest.assumes_tumour
    assert manifest.training_data.n_samples == 119
    assert manifest.array_coverage == {"small": 0.25}
    assert manifest.metrics.protocol == "5-fold cross-validation by patient"
    assert manifest.metrics.accuracy == manifest.metrics.roc_auc_macro == 1
    assert np.allclose(manifest.class_means["lung tumour"], MEANS["lung tumour"], atol=0.05)
    assert any("no external validation" in line for line in manifest.limitations)


def test_the_bundle_holds_no_sample_id_and_no_path(folder):
    assert sorted(path.name for path in folder.iterdir()) == ["manifest.json", "model.onnx"]
    assert '"S1"' not in (folder / "manifest.json").read_text()
    assert b"network.py" not in (folder / "model.onnx").read_bytes()


@pytest.mark.parametrize(("missing", "least_called"), [(0, 0.8), (0.4, 0.5)])
def test_new_samples_are_called_and_never_wrongly(model, missing, least_called):
    labels = [decision.label for decision in calls(model, hide(NEW, missing))]
    assert all(label in (None, truth) for label, truth in zip(labels, NEW_LABELS, strict=True))
    assert np.mean([label is not None for label in labels]) >= least_called


def test_an_absent_probe_is_not_zero(model):
    gaps = hide(NEW, 0.4)
    assert not any(decision.label for decision in calls(model, np.nan_to_num(gaps)))


STRANGERS = {
    "shuffled": np.random.default_rng(0).permuted(NEW, axis=1),
    "constant": np.linspace(0, 1, 101, dtype="f4")[:, None].repeat(N_PROBES, axis=1),
    "uniform": np.random.default_rng(0).random(NEW.shape, "f4"),
    "inverted": 1 - NEW,
    "unknown tumour": draw(["liver tumour"] * 100, seed=3),
}


@pytest.mark.parametrize("kind", STRANGERS)
def test_what_it_never_saw_gets_no_label(model, kind):
    assert {decision.reason for decision in calls(model, STRANGERS[kind])} == {
        "out_of_distribution"
    }
    assert all(np.isfinite(outcome.novelty) for outcome in model.run(STRANGERS[kind]))


def test_a_normal_with_a_part_of_an_unknown_tumour_is_not_called_normal(model):
    betas = draw(["lung normal"] * 50, seed=4)
    betas[:, ::4] = draw(["liver tumour"] * 50, seed=5)[:, ::4]
    assert not any(decision.label == "lung normal" for decision in calls(model, betas))


def test_it_is_served_once_added(folder, command, tmp_path):
    profile = tmp_path / "sample.txt"
    rows = [f"{probe}\t{beta:.3f}\n" for probe, beta in zip(PROBES, NEW[1], strict=True)]
    profile.write_text("".join(reversed(rows)))
    command("models", "add", folder)
    answer = json.loads(command("predict", profile, "--model", "tissues", "--format", "json"))
    assert answer["predictions"][0]["label"] == "colon tumour"


def test_probes_picked_from_noise_do_not_flatter_the_figures(tmp_path):
    """Picked on all samples, 20 of 3,000 noise probes would give over 80%."""
    labels = ["a tumour", "b tumour"] * 40
    betas = np.random.default_rng(0).random((80, 3000)).round(3)
    files = write_cohort(tmp_path, labels, betas, [f"cg{n:08}" for n in range(3000)])
    options = ("--max-probes", 20, "--epochs", 2, "--repeats", 2, "--hidden", 32)
    assert train("mlp", *files, "--out", tmp_path / "noise", *options) == 0
    manifest = load(tmp_path / "noise").manifest
    assert len(manifest.probes) == 20
    assert manifest.metrics.protocol == "mean of 2 random 70/30 splits by patient"
    assert manifest.metrics.accuracy < 0.7
    assert manifest.call_metrics[0].call_rate < 0.1
    assert manifest.assumes_tumour


def test_the_search_and_an_imputer_on_a_list_of_probes(cohort, tmp_path, monkeypatch):
    monkeypatch.setattr(search, "LEARNING_RATES", (1e-9, 0.01))
    monkeypatch.setattr(search, "WIDTHS", (16,))
    monkeypatch.setattr(search, "DEPTHS", (2,))
    (tmp_path / "probes.txt").write_text("\n".join(PROBES[:30]))
    options = ("--probes", tmp_path / "probes.txt", "--search", "--impute", "regression")
    assert (
        train("mlp", *cohort, "--out", tmp_path / "m", "--epochs", 4, "--repeats", 1, *options) == 0
    )
    model = load(tmp_path / "m")
    assert model.manifest.probes == PROBES[:30]
    assert model.manifest.method.startswith("MLP, 16-8")
    assert any("came from a list" in line for line in model.manifest.limitations)
    top = model.probabilities(hide(NEW[:, :30], 0.3)).argmax(axis=1)
    assert np.mean(np.array(CLASSES)[top] == NEW_LABELS) > 0.9


def test_a_graph_that_differs_from_torch_is_refused(folder):
    class Other(torch.nn.Module):
        def forward(self, betas):
            return betas[:, :4].softmax(dim=1), betas[:, 0]

    with pytest.raises(BundleError, match="probabilities differs"):
        export.check_graph((folder / "model.onnx").read_bytes(), Other(), NEW)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--label", "subtype"), "There is no column 'subtype'"),
        (("--version", "v1"), "numbers and dots"),
    ],
)
def test_bad_options_are_refused_before_training(cohort, tmp_path, capsys, options, message):
    assert train("mlp", *cohort, "--out", tmp_path / "m", *options) == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["colon tumour"] * 40, "needs two classes and 10 patients"),
        (CLASSES * 2, "needs two classes and 10 patients"),
        (["colon tumour"] * 40 + ["lung normal"], "a split: 20 colon tumour, 1 lung normal"),
    ],
)
def test_one_class_or_a_few_patients_are_refused(tmp_path, capsys, labels, message):
    files = write_cohort(tmp_path, labels, draw(labels, seed=0))
    assert train("mlp", *files, "--out", tmp_path / "m") == 1
    assert message in capsys.readouterr().err


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
@pytest.mark.parametrize("method", [("mlp",), ("autoencoder", "--preset", "paper")])
def test_training_on_a_gpu(cohort, tmp_path, method):
    options = ("--out", tmp_path / "m", "--epochs", 6, "--repeats", 1, "--device", "cuda")
    assert train(*method, *cohort, *options) == 0
    assert load(tmp_path / "m").manifest.metrics.accuracy > 0.9
