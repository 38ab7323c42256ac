"""The nodes from the answers for a grid's cells to those for each pixel of the frame.

The cells around a point vote on it, each by how near it is and how much like the point it looks, so
that borders follow the picture's edges: joint bilateral upsampling (Kopf et al. 2007).
"""

import numpy as np

from terralabel.models.arrays import Floats, Integers
from terralabel.models.export.frames import hidden_blocks
from terralabel.models.export.trunk import IMAGE, Trunk
from terralabel.models.features.deep.graph import Graph

# Points along each side of a cell.
POINTS = 7
SMALL_POINTS = 4
# How fast a vote fades, by the square of the distance in cells, and of that in colour.
BY_PLACE, BY_COLOUR = 1.5, 1.0


def pixel_maps(
    graph: Graph, trunk: Trunk, pixels: str, probabilities: str, excess: str
) -> tuple[str, str]:
    """(H, W, classes) probabilities, and (H, W) flags where the (cells, 1) `excess` is above 0.

    Under the mask every probability is 0, and the flag is set.
    """
    assert trunk.grid
    op, (rows, columns) = graph.op, trunk.grid
    points, cell = SMALL_POINTS if trunk.is_small else POINTS, trunk.size[0] // rows

    around, nearness = _neighbours(rows, columns, points)
    side = [cell // points] * 2
    own = op("AveragePool", pixels, kernel_shape=side, strides=side)
    own = op("Reshape", own, [3, rows, points, columns, points])
    own = op("Reshape", op("Transpose", own, perm=[1, 3, 2, 4, 0]), [rows * columns, -1, 3])
    theirs = op("Gather", op("ReduceMean", own, [1], keepdims=0), around)
    theirs = op("Transpose", theirs, perm=[0, 2, 1])
    # −|own − theirs|², without the term that is the same for every vote.
    likeness = op("MatMul", own, op("Mul", theirs, np.float32(2 * BY_COLOUR)))
    lengths = op("Mul", op("ReduceSumSquare", theirs, [1]), np.float32(BY_COLOUR))
    votes = op("Softmax", op("Add", op("Sub", likeness, lengths), nearness))

    def at_points(values: str) -> str:
        voted = op("MatMul", votes, op("Gather", values, around))
        voted = op("Reshape", voted, [rows, columns, points, points, -1])
        ordered = op("Transpose", voted, perm=[0, 2, 1, 3, 4])
        return op("Reshape", ordered, [rows * points, columns * points, -1])

    shape = op("Shape", IMAGE, end=2)

    def at_pixels(values: str) -> str:
        """Columns first, so that the large copy is of whole rows."""
        for axis in 1, 0:
            length, count = op("Gather", shape, axis), (rows, columns)[axis] * points
            middles = op("Add", op("Mul", op("Range", 0, length, 1), count), count // 2)
            values = op("Gather", values, op("Div", middles, length), axis=axis)
        return values

    probabilities = at_points(probabilities)
    unfamiliar = op("Greater", op("Squeeze", at_points(excess), [2]), np.float32(0))
    if trunk.mask.hidden:
        lattice = op("Shape", unfamiliar)
        hidden = hidden_blocks(graph, trunk.mask, lattice, [0, 0], [1, 1], lattice)
        probabilities = op("Where", op("Unsqueeze", hidden, [2]), np.float32(0), probabilities)
        unfamiliar = op("Or", unfamiliar, hidden)
    return at_pixels(probabilities), at_pixels(unfamiliar)


def _neighbours(rows: int, columns: int, points: int) -> tuple[Integers, Floats]:
    """The nine cells around each, and the log of their weights at each point of a cell."""
    steps = np.mgrid[-1:2, -1:2].reshape(2, 9)
    y, x = np.mgrid[:rows, :columns].reshape(2, -1, 1) + steps[:, None]
    places = (np.mgrid[:points, :points].reshape(2, -1, 1) + 0.5) / points - 0.5
    squares = ((places - steps[:, None]) ** 2).sum(axis=0)
    around = y.clip(0, rows - 1) * columns + x.clip(0, columns - 1)
    return around, (-BY_PLACE * squares).astype(np.float32)
