"""Runs a bundle's ONNX graph."""

import os
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from oncoserve.errors import BundleError

_FATAL = 4

_ahead: list[Future[tuple[bytes, onnxruntime.InferenceSession]]] = []


class Graph:
    """One float32 input of shape (n_samples, n_inputs), and named outputs."""

    def __init__(self, content: bytes, *, n_inputs: int, n_classes: int) -> None:
        try:
            self._session = _loaded_ahead(content) or _load(content)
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


@contextmanager
def loading_ahead(paths: Iterable[Path]) -> Iterator[None]:
    """Loads trusted graphs on another core, for a command that has yet to import pydantic."""
    with ThreadPoolExecutor(1) as thread:
        _ahead[:] = [thread.submit(_read_and_load, path) for path in paths]
        try:
            yield
        finally:
            _ahead.clear()


def _read_and_load(path: Path) -> tuple[bytes, onnxruntime.InferenceSession]:
    content = path.read_bytes()
    return content, _load(content)


def _loaded_ahead(content: bytes) -> onnxruntime.InferenceSession | None:
    loaded = (job.result() for job in _ahead if not job.exception())
    return next((session for its_content, session in loaded if its_content == content), None)


def _load(content: bytes) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # The graphs are small and requests run side by side; a pool per graph would only spin.
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    # Higher levels take a quarter longer to load, and run these graphs no faster.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    # A bundle is untrusted: a graph that names other files finds none under this path.
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", os.devnull
    )
    options.log_severity_level = _FATAL  # Errors reach the caller; stderr is the JSON log.
    return onnxruntime.InferenceSession(content, options, providers=["CPUExecutionProvider"])
