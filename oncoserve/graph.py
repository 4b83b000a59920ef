"""Runs a bundle's ONNX graph."""

import os

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from oncoserve.errors import BundleError

_FATAL = 4


class Graph:
    """One float32 input of shape (n_samples, n_inputs), and named outputs."""

    def __init__(self, content: bytes, *, n_inputs: int, n_classes: int) -> None:
        options = onnxruntime.SessionOptions()
        # The graphs are small and requests run side by side; a pool per graph would only spin.
        options.intra_op_num_threads = 1
        options.inter_op_num_threads = 1
        # A bundle is untrusted: a graph that names other files finds none under this path.
        options.add_session_config_entry(
            "session.model_external_initializers_file_folder_path", os.devnull
        )
        options.log_severity_level = _FATAL  # Errors reach the caller; stderr is the JSON log.
        try:
            self._session = onnxruntime.InferenceSession(
                content, options, providers=["CPUExecutionProvider"]
            )
            self._input: str = self._session.get_inputs()[0].name
            self.outputs: list[str] = [output.name for output in self._session.get_outputs()]
            shape = self.run(np.zeros((1, n_inputs), np.float32))["probabilities"].shape
        except Exception as error:  # onnxruntime's errors share no narrower base.
            raise BundleError(f"The ONNX graph does not run: {error}") from error
        if shape != (1, n_classes):
            raise BundleError(f"The ONNX graph does not score the manifest's {n_classes} classes.")

    def run(self, inputs: NDArray[np.float32]) -> dict[str, NDArray[np.float32]]:
        results = self._session.run(None, {self._input: inputs})
        return dict(zip(self.outputs, results, strict=True))
