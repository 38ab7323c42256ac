"""Join a trunk and a head into one ONNX model."""

import numpy as np
from onnx import ModelProto, TensorProto

from terralabel.models.arrays import Floats
from terralabel.models.export.head import Head
from terralabel.models.export.pixel_maps import pixel_maps
from terralabel.models.export.trunk import INPUTS, Trunk
from terralabel.models.features.deep.graph import Graph
from terralabel.models.learning.novelty import ISOLATION_ALONE
from terralabel.models.neighbors.axes import HEIGHT


def onnx_model(trunk: Trunk, head: Head, into: Floats) -> ModelProto:
    """`into` (the head's classes, the model's) says where each class's probability goes."""
    graph = Graph(quantised=True)
    pixels, features = trunk.nodes(graph)
    scores, isolation = _scores(graph, head, features)
    sharpened = graph.op("Mul", scores, np.float32(head.inverse_temperature))
    probabilities = graph.op("MatMul", graph.op("Softmax", sharpened), into.astype(np.float32))
    excess, shape = _novelty(graph, head.novelty, scores, isolation), ["height", "width"]
    if trunk.grid:
        probabilities, unfamiliar = pixel_maps(graph, trunk, pixels, probabilities, excess)
    else:
        probabilities, shape = graph.op("Squeeze", probabilities, [0]), []
        unfamiliar = graph.op("Squeeze", graph.op("Greater", excess, np.float32(0)), [0, 1])
    outputs = {
        "probabilities": (probabilities, np.dtype(np.float32), [*shape, into.shape[1]]),
        "unfamiliar": (unfamiliar, np.dtype(bool), shape),
    }
    return graph.model(INPUTS, outputs)


def _scores(graph: Graph, head: Head, features: str) -> tuple[str, str]:
    """(n, classes) scores and (n, 1) isolation."""
    op = graph.op

    def halved(matrix: Floats) -> str:
        return op("Cast", matrix.astype(np.float16), to=TensorProto.FLOAT)

    values = op("Mul", op("Sub", features, head.mean), head.scale)
    scores, isolation = [], []
    for space in head.spaces:
        own = op("Slice", values, [space.start], [len(head.mean)], [1])
        lifted = op("Pad", op("MatMul", own, halved(space.axes)), [0, 0, 0, 1], np.float32(HEIGHT))
        points = op("Div", lifted, op("ReduceL2", lifted, [1]))
        squares = op("Relu", op("Gemm", points, halved(space.centres.T), np.float32(2), alpha=-2.0))
        kernel = op("Reciprocal", op("Add", squares, np.float32(1)))
        scores.append(op("MatMul", kernel, halved(space.weights)))
        isolation.append(op("Sqrt", op("ReduceMin", squares, [1])))
    return op("Sum", *scores), op("Sum", *isolation)


def _novelty(graph: Graph, novelty: Floats, scores: str, isolation: str) -> str:
    """(n, 1), above 0 where `novelty.is_novel` would be true."""
    op, (*scales, limit) = graph.op, novelty.astype(np.float32)
    weak = op("Sub", np.float32(1), op("ReduceL2", scores, [1]))
    apart, unclaimed = (
        op("Div", op("Sub", sign, usual), extent)
        for sign, usual, extent in zip((isolation, weak), scales[:2], scales[2:], strict=True)
    )
    alone = op("Mul", apart, np.float32(ISOLATION_ALONE))
    return op("Sub", op("Max", op("Add", apart, unclaimed), alone), limit)
