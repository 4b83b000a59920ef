"""Calibration, thresholds and prediction sets, on scores whose true error rates are known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax

from training.trust.assess import (
    calibration_error,
    call_metrics,
    cross_fit_calls,
    make_calls,
    precision_curve,
)
from training.trust.held_out import LEVELS, HeldOut
from training.trust.thresholds import Policy, derive_thresholds

CLASSES = ["a", "b", "c", "d"]
POLICY = Policy(
    classes=CLASSES,
    normal_classes=[],
    patients_per_class=dict.fromkeys(CLASSES, 500),
    precision=0.99,
)


def simulate(n_samples, seed, *, signal=3.5, loss=0.4):
    """Logits that overstate the evidence, and more so as probes go missing."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(4, size=n_samples)
    missing = np.repeat(np.float32(LEVELS)[:, None], n_samples, axis=1)
    strength = signal * (1 - loss * missing[..., None])
    evidence = strength * np.eye(4)[labels] + rng.normal(size=(len(LEVELS), n_samples, 4))
    return HeldOut(
        rows=np.arange(n_samples),
        labels=labels,
        logits=(2.5 * signal * evidence).astype("f4"),
        novelty=rng.normal(size=missing.shape).astype("f4"),
        missing=missing,
    )


def thresholds_of(known, policy=POLICY):
    return derive_thresholds(known, known.probabilities(known.fit_calibration()), policy)


@pytest.mark.parametrize("precision", [0.95, 0.99])
def test_the_promises_hold_on_new_samples(precision):
    known, new = simulate(3000, 0, signal=2.8), simulate(10_000, 1, signal=2.8)
    thresholds = thresholds_of(known, replace(POLICY, precision=precision))
    calls = make_calls(new, new.probabilities(known.fit_calibration()), thresholds, CLASSES)
    levels = call_metrics(calls, new.labels)
    raw = softmax(new.logits[-1], axis=1)
    assert calibration_error(raw.max(axis=1), raw.argmax(axis=1) == new.labels) > 0.1
    assert all(level.calibration_error < 0.02 for level in levels)
    assert all(level.candidates_hold_truth > precision - 0.015 for level in levels)
    assert levels[0].mean_candidates < 2
    assert levels[0].call_rate > 0.5
    assert levels[0].precision >= precision
    assert levels[LEVELS.index(0.5)].precision >= 1 - 2 * (1 - precision) - 0.005


def test_a_small_cohort_needs_scores_that_promise_the_precision_and_rules_out_no_class():
    thresholds = thresholds_of(simulate(40, 0, signal=6))
    assert min(thresholds.min_score.values()) >= 0.98
    assert {score for _, score in thresholds.candidate_scores} == {0}


def test_normals_and_small_classes_need_more():
    counts = {"a": 500, "b": 500, "c": 10, "d": 2}
    policy = replace(POLICY, normal_classes=["b"], patients_per_class=counts)
    thresholds = thresholds_of(simulate(3000, 0, signal=5), policy)
    assert thresholds.min_score["a"] < 0.99 < thresholds.min_score["b"] == 0.998
    assert (thresholds.min_score["c"], thresholds.min_score["d"]) == (0.99, 1)
    assert thresholds.max_novelty["b"] < thresholds.max_novelty["a"]


def test_the_coverage_floor_follows_the_measured_accuracy():
    sturdy, frail = (thresholds_of(simulate(3000, 0, loss=loss)) for loss in (0, 1.2))
    assert sturdy.min_coverage == 0.25
    assert frail.min_coverage >= 0.5


def test_scores_that_mean_nothing_give_no_calls():
    guesses = simulate(600, 0)
    guesses = replace(guesses, labels=np.random.default_rng(1).permutation(guesses.labels))
    assert not cross_fit_calls(guesses, np.arange(600), POLICY, seed=0).is_called.any()


def test_calibration_error_and_the_precision_curve_by_hand():
    scores, is_right = np.float32([0.9, 0.9, 0.6, 0.99]), np.array([True, False, True, True])
    assert calibration_error(scores, is_right) == pytest.approx((2 * 0.4 + 0.4 + 0.01) / 4)
    assert precision_curve(scores, is_right) == ([0.25, 0.75, 1], [1, 2 / 3, 0.75])
