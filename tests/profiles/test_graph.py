import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from oncoserve.errors import BundleError
from oncoserve.graph import Graph


def make_model(*, as_constant):
    weights = numpy_helper.from_array(np.eye(2, dtype=np.float32), "weights")
    nodes = [helper.make_node("MatMul", ["betas", "weights"], ["probabilities"])]
    if as_constant:
        nodes.insert(0, helper.make_node("Constant", [], ["weights"], value=weights))
    betas, probabilities = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, 2])
        for name in ("betas", "probabilities")
    )
    graph = helper.make_graph(nodes, "g", [betas], [probabilities], [weights] * (not as_constant))
    return helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 18)])


@pytest.mark.parametrize("as_constant", [False, True])
def test_a_graph_cannot_read_a_file_and_its_failure_is_not_printed(
    tmp_path, monkeypatch, capfd, as_constant
):
    monkeypatch.chdir(tmp_path)
    model = make_model(as_constant=as_constant)
    Graph(model.SerializeToString(), n_inputs=2, n_classes=2)
    options = {"location": "other", "size_threshold": 0, "convert_attribute": True}
    onnx.save(model, "model.onnx", save_as_external_data=True, **options)
    assert (tmp_path / "other").stat().st_size == 16

    with pytest.raises(BundleError, match="does not run"):
        Graph((tmp_path / "model.onnx").read_bytes(), n_inputs=2, n_classes=2)

    assert capfd.readouterr().err == ""
