"""Fits a classifier, and measures it by the paper's protocol and on unseen mutations."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedKFold

from training.rbf.dataset import N_FOLDS, Dataset
from training.rbf.networks import Classifier, grow_rbf, train_mlp

PAPER_PER_CLASS = 35
_NORMAL_COPIES = 10  # The paper's 100 normal samples are ten copies of each gene.
_VALIDATION_SHARE = _TEST_SHARE = 0.15


@dataclass(frozen=True, kw_only=True)
class Recipe:
    classifier: Literal["rbf", "mlp"]
    per_class: int | None  # The most variants of a class to fit on.
    spread: float
    goal: float
    max_neurons: int
    widths: tuple[int, ...]
    epochs: int
    seed: int


@dataclass(frozen=True)
class Outcome:
    """A network's outputs for some samples."""

    truth: NDArray[np.int64]
    raw: NDArray[np.float32]
    probabilities: NDArray[np.float32]


@dataclass(frozen=True)
class Fit:
    network: Classifier
    size: int  # Neurons of the RBF net, or the MLP's width.
    by_size: dict[int, Classifier]  # The MLP at each width that was tried.


@dataclass(frozen=True)
class Evaluation:
    outcome: Outcome
    sizes: list[int]  # One for each fit.
    accuracy_by_width: dict[int, float]


def fit(dataset: Dataset, recipe: Recipe) -> Fit:
    """On a draw from all of `dataset`. The MLP's width is chosen on a validation part of it."""
    rng = np.random.default_rng(recipe.seed)
    return _fit_all(dataset.subset(_draw(dataset, recipe.per_class, rng)), recipe, rng)


def paper_protocol(dataset: Dataset, recipe: Recipe) -> Evaluation:
    """Scores the drawn samples, those that were fitted included, as the paper's tables do."""
    rng = np.random.default_rng(recipe.seed)
    drawn = dataset.subset(_draw(dataset, PAPER_PER_CLASS, rng))
    fitted = drawn
    if recipe.classifier == "mlp":
        fitted = drawn.subset(
            rng.permutation(len(drawn.labels))[round(_TEST_SHARE * len(drawn.labels)) :]
        )
    return _evaluate([(_fit_all(fitted, recipe, rng), drawn)])


def unseen_mutations(dataset: Dataset, recipe: Recipe) -> Evaluation:
    """Each variant is scored by the one fold that never saw it.

    A gene has one normal sequence, which can't be held out: every fold fits and scores them all.
    """
    normal, mutant = np.flatnonzero(dataset.labels == 0), np.flatnonzero(dataset.labels > 0)
    folds = StratifiedKFold(N_FOLDS, shuffle=True, random_state=recipe.seed)
    return _evaluate(
        [
            (
                fit(dataset.subset(np.r_[normal, mutant[training]]), recipe),
                dataset.subset(np.r_[normal, mutant[test]]),
            )
            for training, test in folds.split(mutant, dataset.labels[mutant])
        ]
    )


def _draw(dataset: Dataset, per_class: int | None, rng: np.random.Generator) -> NDArray[np.intp]:
    rows = [np.flatnonzero(dataset.labels == label) for label in range(len(dataset.classes))]
    mutants = [rng.permutation(members)[:per_class] for members in rows[1:]]
    return np.concatenate([rows[0].repeat(_NORMAL_COPIES), *mutants])


def _fit_all(dataset: Dataset, recipe: Recipe, rng: np.random.Generator) -> Fit:
    inputs = torch.from_numpy(dataset.inputs)
    targets = torch.eye(len(dataset.classes))[dataset.labels]
    if recipe.classifier == "rbf":
        network = grow_rbf(
            inputs, targets, spread=recipe.spread, goal=recipe.goal, max_neurons=recipe.max_neurons
        )
        return Fit(network, len(network.centres), {})
    order = rng.permutation(len(inputs))
    validation, training = np.split(
        order, [round(len(order) * _VALIDATION_SHARE / (1 - _TEST_SHARE))]
    )
    trials = {
        width: train_mlp(
            (inputs[training], targets[training]),
            (inputs[validation], targets[validation]),
            width=width,
            epochs=recipe.epochs,
            seed=recipe.seed,
        )
        for width in recipe.widths
    }
    best = min(trials, key=lambda width: trials[width][1])
    return Fit(trials[best][0], best, {width: mlp for width, (mlp, _) in trials.items()})


def _evaluate(trials: list[tuple[Fit, Dataset]]) -> Evaluation:
    sweep = {}
    for width in trials[0][0].by_size:
        outcome = _outcome([(fitted.by_size[width], test) for fitted, test in trials])
        sweep[width] = round(float(np.mean(outcome.raw.argmax(axis=1) == outcome.truth)), 4)
    outcome = _outcome([(fitted.network, test) for fitted, test in trials])
    return Evaluation(outcome, [fitted.size for fitted, _ in trials], sweep)


@torch.no_grad()
def _outcome(trials: list[tuple[Classifier, Dataset]]) -> Outcome:
    pairs = [(network, torch.from_numpy(test.inputs)) for network, test in trials]
    return Outcome(
        truth=np.concatenate([test.labels for _, test in trials]),
        raw=torch.cat([network.raw(inputs) for network, inputs in pairs]).numpy(),
        probabilities=torch.cat([network(inputs)[0] for network, inputs in pairs]).numpy(),
    )
