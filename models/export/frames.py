"""The nodes that turn a frame of any size into a backbone's input."""

from dataclasses import dataclass

import numpy as np
from onnx import TensorProto

from terralabel.models.features.deep.graph import Graph
from terralabel.models.features.deep.pixels import DEVIATION, MEAN


def shrunk(graph: Graph, image: str, size: tuple[int, int]) -> str:
    """From uint8 (H, W, 3) to standardised (1, 3, *size). Every pixel counts, so nothing aliases.

    A cubic filter over a whole 1080p frame would take half as long as the backbone. So boxes of
    pixels are averaged first, as a JPEG decoder does when it is asked for a small picture.
    """
    op = graph.op

    def joined(*parts: object) -> str:
        return op("Concat", *parts, axis=0)

    shape = op("Shape", image, end=2)
    box = op("Max", op("Div", shape, size), [1])
    boxes = op("Div", shape, box)
    whole = op("Slice", image, [0, 0], op("Mul", boxes, box), [0, 1])
    (high, wide), (rows, _) = (graph.ops("Split", 2, x, num_outputs=2) for x in (box, boxes))
    ones = op("Expand", np.uint8(1), joined([1], high))
    sums = op("MatMulInteger", ones, op("Reshape", whole, joined(rows, high, [-1])))
    sums = op("Reshape", op("Cast", sums, to=TensorProto.FLOAT), joined([-1], op("Mul", wide, 3)))
    area = op("Cast", op("Mul", high, wide), to=TensorProto.FLOAT)
    shares = op("Tile", op("Div", np.diag(1 / DEVIATION), area), joined([1], wide))
    planes = op("Reshape", op("Gemm", shares, sums, transB=1), joined([1, 3], boxes))
    cubic = {"mode": "cubic", "cubic_coeff_a": -0.5, "antialias": 1, "exclude_outside": 1}
    planes = op("Resize", planes, "", "", [1, 3, *size], **cubic)
    return op("Sub", planes, (MEAN / DEVIATION)[:, None, None])
