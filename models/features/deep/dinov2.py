"""DINOv2 (Oquab et al. 2023, arXiv 2304.07193) as an ONNX graph, built from its published weights.

ONNX Runtime is a 30 MB download where PyTorch brings gigabytes of CUDA. Spelling the forward pass
out lets it use the makers' own weights, and read the middle layers as well as the last.
"""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Weights = dict[str, NDArray[np.float32]]

OPSET = 20
HEAD_WIDTH = 64
EPSILON = 1e-6


class _Graph:
    """Collects nodes; an input is an earlier node's name or a constant."""

    def __init__(self, weights: Weights) -> None:
        self.weights = weights
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.matrices: dict[str, NDArray[np.float32]] = {}

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        output = f"node{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def _constant(self, value: Any) -> str:
        name = f"constant{len(self.constants)}"
        array = np.asarray(value)
        if array.ndim < 2:
            self.constants.append(numpy_helper.from_array(array, name))
            return name
        # Serialising the large weights would hold three more copies of them in memory.
        self.matrices[name] = np.ascontiguousarray(array)
        placeholder = TensorProto(name=name, data_type=TensorProto.FLOAT, dims=array.shape)
        placeholder.data_location = TensorProto.EXTERNAL
        placeholder.external_data.add(key="location", value=name)
        self.constants.append(placeholder)
        return name

    def layer(self, name: str) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        weight = self.weights[f"{name}.weight"]
        if weight.ndim > 1:
            del self.weights[f"{name}.weight"]  # its transposed copy takes its place
        return weight, self.weights[f"{name}.bias"]

    def norm(self, tokens: str, name: str) -> str:
        return self.op("LayerNormalization", tokens, *self.layer(name), epsilon=EPSILON)

    def linear(self, tokens: str, weight: NDArray[np.float32], bias: NDArray[np.float32]) -> str:
        return self.op("Add", self.op("MatMul", tokens, weight.T), bias)


def build(weights: Weights, side: int) -> tuple[bytes, Weights]:
    """A serialised model from `pixels` (n, 3, side, side) to embeddings (n, 3 × width), and the
    matrices that it expects as external initialisers.

    An embedding is the mean patch token half and two thirds of the way up, which know materials
    and texture, and the last class token, which knows objects. This consumes `weights`.
    """
    graph = _Graph(weights)
    depth = sum(name.endswith(".norm1.weight") for name in weights)
    stages = [_patch_tokens(graph, side)]
    for block in range(depth):
        stages.append(_block(graph, stages[-1], f"encoder.layer.{block}"))
    parts = []
    for stage in stages[depth // 2], stages[2 * depth // 3]:
        patches = graph.op("Slice", graph.norm(stage, "layernorm"), [1], [side * side], [1])
        parts.append(graph.op("ReduceMean", patches, [1], keepdims=0))
    parts.append(graph.op("Gather", graph.norm(stages[-1], "layernorm"), 0, axis=1))
    output = graph.op("Concat", *parts, axis=1)
    body = helper.make_graph(
        graph.nodes,
        "dinov2",
        [helper.make_tensor_value_info("pixels", TensorProto.FLOAT, ["n", 3, side, side])],
        [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)],
        graph.constants,
    )
    model = helper.make_model(body, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=9)
    return model.SerializeToString(), graph.matrices


def _patch_tokens(graph: _Graph, side: int) -> str:
    kernel, bias = graph.layer("embeddings.patch_embeddings.projection")
    width, patch = kernel.shape[0], kernel.shape[-1]
    patches = graph.op("Conv", "pixels", kernel, bias, strides=[patch, patch])
    patches = graph.op("Transpose", graph.op("Reshape", patches, [0, width, -1]), perm=[0, 2, 1])
    positions = graph.weights["embeddings.position_embeddings"][0]
    trained = round((len(positions) - 1) ** 0.5)
    grid = positions[1:].T.reshape(width, trained, trained)
    size = side // patch, side // patch
    resized = np.array([cv2.resize(plane, size, interpolation=cv2.INTER_CUBIC) for plane in grid])
    first = graph.weights["embeddings.cls_token"][0] + positions[:1]
    # Padding makes an empty first token, which the sum below fills with the class token.
    padded = graph.op("Pad", patches, [0, 1, 0, 0, 0, 0])
    return graph.op("Add", padded, np.vstack([first, resized.reshape(width, -1).T]))


def _block(graph: _Graph, tokens: str, name: str) -> str:
    def residual(stream: str, branch: str, layer: str, scale: str) -> str:
        weight, bias = graph.layer(f"{name}.{layer}")
        gain = graph.weights[f"{name}.{scale}.lambda1"]
        return graph.op("Add", stream, graph.linear(branch, gain[:, None] * weight, gain * bias))

    attended = _attention(graph, graph.norm(tokens, f"{name}.norm1"), f"{name}.attention.attention")
    tokens = residual(tokens, attended, "attention.output.dense", "layer_scale1")
    hidden = graph.linear(graph.norm(tokens, f"{name}.norm2"), *graph.layer(f"{name}.mlp.fc1"))
    return residual(tokens, graph.op("Gelu", hidden), "mlp.fc2", "layer_scale2")


def _attention(graph: _Graph, tokens: str, name: str) -> str:
    def heads(layer: str, order: list[int], scale: float = 1) -> str:
        weight, bias = graph.layer(f"{name}.{layer}")
        projected = graph.linear(tokens, scale * weight, scale * bias)
        split = graph.op("Reshape", projected, [0, 0, -1, HEAD_WIDTH])
        return graph.op("Transpose", split, perm=order)

    query, key = heads("query", [0, 2, 1, 3], HEAD_WIDTH**-0.5), heads("key", [0, 2, 3, 1])
    attention = graph.op("Softmax", graph.op("MatMul", query, key))
    mixed = graph.op("MatMul", attention, heads("value", [0, 2, 1, 3]))
    return graph.op("Reshape", graph.op("Transpose", mixed, perm=[0, 2, 1, 3]), [0, 0, -1])
