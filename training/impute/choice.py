"""`--impute`."""

from collections.abc import Callable
from functools import partial

from torch import nn

from training.annotation import Annotation
from training.impute.dbn import fit_dbn
from training.impute.fill import fit_mean
from training.impute.regression import fit_regression
from training.method import Fold

FitImputer = Callable[[Fold], nn.Module | None]


def choose_imputer(name: str, annotation: Annotation) -> FitImputer:
    """Masking has no imputer: the network itself learns from samples with gaps."""
    imputers: dict[str, FitImputer] = {
        "masking": lambda _: None,
        "mean": fit_mean,
        "regression": fit_regression,
        "dbn": partial(fit_dbn, sequences=annotation.sequences),
    }
    return imputers[name]
