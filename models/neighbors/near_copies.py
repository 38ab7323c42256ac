"""Find samples so alike that asking about one answers the other."""

import numpy as np

from terralabel.models.neighbors.arrays import chunks
from terralabel.models.neighbors.index import PoolIndex

# Of the pool's median distance to a far neighbour, which bursts of copies leave as it is.
RADIUS = 0.45


def near_copy_families(index: PoolIndex) -> dict[int, int]:
    """Each row that has a near-copy, mapped to the row that stands for its family.

    A row joins a family only if it is near the family's first row, so a slow drift of frames
    makes many small families and not one long chain.
    """
    points, neighbors = index.points, index.neighbors
    distances = np.empty(neighbors.shape, np.float32)
    for rows in chunks(len(points), neighbors.shape[1] * points.shape[1]):
        distances[rows] = np.linalg.norm(points[neighbors[rows]] - points[rows, None], axis=2)
    # In a small pool the farthest cached neighbour would be of another class altogether.
    far = min(len(points) // 10, neighbors.shape[1] - 1)
    radius = RADIUS * np.median(distances[:, far])
    near = (distances <= radius) & (neighbors != np.arange(len(points))[:, None])
    families: dict[int, int] = {}
    for row in np.flatnonzero(near.any(axis=1)).tolist():
        if row in families:
            continue
        copies = neighbors[row, near[row]].tolist()
        heads = {families[copy] for copy in copies if copy in families}
        close = (
            head for head in sorted(heads) if np.linalg.norm(points[head] - points[row]) <= radius
        )
        families[row] = head = next(close, row)
        if head == row:
            families |= {copy: row for copy in copies if copy not in families}
    return families
