"""The nodes that turn a frame of any size into a backbone's input."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from onnx import TensorProto

from terralabel.models.features.deep.graph import Graph
from terralabel.models.features.deep.pixels import DEVIATION, MEAN

# Left, top, right and bottom, as fractions of a frame.
Box = Sequence[float]
# So that 0.7 of 10 pixels is 7, whichever way the product was rounded.
SLACK = 1e-6


@dataclass(frozen=True)
class FrameMask:
    """The `hidden` boxes are filled with grey, and then the frame is cropped to `kept`."""

    hidden: tuple[Box, ...] = ()
    kept: Box = (0, 0, 1, 1)
    grey: int = 128


def prepared(graph: Graph, image: str, size: tuple[int, int], mask: FrameMask) -> str:
    """From uint8 (H, W, 3) to standardised (1, 3, *size), without aliasing.

    A cubic filter over a whole 1080p frame would take half as long as the backbone. So blocks of
    pixels are averaged first, as a JPEG decoder does when it is asked for a small picture.
    """
    op = graph.op
    shape = op("Shape", image, end=2)
    start = op("Min", _pixel(graph, "Ceil", mask.kept[1::-1], shape), op("Sub", shape, 1))
    extent = op("Max", op("Sub", _pixel(graph, "Floor", mask.kept[:1:-1], shape), start), 1)
    block = op("Max", op("Div", extent, size), 1)
    blocks = op("Div", extent, block)
    whole = op("Slice", image, start, op("Add", start, op("Mul", blocks, block)), [0, 1])
    planes = _block_means(graph, whole, block, blocks)
    if mask.hidden:
        touched = hidden_blocks(graph, mask, shape, start, block, blocks)
        planes = op("Where", touched, (mask.grey / DEVIATION)[:, None, None], planes)
    cubic = {"mode": "cubic", "cubic_coeff_a": -0.5, "antialias": 1, "exclude_outside": 1}
    planes = op("Resize", planes, "", "", [1, 3, *size], **cubic)
    return op("Sub", planes, (MEAN / DEVIATION)[:, None, None])


def hidden_blocks(
    graph: Graph, mask: FrameMask, shape: str, start: object, block: object, blocks: object
) -> str:
    """(rows, columns): whether each block of pixels, counted from `start`, touches the mask."""
    op, boxes = graph.op, np.array(mask.hidden, float)
    first = _pixel(graph, "Floor", boxes[:, 1::-1], shape)
    past = _pixel(graph, "Ceil", boxes[:, :1:-1], shape)
    along = []
    for axis in 0, 1:
        origin, step, count = (op("Gather", each, axis) for each in (start, block, blocks))
        begins = op("Add", op("Mul", op("Range", 0, count, 1), step), origin)
        reaches = op("Greater", op("Add", begins, step), op("Gather", first, [axis], axis=1))
        inside = op("And", reaches, op("Less", begins, op("Gather", past, [axis], axis=1)))
        along.append(op("Cast", inside, to=TensorProto.FLOAT))
    return op("Greater", op("Gemm", *along, transA=1), np.float32(0))


def _pixel(graph: Graph, rounding: str, fractions: object, shape: str) -> str:
    """The rows and columns that lie at these fractions of the height and the width."""
    sides = graph.op("Cast", shape, to=TensorProto.DOUBLE)
    places = graph.op("Mul", np.array(fractions, float), sides)
    rounded = graph.op(rounding, graph.op("Add", places, SLACK if rounding == "Floor" else -SLACK))
    return graph.op("Cast", rounded, to=TensorProto.INT64)


def _block_means(graph: Graph, image: str, block: str, blocks: str) -> str:
    """(1, 3, *blocks), in deviations. Products of matrices are the quickest way to add up."""
    op = graph.op
    (high, wide), (rows, _) = (graph.ops("Split", 2, x, num_outputs=2) for x in (block, blocks))
    ones = op("Expand", np.uint8(1), op("Concat", [1], high, axis=0))
    bands = op("Reshape", image, op("Concat", rows, high, [-1], axis=0))
    sums = op("Cast", op("MatMulInteger", ones, bands), to=TensorProto.FLOAT)
    sums = op("Reshape", sums, op("Concat", [-1], op("Mul", wide, 3), axis=0))
    area = op("Cast", op("Mul", high, wide), to=TensorProto.FLOAT)
    shares = op("Tile", op("Div", np.diag(1 / DEVIATION), area), op("Concat", [1], wide, axis=0))
    return op("Reshape", op("Gemm", shares, sums, transB=1), op("Concat", [1, 3], blocks, axis=0))
