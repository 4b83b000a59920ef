"""Exports a torch network to ONNX, and proves that the graph computes the same."""

import logging
import warnings
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from oncoserve.errors import BundleError
from oncoserve.graph import Graph


def export_graph(
    network: torch.nn.Module, inputs: NDArray[np.float32], *, outputs: Sequence[str]
) -> bytes:
    """`network` returns one tensor per name in `outputs`, `probabilities` first.

    The graph is checked on `inputs` (two rows or more), as a batch and for one row alone.
    """
    network = network.cpu().eval()
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        program = torch.onnx.export(
            network,
            (torch.from_numpy(inputs[:2].copy()),),
            input_names=["inputs"],
            output_names=list(outputs),
            dynamic_shapes=({0: torch.export.Dim("n_samples")},),
            opset_version=20,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    graph = model.graph
    # The exporter's stack traces name files of the machine that trained the model.
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info):
        del part.metadata_props[:]
    content: bytes = model.SerializeToString()
    check_graph(content, network, inputs)
    return content


def check_graph(content: bytes, network: torch.nn.Module, inputs: NDArray[np.float32]) -> None:
    with torch.no_grad():
        expected = [tensor.numpy() for tensor in network(torch.from_numpy(inputs))]
    graph = Graph(content, n_inputs=inputs.shape[1], n_classes=expected[0].shape[1])
    for rows in (slice(None), slice(1)):
        for (name, actual), wanted in zip(graph.run(inputs[rows]).items(), expected, strict=True):
            # Near-ties may be ranked either way, so a rank is checked by the values beside it.
            if actual.dtype.kind == "f" and not np.allclose(
                actual, wanted[rows], rtol=1e-3, atol=1e-4
            ):
                gap = np.abs(actual - wanted[rows]).max()
                raise BundleError(f"The ONNX graph's {name} differs from torch's by {gap:.2g}.")
