import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.metrics import adjusted_rand_score, calinski_harabasz_score

from benchmarks.selection_plain import PlainScorer
from training.matrix import MemoryMatrix
from training.select.anova import f_test
from training.select.gram import Grams, to_levels
from training.select.inner import Scorer
from training.select.moments import Moments
from training.select.outer import Child, Score, Search, evolve
from training.select.progress import half_interval

seeded = settings(max_examples=20, deadline=None, derandomize=True)
seeds = st.integers(0, 2**32)


def everything(n_probes, labels=None, seed=0):
    return Child(np.packbits(np.ones(n_probes, bool)), labels, seed)


def make_search(**changes):
    usual = {"n_probes": 200, "min_probes": 1, "n_generations": 30, "n_inner_generations": 20}
    return Search(**usual | {"population": 12, "n_repeats": 2, "seed": (0,)} | changes)


@seeded
@given(seed=seeds, n_probes=st.integers(1, 5000))
def test_an_updated_gram_matrix_is_exact(seed, n_probes):
    rng = np.random.default_rng(seed)
    # The largest levels, all of one sign, are the ones that float32 would round.
    levels = rng.integers(-128, -120, (n_probes, 7), np.int8)
    grams, bits = Grams(levels), rng.random(n_probes) < 0.9
    for share in (0, 0.01, 0.3, 1):
        bits ^= rng.random(n_probes) < share
        chosen = levels[bits].astype(np.int64)

        assert_array_equal(grams.of(np.packbits(bits)), chosen.T @ chosen)


def test_a_gap_takes_the_mean_of_its_probe_and_not_zero():
    betas = np.array([[0, 0.8], [1, np.nan], [0.2, 0.4]], np.float32)

    assert_allclose((to_levels(betas).T + 128.0) / 255, [[0, 0.8], [1, 0.6], [0.2, 0.4]], atol=2e-3)


@seeded
@given(seed=seeds, n_samples=st.integers(6, 60), n_probes=st.integers(5, 50))
def test_fitness_is_scikit_learns_index_and_plain_numpy_ends_on_it(seed, n_samples, n_probes):
    levels = to_levels(np.random.default_rng(seed).random((n_samples, n_probes), np.float32))
    children = [everything(n_probes, seed=seed)]

    [ours], [plain] = Scorer(levels, 25)(children), PlainScorer(levels, 25)(children)

    assert ours.fitness == pytest.approx(calinski_harabasz_score(levels.T * 1.0, ours.labels))
    assert ours.fitness == pytest.approx(plain.fitness, rel=1e-12)


@pytest.mark.parametrize("n_clusters", [2, 3, 5])
def test_the_inner_ga_finds_planted_clusters_and_their_number(n_clusters):
    rng = np.random.default_rng(0)
    truth = np.arange(80) % n_clusters
    betas = rng.uniform(0.2, 0.8, (n_clusters, 60))[truth] + rng.uniform(-0.2, 0.2, (80, 60))

    [score] = Scorer(to_levels(betas), 200)([everything(60)])

    assert adjusted_rand_score(truth, score.labels) == 1


def test_the_inner_ga_improves_on_its_start_and_never_loses_what_it_inherits():
    levels = to_levels(np.random.default_rng(0).random((60, 30), np.float32))

    [start], [evolved] = (Scorer(levels, n)([everything(30)]) for n in (0, 200))
    [heir] = Scorer(levels, 1)([everything(30, evolved.labels, seed=1)])

    assert start.fitness < evolved.fitness <= heir.fitness


def test_identical_samples_have_no_fitness():
    [score] = Scorer(to_levels(np.full((9, 8), 0.3, np.float32)), 20)([everything(8)])

    assert score.fitness == 0


def fewer_is_fitter(children):
    counts = [np.bitwise_count(child.chromosome).sum() for child in children]
    return [Score(1 / (1 + count), np.zeros(6, np.uint8)) for count in counts]


def test_the_best_never_gets_worse_and_drift_stops_at_the_floor():
    *_, free = evolve(make_search(n_generations=60), fewer_is_fitter)
    states = list(evolve(make_search(n_generations=60, min_probes=80), fewer_is_fitter))

    assert (np.diff(free.history[..., 0], axis=0) >= 0).all()
    assert len(free.best_probes()) < 70
    assert min(np.bitwise_count(state.chromosomes).sum(axis=2).min() for state in states) == 80


def test_mutation_flips_up_to_a_twentieth_of_the_bits():
    search = make_search(n_probes=100_000, n_generations=1, population=100, n_repeats=1)
    first = next(evolve(search, fewer_is_fitter))
    clones = first._replace(chromosomes=np.repeat(first.chromosomes[:, :1], 100, axis=1))

    [second] = evolve(search, fewer_is_fitter, clones)

    flipped = np.bitwise_count(second.chromosomes ^ clones.chromosomes).sum(axis=2) / 100_000
    assert 0.04 < flipped.max() < 0.053


@seeded
@given(seed=seeds, n_groups=st.integers(2, 5))
def test_anova_matches_scipy_where_values_are_missing(seed, n_groups):
    rng = np.random.default_rng(seed)
    betas = rng.random((60, 9), np.float32)
    betas[rng.random(betas.shape) < 0.1] = np.nan
    groups = np.array_split(rng.permutation(60)[:50], n_groups)

    f, p = f_test(Moments.of(MemoryMatrix([""] * 60, [""] * 9, betas), groups))

    expected = stats.f_oneway(*(betas[rows].astype(float) for rows in groups), nan_policy="omit")
    assert_allclose(f, expected.statistic, rtol=1e-6)
    assert_allclose(p, expected.pvalue, rtol=1e-6)


def test_the_interval_is_students():
    values = np.array([3.0, 4.5, 4, 7, 5])

    low, high = stats.ttest_1samp(values, 0).confidence_interval(0.95)

    assert half_interval(values) == pytest.approx((high - low) / 2)
