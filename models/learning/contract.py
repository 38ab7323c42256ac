"""What every classifier offers a project: the server, model files, comparisons and simulations."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from terralabel.models.arrays import Arrays, Floats, Integers
from terralabel.models.learning.labels import Labels
from terralabel.models.neighbors.embedding import Features
from terralabel.models.neighbors.index import PoolIndex
from terralabel.models.temporal.tracks import Track, continuing


@dataclass(frozen=True, eq=False)
class DescribedPool:
    """An index, and `descriptors(rows)`: further blocks of columns that a learner may read."""

    index: PoolIndex
    descriptors: Callable[[Integers], Sequence[Floats]] = lambda _: ()


class FittedModel(Protocol):
    @property
    def classes(self) -> Integers:
        """The class of each column of probabilities, in rising order."""

    def to_arrays(self) -> Arrays:
        """The state to store. With the pool and the seed, it decides every answer."""


@dataclass(frozen=True, eq=False)
class Fit:
    """A model with its answers for rows of the pool.

    `predict(rows)` gives (rows, classes) probabilities and each row's vote margin.
    `members(rows)` gives (members, rows) classes, or None if there are no members to compare.
    `space_weights` says how much the model relies on each of the index's spaces, if it weighs them.
    """

    model: FittedModel
    predict: Callable[[Integers | slice], tuple[Floats, Floats]]
    members: Callable[[Integers], Integers | None] = lambda _: None
    space_weights: Floats | None = None


@dataclass(frozen=True, eq=False)
class Opinion:
    """Of samples outside the pool. Columns of `probabilities` are `class_ids`."""

    class_ids: Integers
    probabilities: Floats
    unfamiliar: NDArray[np.bool_]


# Takes the model's index, the samples' features, and their blocks of descriptors.
Ask = Callable[[PoolIndex, Features, Sequence[Floats]], Opinion]


class Learner(Protocol):
    def fit(self, pool: DescribedPool, labels: Labels, seed: int) -> Fit:
        """Learn from one label or more. The same arguments give the same answers."""

    def export(self, pool: DescribedPool, state: Arrays) -> Arrays:
        """A stored state as arrays that need none of the pool's features."""

    def load(self, exported: Arrays, seed: int) -> Ask:
        """The model again, for samples outside the pool."""


def seen_share(labels: Labels, class_count: int, tracks: Sequence[Track]) -> float:
    """The chance that a sample is of a class that has a label, by Laplace's rule of succession.

    A model shares all its probability among the classes that it has seen, so this scales it down.
    Each of the `class_count` classes counts as one more label, and any choice has at least two.
    A labeled range of frames was one chance to meet a class, so it counts once.
    """
    seen = len(np.unique(labels.classes))
    chances = max(seen, len(labels) - continuing(tracks, labels.rows, labels.classes))
    return (chances + seen) / (chances + max(class_count, seen, 2))
