"""The shipped models: their cards, the example, real files, and the probes that drove a call."""

import json
from pathlib import Path

import numpy as np
import pytest

from oncoserve.bundles import read_bundle
from oncoserve.methylation.decide import decide
from oncoserve.methylation.drivers import find_drivers
from oncoserve.methylation.model import MethylationModel
from oncoserve.registry import EXAMPLE_PROFILE, STARTERS

ROOT = Path(__file__).parents[2]
FILES = ROOT.parent / "shared/data/files"
NAMES = ["malignancy", "pan-cancer", "autoencoder"]


@pytest.fixture(scope="module", params=NAMES)
def model(request):
    return MethylationModel(read_bundle(STARTERS / request.param))


def class_means(model):
    return np.array(list(model.manifest.class_means.values()), np.float32)


def answers(command, path):
    predictions = json.loads(command("predict", path, "--format", "json"))["predictions"]
    return {prediction["model"]["name"]: prediction for prediction in predictions}


def test_the_starters_stay_under_10_mb():
    assert sum(path.stat().st_size for path in STARTERS.rglob("*")) < 10_000_000


def test_the_two_copies_of_the_example_are_the_same():
    assert (ROOT / "examples" / EXAMPLE_PROFILE.name).read_bytes() == EXAMPLE_PROFILE.read_bytes()


def test_every_starter_calls_the_example(command):
    labels = {name: answer["label"] for name, answer in answers(command, EXAMPLE_PROFILE).items()}
    assert labels == dict(zip(NAMES, ["tumour", "COADREAD", "colon tumour"], strict=True))


def test_a_card_says_what_a_user_must_know(model):
    manifest = model.manifest
    assert list(manifest.array_coverage) == ["27K", "450K", "EPIC", "EPICv2"]
    assert manifest.training_data.credit
    assert all(manifest.tissues.values())
    assert "It knows no" in (said := " ".join(manifest.limitations))
    assert "no external validation" in said
    assert not any(reference.sample_id for reference in manifest.references)


def test_nonsense_gets_no_call(model):
    rng = np.random.default_rng(0)
    means = class_means(model)
    constants = np.linspace(0, 1, 51, dtype="f4")[:, None].repeat(means.shape[1], axis=1)
    shuffled = rng.permuted(np.tile(means, (10, 1)), axis=1)
    betas = np.concatenate([constants, shuffled, 1 - means, rng.random(constants.shape, "f4")])
    outcomes = model.run(betas)
    assert all(np.isfinite(outcome.novelty) for outcome in outcomes)
    assert not any(decide(o, model.manifest, tumour="assumed").label for o in outcomes)


def test_the_drivers_are_the_probes_that_the_call_most_needs(model):
    betas = class_means(model)[-1]
    betas[::5] = np.nan
    drivers = find_drivers(model, betas, most=5)
    top = model.manifest.classes.index(drivers.top_class)
    columns = [model.manifest.probes.index(driver.probe_id) for driver in drivers.probes]

    def log_odds(hidden):
        without = betas.copy()
        without[hidden] = np.nan
        scores = model.probabilities(without[None])[0].astype(float)
        return np.log(scores[top] / np.delete(scores, top).sum())

    effects = np.array([log_odds([]) - log_odds([column]) for column in range(len(betas))])
    expected = np.sort(effects)[::-1][:5]
    assert [driver.effect for driver in drivers.probes] == pytest.approx(expected, abs=1e-3)
    assert effects[columns] == pytest.approx(expected, abs=1e-3)
    assert [driver.beta for driver in drivers.probes] == pytest.approx(betas[columns])
    assert [driver.class_mean for driver in drivers.probes] == pytest.approx(betas[columns])
    assert any(driver.gene for driver in drivers.probes)


@pytest.mark.skipif(not FILES.exists(), reason="../shared/data is absent")
@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("gdc_sesame_27k_breast_tumour.txt", "breast tumour"),
        ("tcga_legacy_27k_colon_tumour.txt", "colon tumour"),
    ],
)
def test_real_27k_tumours(command, name, label):
    given = answers(command, FILES / name)
    assert given["malignancy"]["label"] == "tumour"
    assert given["pan-cancer"]["reason"] == "low_coverage"
    assert given["autoencoder"]["label"] == given["autoencoder"]["neighbours"][0]["label"] == label
