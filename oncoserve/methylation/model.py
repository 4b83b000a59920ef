"""A methylation bundle, ready to run."""

from operator import itemgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from oncoserve.bundles import GRAPH_FILE, Bundle
from oncoserve.errors import BundleError
from oncoserve.graph import Graph
from schemas.methylation import MethylationManifest, Neighbour

COVERAGE_TO_RUN = 0.25
_BATCH_SIZE = 512


class Outcome(NamedTuple):
    """What a model made of one sample. It has no scores if too few probes were there to run."""

    probes_found: int
    scores: dict[str, float] | None = None  # Highest first.
    novelty: float | None = None
    neighbours: list[Neighbour] | None = None


class MethylationModel:
    def __init__(self, bundle: Bundle[MethylationManifest]) -> None:
        self.bundle = bundle
        self.manifest = manifest = bundle.manifest
        self.ref = bundle.ref
        self.column_of = {probe: column for column, probe in enumerate(manifest.probes)}
        self._graph = Graph(
            bundle.files[GRAPH_FILE], n_inputs=len(manifest.probes), n_classes=len(manifest.classes)
        )
        needed = ["novelty", *(["neighbours", "distances"] if manifest.references else [])]
        if absent := [name for name in needed if name not in self._graph.outputs]:
            raise BundleError(f"The ONNX graph has no output named {absent[0]}.")

    def run(self, betas: NDArray[np.float32]) -> list[Outcome]:
        """`betas` is aligned to the manifest's probes, with NaN where a value is missing."""
        found = (betas.shape[1] - np.add.reduce(np.isnan(betas), axis=1)).tolist()
        runnable = [row for row, n in enumerate(found) if n >= COVERAGE_TO_RUN * betas.shape[1]]
        outcomes = {}
        for rows in _batches(runnable):
            outputs = self._graph.run(betas[rows])
            probabilities = outputs["probabilities"].astype(np.float64).round(6).tolist()
            novelties = outputs["novelty"].astype(np.float64).round(4).tolist()
            for index, row in enumerate(rows):
                scores = zip(self.manifest.classes, probabilities[index], strict=True)
                outcomes[row] = Outcome(
                    probes_found=found[row],
                    scores=dict(sorted(scores, key=itemgetter(1), reverse=True)),
                    novelty=novelties[index],
                    neighbours=self._neighbours(outputs, index),
                )
        return [outcomes.get(row) or Outcome(probes_found=n) for row, n in enumerate(found)]

    def probabilities(self, betas: NDArray[np.float32]) -> NDArray[np.float32]:
        """Unrounded, and whatever the coverage."""
        batches = _batches(list(range(len(betas))))
        return np.concatenate([self._graph.run(betas[rows])["probabilities"] for rows in batches])

    def _neighbours(
        self, outputs: dict[str, NDArray[np.float32]], index: int
    ) -> list[Neighbour] | None:
        if not self.manifest.references:
            return None
        numbers, distances = outputs["neighbours"][index], outputs["distances"][index]
        return [
            Neighbour(**dict(self.manifest.references[number]), distance=round(distance, 3))
            for number, distance in zip(numbers.tolist(), distances.tolist(), strict=True)
        ]


def _batches(rows: list[int]) -> list[list[int]]:
    return [rows[start : start + _BATCH_SIZE] for start in range(0, len(rows), _BATCH_SIZE)]
