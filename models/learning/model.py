"""The graph forest: kernel ridge scores, spread over the pool's graph, voted on by a forest."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from terralabel.models.learning.calibration import softmax
from terralabel.models.learning.forest import Forest, vote_margin
from terralabel.models.learning.ridge import Ridge
from terralabel.models.neighbors.arrays import Floats, Integers, Storable, chunks
from terralabel.models.neighbors.embedding import Embedding, Features
from terralabel.models.neighbors.index import PoolIndex, mix_with_links, spread

OWN_SHARE = 0.6


@dataclass(frozen=True, eq=False)
class Prediction:
    """(m, classes) probabilities, and for each sample whether it is unlike the pool."""

    probabilities: Floats
    unfamiliar: NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Model(Storable):
    """Columns of every answer follow `classes`. An index must be built with this `embedding`.

    Probabilities are the softmax of `sharpness` times a mix of the forest's votes and, at
    `score_share`, the scores themselves, which still rank the classes that no tree votes for.
    """

    classes: Integers
    embedding: Embedding
    ridge: Ridge
    forest: Forest
    score_share: float
    sharpness: float

    def predict_pool(self, index: PoolIndex) -> Floats:
        """(n, classes) calibrated probabilities."""
        self._check(index)
        scores = pool_scores(self.ridge, index)
        return self.judge(scores, index.features.measured)[0]

    def predict_outside(self, index: PoolIndex, features: Features) -> Prediction:
        """Predict samples that are not in the pool, each as if it came alone."""
        self._check(index)
        probabilities = np.empty((len(features), len(self.classes)), np.float32)
        unfamiliar = np.empty(len(features), bool)
        for rows in chunks(len(features), 2048):
            attached = index.attach(features[rows])
            linked, where = np.unique(attached.links, return_inverse=True)
            around = self.ridge.scores(index.points[linked].astype(float), index.smoothed[linked])
            own = self.ridge.scores(attached.points, attached.smoothed)
            scores = mix_with_links(own, around[where], OWN_SHARE).astype(np.float32)
            probabilities[rows] = self.judge(scores, features.measured[rows])[0]
            unfamiliar[rows] = attached.unfamiliar
        return Prediction(probabilities, unfamiliar)

    def judge(self, scores: Floats, measured: Floats) -> tuple[Floats, Floats]:
        """Probabilities, written over `scores`, and the forest's vote margins."""
        margin = np.empty(len(scores), np.float32)
        for rows in chunks(len(scores), scores.shape[1]):
            votes = self.forest.votes(scores[rows], measured[rows])
            margin[rows] = vote_margin(votes)
            scores[rows] = softmax(self.sharpness * belief(votes, scores[rows], self.score_share))
        return scores, margin

    def _check(self, index: PoolIndex) -> None:
        if not np.array_equal(index.embedding.axes, self.embedding.axes):
            raise ValueError("The index was not built with this model's embedding.")


def pool_scores(ridge: Ridge, index: PoolIndex) -> Floats:
    scores = ridge.scores(index.points, index.smoothed)
    for columns in chunks(scores.shape[1], len(scores)):
        scores[:, columns] = spread(index.walk, scores[:, columns], OWN_SHARE)
    return scores


def belief(votes: Floats, scores: Floats, score_share: float) -> Floats:
    return (1 - score_share) * votes + score_share * scores
