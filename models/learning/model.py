"""The graph forest: kernel ridge scores, spread over the pool's graph, voted on by a forest."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from terralabel.models.learning.forest import Forest, grow_forest, vote_margin
from terralabel.models.learning.labels import Labels
from terralabel.models.neighbors.arrays import Floats, Integers, Storable, chunks
from terralabel.models.neighbors.embedding import Embedding, Features
from terralabel.models.neighbors.index import PoolIndex, spread
from terralabel.models.neighbors.search import squared_distances

LANDMARKS = 2000


@dataclass(frozen=True, eq=False)
class Prediction:
    probabilities: Floats
    unfamiliar: NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Model(Storable):
    classes: Integers
    embedding: Embedding
    landmarks: Floats
    weights: Floats
    forest: Forest

    def predict_pool(self, index: PoolIndex) -> Floats:
        """(n, classes) probabilities, for an index built with this model's embedding."""
        return self.forest.votes(_pool_scores(index, self.landmarks, self.weights))

    def predict_outside(self, index: PoolIndex, features: Features) -> Prediction:
        points, smoothed, links = index.attach(features)
        scores = _scores(points, smoothed, self.landmarks, self.weights)
        reach = np.linalg.norm(points - index.points[links[:, 0]], axis=1)
        usual = np.linalg.norm(index.points - index.points[index.neighbors[:, 0]], axis=1)
        return Prediction(self.forest.votes(scores), reach > np.quantile(usual, 0.98))


def train(index: PoolIndex, labels: Labels, seed: int) -> tuple[Model, Floats, Floats]:
    """The model, with the pool's probabilities and vote margins."""
    classes, targets = np.unique(labels.classes, return_inverse=True)
    kept = np.random.default_rng(seed).permutation(len(labels))[:LANDMARKS]
    rows, targets = labels.rows[kept], targets[kept]
    landmarks = _joint(index.points[rows], index.smoothed[rows])
    wanted = np.eye(len(classes), dtype=np.float32)[targets]
    wanted -= wanted.mean(axis=0)
    inverse = np.linalg.inv(_kernel(landmarks, landmarks) + 0.03 * np.eye(len(rows)))
    weights = (inverse @ wanted).astype(np.float32)
    scores = _pool_scores(index, landmarks, weights)
    left_out = wanted - weights / np.diag(inverse)[:, None]
    forest = grow_forest((scores[rows] + left_out) / 2, targets, len(classes), 60, 4, seed)
    votes = forest.votes(scores)
    return Model(classes, index.embedding, landmarks, weights, forest), votes, vote_margin(votes)


def _joint(points: Floats, smoothed: Floats) -> Floats:
    return np.hstack([0.6 * points, smoothed])


def _kernel(a: Floats, b: Floats) -> Floats:
    kernel: Floats = np.exp(-0.5 * squared_distances(a, b))
    return kernel


def _scores(points: Floats, smoothed: Floats, landmarks: Floats, weights: Floats) -> Floats:
    scores = np.empty((len(points), weights.shape[1]), points.dtype)
    for rows in chunks(len(points), len(landmarks)):
        scores[rows] = _kernel(_joint(points[rows], smoothed[rows]), landmarks) @ weights
    return scores


def _pool_scores(index: PoolIndex, landmarks: Floats, weights: Floats) -> Floats:
    return spread(index.walk, _scores(index.points, index.smoothed, landmarks, weights), 0.5)
