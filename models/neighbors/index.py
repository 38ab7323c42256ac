"""A pool's embedding, its neighbour graph, and every sample averaged with its neighbours."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from terralabel.models.neighbors.arrays import Floats, Integers, Storable
from terralabel.models.neighbors.embedding import Embedding, Features, fit_embedding
from terralabel.models.neighbors.search import nearest, squared_norms

NEIGHBORS = 30
LINKS = 10
OWN_SHARE = 0.3


@dataclass(frozen=True, eq=False)
class PoolIndex(Storable):
    """`points` (n, k) is the space in which look-alikes are near.

    `neighbors` (n, 30) lists each row's nearest other rows, nearest first; a pool of 30 or fewer
    fills the rest with the row itself. `smoothed` is `points` averaged over the graph.
    """

    features: Features
    embedding: Embedding
    points: Floats
    neighbors: Integers
    smoothed: Floats

    def __len__(self) -> int:
        return len(self.points)

    def nearest(self, row: int, count: int) -> Integers:
        """Up to `count` other rows, nearest first."""
        costs = squared_norms(self.points) / 2 - self.points @ self.points[row]
        order = np.argsort(costs, kind="stable")
        return np.delete(order, order == row)[:count]

    @cached_property
    def walk(self) -> Any:
        return _random_walk(self.neighbors)

    def attach(self, features: Features) -> tuple[Floats, Floats, Integers]:
        """Points, smoothed points and linked pool rows of samples outside the pool.

        Double precision keeps rounding, which varies with the batch's size, out of the answer.
        """
        points = self.embedding.transform(features, np.float64)
        shortlist = np.sort(nearest(points, self.points, min(2 * LINKS, len(self))), axis=1)
        squared = ((self.points[shortlist] - points[:, None]) ** 2).sum(axis=2)
        order = np.argsort(squared, axis=1, kind="stable")[:, :LINKS]
        links = np.take_along_axis(shortlist, order, axis=1)
        return points, OWN_SHARE * points + (1 - OWN_SHARE) * self.smoothed[links].mean(1), links


def build_index(features: Features, embedding: Embedding | None = None) -> PoolIndex:
    """Index a pool. The same features, and a stored embedding if given, give the same index."""
    if embedding is None:
        embedding = fit_embedding(features)
    points = embedding.transform(features)
    neighbors = _other_rows(nearest(points, points, min(NEIGHBORS + 1, len(points))))
    smoothed = spread(_random_walk(neighbors), points, OWN_SHARE)
    return PoolIndex(features, embedding, points, neighbors, smoothed)


def spread(walk: Any, values: Floats, own_share: float) -> Floats:
    """Mix each row's own values with its neighbours', twice."""
    mixed = values
    for _ in range(2):
        mixed = walk @ mixed
        mixed *= (1 - own_share) / own_share
        mixed += values
        mixed *= own_share
    return mixed


def _other_rows(found: Integers) -> Integers:
    """Drop each row from its own list: among exact copies it need not come first, or at all."""
    rows = np.arange(len(found), dtype=np.int32)[:, None]
    others = np.take_along_axis(found, np.argsort(found == rows, axis=1, kind="stable"), axis=1)
    neighbors = np.repeat(rows, NEIGHBORS, axis=1)
    neighbors[:, : found.shape[1] - 1] = others[:, :-1]
    return neighbors


def _random_walk(neighbors: Integers) -> Any:
    """The sparse matrix that averages each row's neighbours; a link counts both ways."""
    size = len(neighbors)
    starts = np.arange(0, size * LINKS + 1, LINKS, dtype=np.int32)
    ones = np.ones(size * LINKS, np.float32)
    graph = csr_array((ones, neighbors[:, :LINKS].flatten(), starts), shape=(size, size))
    graph = graph.maximum(graph.T)
    graph.data /= np.repeat(graph.sum(axis=1), np.diff(graph.indptr))
    return graph
