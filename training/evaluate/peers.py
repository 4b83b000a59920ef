"""The usual classifiers, as a yardstick."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from training.splits import Split


def peers(seed: int) -> dict[str, BaseEstimator]:
    classifiers = {
        "random forest": RandomForestClassifier(300, random_state=seed),
        "SVM": SVC(C=10),
        "logistic regression": LogisticRegression(max_iter=1000),
    }
    return {
        name: make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler(), classifier)
        for name, classifier in classifiers.items()
    }


def cross_validate(
    betas: NDArray[np.float32], labels: NDArray[np.int64], splits: Sequence[Split], *, seed: int
) -> dict[str, NDArray[np.int64]]:
    """Each peer's held-out classes. `betas` has a first axis of levels; the first trains."""
    tops = {}
    for name, peer in peers(seed).items():
        tops[name] = np.empty(betas.shape[:2], np.int64)
        for split in splits:
            peer.fit(betas[0, split.train], labels[split.train])
            tested = betas[:, split.test].reshape(-1, betas.shape[2])
            tops[name][:, split.test] = peer.predict(tested).reshape(len(betas), -1)
    return tops
