"""The sections of the validation report."""

from collections import Counter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binomtest
from sklearn import metrics

from training.evaluate.peers import cross_validate
from training.evaluate.trial import UNKNOWN, Trial
from training.report.figures import confusion_section, left_out_section, series_plot
from training.report.page import Row, Section, share, write_report
from training.splits import folds
from training.trust.assess import calibration_error, precision_curve, reliability
from training.trust.held_out import LEVELS


def write_evaluation(trial: Trial, folder: Path) -> str:
    """Returns a summary for the terminal."""
    ref, classes = trial.model.ref, trial.model.manifest.classes
    truth, scores = trial.truth[trial.is_scored], trial.probabilities[0, trial.is_scored]
    is_right, is_called = trial.is_right[0], trial.is_called[0]
    headline = {
        **_with_interval("accuracy", is_right[trial.is_scored]),
        "mcc": _mcc(truth, scores.argmax(axis=1)),
        **_with_interval("call_rate", is_called),
        **_with_interval("precision_of_calls", is_right[is_called]),
        "calibration_error": round(calibration_error(scores.max(1), is_right[trial.is_scored]), 4),
    }
    caveat = (
        "These are the samples that trained the model, so its figures here mean nothing."
        if _is_training_cohort(trial)
        else "The model's figures hold only if none of these patients trained it."
    )
    facts = {"model": ref.name, "version": ref.version, "sha256": ref.sha256, "caveat": caveat}
    sections = [
        _outcomes(trial),
        _per_class(trial),
        _unknown_classes(trial),
        confusion_section(truth, scores.argmax(axis=1), classes),
        _roc(truth, scores, classes),
        *_score_curves(scores.max(axis=1), is_right[trial.is_scored]),
        *_against_peers(trial),
        left_out_section(trial.cohort.left_out),
    ]
    counts = {"samples": len(is_called), "samples_scored": len(truth)}
    page = write_report(folder, f"Validation of {ref.name}", facts | counts | headline, sections)
    return (
        f"Accuracy {headline['accuracy']:.1%} on {len(truth)} samples of the model's classes. "
        f"{is_called.sum()} of {len(is_called)} samples get a call, and "
        f"{(is_called & ~is_right).sum()} of the calls are wrong.\n{caveat}\nThe report is {page}."
    )


def _with_interval(name: str, hits: NDArray[np.bool_]) -> Row:
    """A share, and Wilson's 95% interval."""
    interval = None
    if len(hits):
        low, high = binomtest(int(hits.sum()), len(hits)).proportion_ci(method="wilson")
        interval = (round(float(low), 4), round(float(high), 4))
    return {name: share(hits.sum(), len(hits)), f"{name}_interval": interval}


def _mcc(truth: NDArray[np.int64], top: NDArray[np.int64]) -> float | None:
    return round(metrics.matthews_corrcoef(truth, top), 4) if len(set(truth)) > 1 else None


def _is_training_cohort(trial: Trial) -> bool:
    manifest = trial.model.manifest
    betas = np.ma.masked_invalid(trial.betas[0])
    gaps = [
        np.abs(betas[rows].mean(axis=0) - np.ma.masked_invalid(np.array(means, float))).max()
        for name, means in manifest.class_means.items()
        if (rows := trial.truth == manifest.classes.index(name)).any()
    ]
    # The manifest's means have three decimals.
    return any(gap < 0.001 for gap in gaps)


def _outcomes(trial: Trial) -> Section:
    outcomes = Counter(
        f"no call: {decision.reason}"
        if decision.reason
        else "right call"
        if right
        else "wrong call"
        for decision, right in zip(trial.decisions[0], trial.is_right[0], strict=True)
    )
    return Section(
        key="outcomes",
        title="What the service would answer",
        text="With the model asked for by name, so a model for tumours assumes one.",
        rows=[{"outcome": name, "samples": n} for name, n in outcomes.most_common()],
    )


def _per_class(trial: Trial) -> Section:
    top, is_right, is_called = (
        trial.probabilities[0].argmax(1),
        trial.is_right[0],
        trial.is_called[0],
    )
    return Section(
        key="per_class",
        title="Per class",
        text="Recall and precision are of the top score, called or not. All intervals are Wilson's "
        "at 95%, and take the samples as independent.",
        rows=[
            {
                "class": name,
                "samples": int(np.sum(trial.truth == n)),
                **_with_interval("recall", is_right[trial.is_scored & (trial.truth == n)]),
                **_with_interval("precision", is_right[trial.is_scored & (top == n)]),
                "call_rate": share(is_called[trial.truth == n].sum(), np.sum(trial.truth == n)),
                **_with_interval("precision_of_calls", is_right[is_called & (top == n)]),
            }
            for n, name in enumerate(trial.model.manifest.classes)
        ],
    )


