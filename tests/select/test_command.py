import io

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from tests.select.cohorts import N_PLANTED, arguments, make_cohort, run, select
from training.probe_lists import read_selection

SUBTYPE_PROBES = {f"cg{n:08}" for n in range(N_PLANTED)}
LABEL_PROBES = {f"cg{n:08}" for n in range(N_PLANTED, 2 * N_PLANTED)}


@pytest.fixture
def ga(scheduler):
    short = ("--generations", 2, "--inner-generations", 20, "--repeats", 2)
    return ("--method", "ga", "--scheduler", scheduler, *short)


def test_the_ga_keeps_the_probes_that_split_every_type(tmp_path, ga):
    result = select(tmp_path, *make_cohort(), *ga, "--generations", 40, "--min-probes", 5)

    record, history = result["record"], pd.read_csv(io.StringIO(result["history"]))
    # A tenth of the probes are planted.
    assert len(SUBTYPE_PROBES & set(result["probes"])) > 0.6 * len(result["probes"])
    assert set(result["probes"]) < set(result["union"])
    assert len(result["probes"]) == record["in_every_type"]
    sizes = [each["probes"] for each in record["types"].values()]
    assert len(result["probes"]) + len(result["union"]) == sum(sizes)
    last = history[(history.type == "lung") & (history.generation == 40)]
    fitness = record["types"]["lung"]["fitness_over_repeats"]
    assert fitness["last_generation"] == pytest.approx(last.best_fitness.mean(), abs=1e-3)
    assert fitness["ci95_percent"] > 0
    assert Image.open(tmp_path / "out/history.png").format == "PNG"
    assert not (tmp_path / "out/checkpoints").exists()


def test_an_empty_intersection_is_filled_from_the_union(tmp_path, ga):
    cohort = make_cohort([f"tissue{n}" for n in range(12)], n_tumours=10, n_probes=60)

    result = select(tmp_path, *cohort, *ga, "--generations", 1, "--min-probes", 20)

    assert result["record"]["in_every_type"] < 3
    assert len(result["probes"]) == 20
    assert set(result["probes"]) <= set(result["union"])


def test_only_the_most_variable_probes_are_candidates(tmp_path, ga):
    result = select(tmp_path, *make_cohort(), *ga, "--candidates", N_PLANTED)

    assert set(result["union"]) <= SUBTYPE_PROBES


@pytest.mark.parametrize("method", ["ga", "anova", "variance"])
def test_patients_set_aside_have_no_say(tmp_path, ga, method):
    betas, sheet = make_cohort()
    options = (
        (*ga, "--candidates", 60) if method == "ga" else ("--method", method, "--max-probes", 30)
    )
    before = select(tmp_path, betas, sheet, *options)
    used = read_selection(tmp_path / "out/probes.txt").patients
    unseen = ~sheet.patient_id.isin(used)
    assert sheet.patient_id[unseen].nunique() == 18
    assert set(sheet.label[unseen]) == set(sheet.label)
    if method == "ga":
        unseen |= sheet.status == "normal"

    betas[sheet.sample_id[unseen]] = np.random.default_rng(1).random((len(betas), unseen.sum()))

    assert select(tmp_path, betas, sheet, *options) == before


def test_another_seed_gives_another_search(tmp_path, ga):
    first, second = (select(tmp_path, *make_cohort(), *ga, "--seed", seed) for seed in (1, 2))

    assert first["probes"] != second["probes"]
    assert first["record"]["patients"] != second["record"]["patients"]


def test_anova_wants_a_large_difference_and_not_only_a_sure_one(tmp_path):
    betas, sheet = make_cohort(n_tumours=100)
    betas.loc["cg00000100"] = 0.5 + 0.05 * (sheet.label == "LUNG").to_numpy()
    betas.loc["cg00000101"] = np.where(sheet.label == "LUNG", np.nan, betas.loc["cg00000012"])

    strict = select(tmp_path, betas, sheet, "--method", "anova")
    lenient = select(tmp_path, betas, sheet, "--method", "anova", "--min-difference", 0.04)

    assert set(strict["probes"]) == LABEL_PROBES
    assert "cg00000100" in lenient["probes"]


def test_the_default_keeps_the_more_variable_half_of_the_training_samples_probes(tmp_path):
    betas, sheet = make_cohort(n_probes=300)

    result = select(tmp_path, betas, sheet)

    training = betas[sheet.sample_id[sheet.patient_id.isin(result["record"]["patients"])]]
    assert set(result["probes"]) == set(training.var(axis=1).nlargest(150).index)


def test_an_option_of_one_method_implies_it(tmp_path, ga):
    options = (ga[2:], ("--min-difference", 0.1))

    results = [select(tmp_path, *make_cohort(), *each) for each in options]

    assert [result["record"]["method"] for result in results] == ["ga", "anova"]
    assert not results[1]["history"]


@pytest.mark.parametrize(
    ("columns", "types"),
    [
        (["sample_id", "label"], ["COLON", "LUNG"]),
        (["sample_id", "tissue", "status"], ["colon", "lung"]),
        (["sample_id", "patient_id"], ["tumour"]),
    ],
)
def test_the_ga_does_without_optional_columns(tmp_path, ga, columns, types):
    betas, sheet = make_cohort()

    result = select(tmp_path, betas, sheet[columns], *ga)

    assert list(result["record"]["types"]) == types


def test_a_small_narrow_cohort_is_searched_as_one_type(tmp_path, ga):
    betas, sheet = make_cohort(["a", "b", "c"], n_tumours=4)

    result = select(tmp_path, betas[:3], sheet, *ga)

    assert list(result["record"]["types"]) == ["all"]
    assert len(result["probes"]) >= 2


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"status": "normal"}, ["--method", "ga"], "clusters tumours"),
        ({"label": "same"}, ["--method", "anova"], "two labels"),
        ({}, ["--method", "anova", "--min-difference", 0.9], "Lower --min-difference"),
        ({}, ["--method", "ga", "--min-probes", 121], "120 usable"),
        ({}, ["--test-share", 0], "set some aside"),
    ],
)
def test_what_cannot_be_selected_is_explained(tmp_path, capsys, change, options, message):
    betas, sheet = make_cohort()

    assert run(arguments(tmp_path, betas, sheet.assign(**change), *options)) == 1

    assert message in capsys.readouterr().err
    assert not (tmp_path / "out/probes.txt").exists()
