"""Which points an outline encloses."""

import numpy as np

from terralabel.models.arrays import Integers


def enclosed(points: Integers, outline: Integers) -> Integers:
    """Rows of `points` inside the closed `outline`, by the even-odd rule. Both are (n, 2)."""
    (left, bottom), (right, top) = outline.min(axis=0).tolist(), outline.max(axis=0).tolist()
    x, y = points.T
    near = np.flatnonzero((x >= left) & (x <= right) & (y >= bottom) & (y <= top))
    # In the order of their heights, the points that are level with an edge are one slice.
    near = near[np.argsort(y[near], kind="stable")]
    x, y = x[near].astype(np.float64), y[near].astype(np.float64)
    inside = np.zeros(len(near), bool)
    corners = outline.tolist()
    for (x0, y0), (x1, y1) in zip(corners, [*corners[1:], corners[0]], strict=True):
        level = slice(*np.searchsorted(y, sorted((y0, y1))))
        inside[level] ^= x[level] < x0 + (y[level] - y0) * (x1 - x0) / (y1 - y0 or 1)
    found = np.zeros(len(points), bool)
    found[near] = inside
    return np.flatnonzero(found)