def _unknown_classes(trial: Trial) -> Section:
    cohort, rows = trial.cohort, list[Row]()
    for number in np.unique(cohort.labels[trial.truth == UNKNOWN]):
        labels = [trial.decisions[0][row].label for row in np.flatnonzero(cohort.labels == number)]
        calls = Counter(filter(None, labels))
        rows.append(
            {
                "label": cohort.classes[number],
                "samples": len(labels),
                "refused": share(labels.count(None), len(labels)),
                "called_as": ", ".join(f"{name} ({n})" for name, n in calls.most_common()),
            }
        )
    text = "Any call is wrong, and counts against the precision of calls." if rows else "None."
    return Section(
        key="unknown_classes", title="Classes that the model lacks", text=text, rows=rows
    )


def _roc(truth: NDArray[np.int64], scores: NDArray[np.float32], classes: list[str]) -> Section:
    curves = {
        name: metrics.roc_curve(truth == n, scores[:, n])[:2]
        for n, name in enumerate(classes)
        if 0 < np.sum(truth == n) < len(truth)
    }
    areas = {name: round(metrics.auc(*curve), 4) for name, curve in curves.items()}
    named = {f"{name} (AUC {areas[name]:.3f})": curve for name, curve in curves.items()}
    return Section(
        key="roc",
        title="ROC",
        text="Each class against the rest." if curves else "It needs samples of two classes.",
        rows=[{"class": name, "roc_auc": area} for name, area in areas.items()],
        figure=series_plot(named, "1 - specificity", "sensitivity") if curves else None,
        shows_rows=False,
    )


def _score_curves(scores: NDArray[np.float32], is_right: NDArray[np.bool_]) -> list[Section]:
    bins = reliability(scores, is_right)
    observed = ([score for score, _, _ in bins], [accuracy for _, accuracy, _ in bins])
    rates, precisions = precision_curve(scores, is_right)
    shown = np.unique(np.linspace(0, len(rates) - 1, 101).astype(int))
    return [
        Section(
            key="reliability",
            title="Reliability",
            text="Where the scores are calibrated, a score is the chance of being right.",
            rows=[
                {"score": round(s, 4), "accuracy": round(a, 4), "samples": n} for s, a, n in bins
            ],
            figure=series_plot(
                {"observed": observed, "ideal": ([0, 1], [0, 1])}, "top score", "accuracy", "o-"
            ),
            shows_rows=False,
        ),
        Section(
            key="precision_against_call_rate",
            title="Precision against call rate",
            text="As a threshold on the top score alone falls.",
            rows=[
                {"call_rate": round(rates[n], 4), "precision": round(precisions[n], 4)}
                for n in shown
            ],
            figure=series_plot({"model": (rates, precisions)}, "call rate", "precision"),
            shows_rows=False,
        ),
    ]


def _against_peers(trial: Trial) -> list[Section]:
    rows = np.flatnonzero(trial.is_scored)
    truth = trial.truth[rows]
    tops = {"model": trial.probabilities[:, rows].argmax(axis=2)}
    splits = folds(truth, trial.cohort.patients[rows], n_folds=5, seed=trial.seed)
    text = "The samples are too few, or of one class, so no peer could be trained on them."
    if all(len(set(truth[split.train])) > 1 for split in splits):
        tops |= cross_validate(trial.betas[:, rows], truth, splits, seed=trial.seed)
        text = (
            "The model is as it is served. Each peer is trained on the other folds of these "
            "samples, split by patient, with the model's probes and their means in the gaps."
        )
    accuracy = {name: (top == truth).mean(axis=1).round(4).tolist() for name, top in tops.items()}
    return [
        Section(
            key="peers",
            title="Beside a random forest, an SVM and logistic regression",
            text=text,
            rows=[
                {
                    "classifier": name,
                    **_with_interval("accuracy", top[0] == truth),
                    "mcc": _mcc(truth, top[0]),
                    **{
                        f"fold_{n}": share(np.sum(top[0, s.test] == truth[s.test]), len(s.test))
                        for n, s in enumerate(splits, 1)
                    },
                }
                for name, top in tops.items()
            ],
        ),
        Section(
            key="missingness",
            title="Accuracy against missingness",
            text="With probes hidden at random. The last two columns are the model's.",
            rows=[
                {
                    "hidden": level,
                    **{name: values[n] for name, values in accuracy.items()},
                    "call_rate": share(called.sum(), len(called)),
                    "precision_of_calls": share(np.sum(called & right), called.sum()),
                }
                for n, (level, called, right) in enumerate(
                    zip(LEVELS, trial.is_called, trial.is_right, strict=True)
                )
            ],
            figure=series_plot(
                {name: (LEVELS, values) for name, values in accuracy.items()},
                *("share hidden", "accuracy", "o-"),
            ),
        ),
    ]
