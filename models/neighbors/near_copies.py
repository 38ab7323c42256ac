"""Find samples so alike that asking about one answers the other."""

from collections.abc import Mapping

import numpy as np

from terralabel.models.arrays import Floats, Integers, chunks
from terralabel.models.neighbors.index import PoolIndex

# Near-copies lie within this share of the pool's median distance to a far neighbour. A far one,
# because bursts of copies would shrink the distance to a near one.
RADIUS = 0.45
MEASURED_ROWS = 50_000
# The same share for `close_copies`. Photos that were scaled or saved again lay within 0.26, and
# different photos and satellite tiles beyond 0.35.
CLOSE = 0.3
COMPARED_ROWS = 2_000


def near_copy_families(
    index: PoolIndex, start: int = 0, known: Mapping[int, int] | None = None
) -> dict[int, int]:
    """Each row that has a near-copy, mapped to the row that stands for its family.

    A row joins a family only if it is near the family's first row, so a slow drift of frames
    makes many small families and not one long chain. `known` is the answer for the rows before
    `start`.
    """
    points, neighbors, far = index.points, index.neighbors, _far(index)
    some = slice(None, None, len(points) // MEASURED_ROWS + 1)
    radius = RADIUS * np.median(np.linalg.norm(points[neighbors[some, far]] - points[some], axis=1))
    families = dict(known or {})
    for part in chunks(len(points) - start, neighbors.shape[1] * points.shape[1], 1 << 22):
        rows = start + np.arange(part.start, part.stop)
        rows = rows[np.linalg.norm(points[neighbors[rows, 0]] - points[rows], axis=1) <= radius]
        distances = np.linalg.norm(points[neighbors[rows]] - points[rows, None], axis=2)
        near = (distances <= radius) & (neighbors[rows] != rows[:, None])
        for row, is_near in zip(rows.tolist(), near, strict=True):
            if row in families or not is_near.any():
                continue
            copies = neighbors[row, is_near].tolist()
            heads = sorted({families[copy] for copy in copies if copy in families})
            close = (head for head in heads if np.linalg.norm(points[head] - points[row]) <= radius)
            families[row] = head = next(close, row)
            if head == row:
                families |= {copy: row for copy in copies if copy not in families}
    return families


def close_copies(index: PoolIndex, rows: Integers, families: Integers) -> Integers:
    """For each of the rows, the first of its family that it is nearly identical to, or itself.

    A family is alike enough for one annotator, as two grey photos or two tiles of sea are. The
    embedding hides how they differ, so this compares the measured features themselves.
    """
    measured, neighbors = index.features.measured, index.neighbors
    some = np.arange(0, len(index), len(index) // COMPARED_ROWS + 1)
    usual = measured[some]
    spread = np.nanstd(usual, axis=0) + 1e-9

    def distances(these: Floats, those: Floats) -> Floats:
        return np.asarray(np.linalg.norm(np.nan_to_num((these - those) / spread), axis=1))

    radius = CLOSE * np.median(distances(usual, measured[neighbors[some, _far(index)]]))
    firsts, order = rows.copy(), np.lexsort((rows, families))
    whole_families = np.unique(np.searchsorted(families[order], families[order][::COMPARED_ROWS]))
    for part in np.split(order, whole_families[1:]):
        values, left = measured[rows[part]], np.arange(len(part))
        while len(left):
            _, starts, family = np.unique(
                families[part[left]], return_index=True, return_inverse=True
            )
            leaders = left[starts[family]]
            is_close = distances(values[left], values[leaders]) <= radius
            firsts[part[left[is_close]]] = rows[part[leaders[is_close]]]
            left = left[~is_close & (left != leaders)]
    return firsts


def _far(index: PoolIndex) -> int:
    """In a small pool the farthest cached neighbour would be of another class altogether."""
    return int(min(len(index) // 10, index.neighbors.shape[1] - 1))
