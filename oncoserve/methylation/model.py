"""A methylation bundle, ready to run."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from oncoserve.bundles import GRAPH_FILE, Bundle
from oncoserve.errors import BundleError
from oncoserve.graph import Graph
from schemas.methylation import MethylationManifest

COVERAGE_TO_RUN = 0.25
_BATCH_SIZE = 512


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """What a model made of one sample. It has no scores if too few probes were there to run."""

    probes_found: int
    scores: dict[str, float] | None = None  # Highest first.
    novelty: float | None = None


class MethylationModel:
    def __init__(self, bundle: Bundle[MethylationManifest]) -> None:
        self.bundle = bundle
        self.manifest = manifest = bundle.manifest
        self.ref = bundle.ref
        self._graph = Graph(
            bundle.files[GRAPH_FILE], n_inputs=len(manifest.probes), n_classes=len(manifest.classes)
        )
        if "novelty" not in self._graph.outputs:
            raise BundleError("The ONNX graph has no output named novelty.")

    def run(self, betas: NDArray[np.float32]) -> list[Outcome]:
        """`betas` is aligned to the manifest's probes, with NaN where a value is missing."""
        found = np.count_nonzero(~np.isnan(betas), axis=1)
        outcomes = [Outcome(probes_found=n) for n in found.tolist()]
        runnable = np.flatnonzero(found >= COVERAGE_TO_RUN * betas.shape[1])
        for start in range(0, len(runnable), _BATCH_SIZE):
            rows = runnable[start : start + _BATCH_SIZE]
            outputs = self._graph.run(betas[rows])
            probabilities = outputs["probabilities"].astype(np.float64).round(6).tolist()
            novelties = outputs["novelty"].astype(np.float64).round(4).tolist()
            for row, scores, novelty in zip(rows.tolist(), probabilities, novelties, strict=True):
                ranked = sorted(
                    zip(self.manifest.classes, scores, strict=True), key=lambda pair: -pair[1]
                )
                outcomes[row] = Outcome(
                    probes_found=outcomes[row].probes_found, scores=dict(ranked), novelty=novelty
                )
        return outcomes
