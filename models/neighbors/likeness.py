"""Order any number of rows by their likeness to one."""

import numpy as np

from terralabel.models.arrays import Floats, Integers, chunks
from terralabel.models.neighbors.index import PoolIndex
from terralabel.models.neighbors.search import squared_norms

MOST_MEASURED = 5_000
# Above every measured rank, and low enough that all ranks have nine digits at most.
FAR = 2**29


def distance_ranks(index: PoolIndex, example: int, rows: Integers) -> Integers:
    """For each row a number from 1 up, which grows with its distance from the example.

    In a large pool, only the rows in the nearest cells are measured. The others come after them,
    in the order of their cells.
    """
    target = index.points[example]
    if index.centers is None or index.homes is None or len(rows) <= MOST_MEASURED:
        return _measured(index.points, target, rows)
    by_distance = np.argsort(squared_norms(index.centers - target), kind="stable")
    places = np.argsort(by_distance).take(index.homes.take(rows))
    last = np.searchsorted(np.bincount(places).cumsum(), MOST_MEASURED)
    near = np.flatnonzero(places <= last)
    ranks: Integers = places + FAR + 1
    ranks[near] = _measured(index.points, target, rows[near])
    return ranks


def _measured(points: Floats, target: Floats, rows: Integers) -> Integers:
    distances = np.empty(len(rows), np.float32)
    for part in chunks(len(rows), points.shape[1]):
        distances[part] = squared_norms(points[rows[part]] - target)
    # The bits of floats that are not negative are in the same order as the floats.
    return (distances.view(np.int32) >> 2).astype(np.int64) + 1
