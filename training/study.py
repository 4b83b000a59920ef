"""Tests a methylation method on held-out patients, and then fits it to the whole cohort."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from tqdm import tqdm

from oncoserve.errors import InputError
from training.cohort import Cohort
from training.method import Classifier, Fit, Fold
from training.probe_picking import pick_probes
from training.splits import Split, folds, holdout
from training.trust.held_out import HeldOut, at_each_level, hold_out
from training.trust.novelty import Novelty
from training.trust.thresholds import Policy

_N_FOLDS = 5
_LEAST_PATIENTS = 10


@dataclass(frozen=True, kw_only=True)
class Plan:
    seed: int = 0
    repeats: int | None = None  # Random splits; None is cross-validation.
    split_shares: str = "70/30"  # In percent. The last is the test's.
    max_probes: int = 1000
    precision: float = 0.99
    device: str = "cpu"
    # Patients whose samples chose the probes. They train, and are never tested.
    used_patients: frozenset[str] = frozenset()

    @property
    def test_share(self) -> float:
        return int(self.split_shares.rpartition("/")[2]) / 100

    @property
    def protocol(self) -> str:
        if self.repeats is None:
            splits = f"{_N_FOLDS}-fold cross-validation"
        else:
            splits = f"mean of {self.repeats} random {self.split_shares} splits"
        tested = ", testing only patients that the probe selection did not use"
        return f"{splits} by patient{tested if self.used_patients else ''}"


@dataclass(frozen=True)
class Fitted:
    columns: NDArray[np.intp]
    classifier: Classifier
    novelty: Novelty


class Study:
    def __init__(self, cohort: Cohort, fit: Fit, plan: Plan) -> None:
        self.cohort = cohort
        self.plan = plan
        self._fit = fit
        self._testable = np.flatnonzero(
            [sample.patient not in plan.used_patients for sample in cohort.samples]
        )
        n_patients = len(set(cohort.patients[self._testable]))
        if len(set(cohort.labels[self._testable])) < 2 or n_patients < _LEAST_PATIENTS:
            raise InputError(
                f"Training needs two classes and {_LEAST_PATIENTS} patients to test on. There are "
                f"{n_patients} such patients, and the classes are: {', '.join(cohort.classes)}."
            )
        self.splits = self._splits()
        # Cross-validation pools its tests, so only each random split needs two classes in its own.
        parts = [s.train for s in self.splits] + [s.test for s in self.splits if plan.repeats]
        if any(len(set(cohort.labels[rows])) < 2 for rows in parts):
            raise InputError(
                "All classes but one have too few patients to be on both sides of a split: "
                + ", ".join(f"{n} {name}" for name, n in self.policy.patients_per_class.items())
                + "."
            )

    @property
    def policy(self) -> Policy:
        counts = Counter(label for label, _ in {(s.label, s.patient) for s in self.cohort.samples})
        return Policy(
            classes=self.cohort.classes,
            normal_classes=self.cohort.normal_classes,
            patients_per_class={name: counts[name] for name in self.cohort.classes},
            precision=self.plan.precision,
        )

    @property
    def tested(self) -> NDArray[np.intp]:
        """The held-out samples of each split in turn."""
        return np.concatenate([split.test for split in self.splits])

    @cached_property
    def columns(self) -> list[NDArray[np.intp]]:
        """The probes of each split, and last those of the whole cohort."""
        trainings = [*(split.train for split in self.splits), np.arange(len(self.cohort.samples))]
        return pick_probes(self.cohort, trainings, max_probes=self.plan.max_probes)

    def run(self) -> tuple[list[HeldOut], Fitted]:
        """Each split's held-out results, and the fit to all samples."""
        results = []
        with tqdm(desc="Training", total=len(self.columns), unit="fit") as bar:
            for split, columns in zip(self.splits, self.columns, strict=False):
                results.append(self.test(self.fit(split.train, columns), split.test))
                bar.update()
            final = self.fit(np.arange(len(self.cohort.samples)), self.columns[-1])
            bar.update()
        return results, final

    def try_method(self, fit: Fit) -> NDArray[np.intp]:
        """Another method's top class on the same splits, by LEVELS and `tested`."""
        tops = []
        for split, columns in zip(self.splits, self.columns, strict=False):
            torch.manual_seed(self.plan.seed)
            classifier = fit(self.fold(split.train, columns)).eval()
            hidden = at_each_level(
                self.fold(split.test, columns).betas, seed=self.plan.seed + int(split.test[0])
            )
            tops.append(torch.stack([classifier(level).argmax(dim=1) for level in hidden]))
        return torch.cat(tops, dim=1).cpu().numpy()

    def fold(self, rows: NDArray[np.intp], columns: NDArray[np.intp]) -> Fold:
        cohort, device = self.cohort, self.plan.device
        kinds = [f"{cohort.samples[row].label}\n{cohort.samples[row].tissue}" for row in rows]
        return Fold(
            betas=torch.from_numpy(cohort.betas(columns)[rows]).to(device),
            labels=torch.from_numpy(cohort.labels[rows]).to(device),
            groups=torch.from_numpy(np.unique(kinds, return_inverse=True)[1]).to(device),
            patients=cohort.patients[rows],
            is_normal=torch.from_numpy(np.isin(cohort.classes, cohort.normal_classes)).to(device),
            probe_ids=[cohort.matrix.probe_ids[column] for column in columns],
            seed=self.plan.seed,
        )

    def fit(self, rows: NDArray[np.intp], columns: NDArray[np.intp]) -> Fitted:
        fold = self.fold(rows, columns)
        torch.manual_seed(self.plan.seed)
        return Fitted(columns, self._fit(fold).eval(), Novelty(fold).eval())

    def test(self, fitted: Fitted, rows: NDArray[np.intp]) -> HeldOut:
        tested = self.fold(rows, fitted.columns)
        return hold_out(fitted.classifier, fitted.novelty, tested, rows)

    def _splits(self) -> list[Split]:
        plan, testable = self.plan, self._testable
        labels, patients = self.cohort.labels[testable], self.cohort.patients[testable]
        if plan.repeats is None:
            splits = folds(labels, patients, n_folds=_N_FOLDS, seed=plan.seed)
        else:
            seeds = range(plan.seed, plan.seed + plan.repeats)
            splits = [holdout(labels, patients, test_share=plan.test_share, seed=s) for s in seeds]
        everyone = np.arange(len(self.cohort.samples))
        return [Split(np.delete(everyone, testable[s.test]), testable[s.test]) for s in splits]
