"""The parts of every picture that a project leaves out, such as a bonnet or a burnt-in clock."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from terralabel.app.errors import Problem

# Boxes to leave out. Each is left, top, right and bottom, in fractions of the upright picture.
Boxes = Sequence[Sequence[float]]

FILL = 128
MOST_BOXES = 50
LEAST_KEPT = 0.02
# So that 0.7 of 10 pixels is 7, whichever way the product was rounded.
SLACK = 1e-6


def checked_mask(boxes: Boxes) -> list[list[float]]:
    if len(boxes) > MOST_BOXES:
        raise Problem(f"A mask has at most {MOST_BOXES} boxes.")
    for box in boxes:
        if len(box) != 4 or not (0 <= box[0] < box[2] <= 1 and 0 <= box[1] < box[3] <= 1):
            raise Problem(
                "A box is its left, top, right and bottom, in fractions of the picture from 0 "
                "to 1. The lowest fifth is 0,0.8,1,1."
            )
    if hidden(boxes, 200, 200).mean() > 1 - LEAST_KEPT:
        raise Problem("This mask would leave next to nothing of the picture.")
    return [list(map(float, box)) for box in boxes]


def hidden(
    boxes: Boxes, height: int, width: int, part: tuple[slice, slice] = np.s_[:, :]
) -> NDArray[np.bool_]:
    """Which pixels of a picture, or of a `part` of it, the boxes touch."""
    rows, columns = np.arange(height)[part[0]], np.arange(width)[part[1]]
    found = np.zeros((len(rows), len(columns)), bool)
    for down, across in (_touched(box, height, width) for box in boxes):
        in_rows = (down.start <= rows) & (rows < down.stop)
        found[np.ix_(in_rows, (across.start <= columns) & (columns < across.stop))] = True
    return found


def kept_box(boxes: Boxes) -> tuple[float, float, float, float]:
    """What remains once the boxes that span a whole edge are cropped off."""
    left, top, right, bottom = 0.0, 0.0, 1.0, 1.0
    # One crop may bring another box to the edge.
    for x0, y0, x1, y1 in [*boxes] * len(boxes):
        if x0 <= left and x1 >= right:
            top, bottom = y1 if y0 <= top < y1 else top, y0 if y0 < bottom <= y1 else bottom
        if y0 <= top and y1 >= bottom:
            left, right = x1 if x0 <= left < x1 else left, x0 if x0 < right <= x1 else right
    return left, top, right, bottom


def masked(values: NDArray[Any], boxes: Boxes) -> NDArray[Any]:
    """A picture on the scale of 0 to 255, with the boxes filled and then cropped to `kept_box`."""
    if not boxes:
        return values
    values, (height, width) = values.copy(), values.shape[:2]
    for box in boxes:
        values[_touched(box, height, width)] = FILL
    left, top, right, bottom = kept_box(boxes)
    return np.ascontiguousarray(values[_inside(top, bottom, height), _inside(left, right, width)])


def _touched(box: Sequence[float], height: int, width: int) -> tuple[slice, slice]:
    left, top, right, bottom = box
    return (
        slice(math.floor(top * height + SLACK), math.ceil(bottom * height - SLACK)),
        slice(math.floor(left * width + SLACK), math.ceil(right * width - SLACK)),
    )


def _inside(start: float, end: float, length: int) -> slice:
    """At least one pixel."""
    first = min(math.ceil(start * length - SLACK), length - 1)
    return slice(first, max(math.floor(end * length + SLACK), first + 1))
