"""A pool's embedding, its neighbour graph, and every sample averaged with its neighbours."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from terralabel.models.neighbors.arrays import Floats, Integers, Storable, chunks
from terralabel.models.neighbors.embedding import Embedding, Features, fit_embedding
from terralabel.models.neighbors.search import nearest, squared_norms

NEIGHBORS = 30
LINKS = 15
LINK_DECAY = 0.7
OWN_SHARE = 0.3
# The share of ordinary samples that may be called unfamiliar.
UNFAMILIAR_SHARE = 0.02


@dataclass(frozen=True, eq=False)
class Attached:
    """Samples outside a pool: their points, the rows they link to, and whether they are odd."""

    points: Floats
    smoothed: Floats
    links: Integers
    isolation: Floats
    unfamiliar: NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class PoolIndex(Storable):
    """`points` (n, k) is the space in which look-alikes are near.

    `neighbors` (n, 30) lists each row's nearest other rows, nearest first; a pool of 30 or fewer
    fills the rest with the row itself. `smoothed` is `points` averaged over the graph, and
    `reach` each row's mean distance to the neighbours it is linked to.
    """

    features: Features
    embedding: Embedding
    points: Floats
    neighbors: Integers
    smoothed: Floats
    reach: Floats

    def __len__(self) -> int:
        return len(self.points)

    def nearest(self, row: int, count: int) -> Integers:
        """Up to `count` other rows, nearest first."""
        costs = squared_norms(self.points) / 2 - self.points @ self.points[row]
        order = np.argsort(costs, kind="stable")
        return np.delete(order, order == row)[:count]

    @cached_property
    def walk(self) -> Any:
        """The sparse matrix that averages each row's neighbours."""
        return _random_walk(self.neighbors)

    def attach(self, features: Features) -> Attached:
        """Link samples outside the pool to their nearest rows; the pool does not change.

        Double precision keeps rounding, which varies with the batch's size, out of the answer.
        """
        points = self.embedding.transform(features, np.float64)
        shortlist = np.sort(nearest(points, self.points, min(NEIGHBORS, len(self))), axis=1)
        distances = np.linalg.norm(self.points[shortlist] - points[:, None], axis=2)
        order = np.argsort(distances, axis=1, kind="stable")[:, :LINKS]
        links = np.take_along_axis(shortlist, order, axis=1)
        reach = np.take_along_axis(distances, order, axis=1).mean(axis=1)
        smoothed = mix_with_links(points, self.smoothed[links], OWN_SHARE)
        isolation = self._isolation(reach, links)
        return Attached(points, smoothed, links, isolation, isolation > self._usual_limit)

    @cached_property
    def isolation(self) -> Floats:
        """Of each row, as `attach` measures it for samples outside the pool."""
        return self._isolation(self.reach, self.neighbors[:, :LINKS])

    def _isolation(self, reach: Floats, links: Integers) -> Floats:
        """How far a sample is from its links, over how far they are from theirs."""
        isolation: Floats = reach / (self.reach[links].mean(axis=1) + self._least_reach)
        return isolation

    @cached_property
    def _least_reach(self) -> float:
        """Keeps a tight clump of near-copies from making its own fringe look strange."""
        return float(self.reach.mean()) / 4 + 1e-6

    @cached_property
    def _usual_limit(self) -> float:
        return float(np.quantile(self.isolation, 1 - UNFAMILIAR_SHARE))


def build_index(features: Features, embedding: Embedding | None = None) -> PoolIndex:
    """Index a pool. The same features, and a stored embedding if given, give the same index."""
    if embedding is None:
        embedding = fit_embedding(features)
    points = embedding.transform(features)
    neighbors = _other_rows(nearest(points, points, min(NEIGHBORS + 1, len(points))))
    smoothed = spread(_random_walk(neighbors), points, OWN_SHARE)
    reach = np.empty(len(points), np.float32)
    for rows in chunks(len(points), LINKS * points.shape[1]):
        linked = points[neighbors[rows, : min(LINKS, max(len(points) - 1, 1))]]
        reach[rows] = np.linalg.norm(linked - points[rows, None], axis=2).mean(axis=1)
    return PoolIndex(features, embedding, points, neighbors, smoothed, reach)


def spread(walk: Any, values: Floats, own_share: float) -> Floats:
    """Mix each row's own values with its neighbours', twice."""
    mixed = values
    for _ in range(2):
        mixed = walk @ mixed
        mixed *= (1 - own_share) / own_share
        mixed += values
        mixed *= own_share
    return mixed


def mix_with_links(own: Floats, linked: Floats, own_share: float) -> Floats:
    """`spread` for outsiders: `own` is (m, width), `linked` (m, links, width)."""
    return own_share * own + (1 - own_share) * (_link_weights(linked.shape[1]) @ linked)


def _link_weights(count: int) -> Floats:
    weights = np.arange(1, count + 1, dtype=np.float32) ** -LINK_DECAY
    weights /= weights.sum()
    return weights


def _other_rows(found: Integers) -> Integers:
    """Drop each row from its own list: among exact copies it need not come first, or at all."""
    rows = np.arange(len(found), dtype=np.int32)[:, None]
    others = np.take_along_axis(found, np.argsort(found == rows, axis=1, kind="stable"), axis=1)
    neighbors = np.repeat(rows, NEIGHBORS, axis=1)
    neighbors[:, : found.shape[1] - 1] = others[:, :-1]
    return neighbors


def _random_walk(neighbors: Integers) -> Any:
    """Nearer neighbours weigh more, and a link counts both ways."""
    size = len(neighbors)
    starts = np.arange(0, size * LINKS + 1, LINKS, dtype=np.int32)
    weights = np.tile(_link_weights(LINKS), size)
    graph = csr_array((weights, neighbors[:, :LINKS].flatten(), starts), shape=(size, size))
    graph = graph + graph.T
    graph.data /= np.repeat(graph.sum(axis=1), np.diff(graph.indptr))
    return graph
