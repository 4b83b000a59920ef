"""What scoring hands to the log."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Generic, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from oncoserve.bundles import Bundle
from schemas.manifest import Manifest
from schemas.prediction import Prediction

P = TypeVar("P", bound=Prediction, covariant=True)


@dataclass(frozen=True)
class Scored(Generic[P]):
    prediction: P
    bundle: Bundle[Manifest]
    inputs: NDArray[np.float32] | None  # The aligned row for the graph, kept for audits.

    def with_order(self, order: Mapping[str, object]) -> Self:
        return replace(self, prediction=self.prediction.model_copy(update=order)) if order else self
