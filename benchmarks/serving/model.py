"""The `malignancy` starter, run with onnxruntime alone: the peers' model, and the oracle."""

import json
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

NAME = "malignancy"
_FOLDER = Path(__file__).parents[2] / "oncoserve" / "starters" / NAME
_MANIFEST = json.loads((_FOLDER / "manifest.json").read_text())
PROBES: list[str] = _MANIFEST["probes"]
CLASSES: list[str] = _MANIFEST["classes"]
CLASS_MEANS = np.array(list(_MANIFEST["class_means"].values()), np.float64)

_options = onnxruntime.SessionOptions()
_options.intra_op_num_threads = 1
_session = onnxruntime.InferenceSession(_FOLDER / "model.onnx", _options)
_INPUT = _session.get_inputs()[0].name


def scores(betas: NDArray[np.floating]) -> list[dict[str, float]]:
    """`betas` is (n_samples, n_probes)."""
    [probabilities] = _session.run(["probabilities"], {_INPUT: betas.astype(np.float32)})
    return [dict(zip(CLASSES, row, strict=True)) for row in probabilities.tolist()]
