"""One turn of the loop: learn from the labels, predict the pool, choose what to ask next."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from terralabel.models.learning.labels import Labels
from terralabel.models.learning.model import Model
from terralabel.models.learning.training import train
from terralabel.models.neighbors.arrays import Floats
from terralabel.models.neighbors.index import PoolIndex
from terralabel.models.selection import DEFAULT_STRATEGY, Picks, Situation, select


@dataclass(frozen=True, eq=False)
class Round:
    """With no labels only `picks` is set. Columns of `probabilities` are `model.classes`."""

    model: Model | None
    probabilities: Floats | None
    margin: Floats | None
    picks: Picks


def run_round(
    index: PoolIndex,
    labels: Labels,
    *,
    free: ArrayLike,
    pending: ArrayLike = (),
    count: int,
    strategy: str = DEFAULT_STRATEGY,
    seed: int = 0,
) -> Round:
    """Refit, and pick up to `count` of the `free` rows in asking order.

    `pending` rows are on annotators' screens: they count as labeled when judging what is new.
    """
    model, probabilities, margin = train(index, labels, seed) if len(labels) else (None,) * 3
    situation = Situation(
        index,
        free=np.asarray(free, np.int64),
        labeled=labels.rows,
        classes=labels.classes,
        pending=np.asarray(pending, np.int64),
        margin=margin,
        rng=np.random.default_rng([seed, len(labels)]),
    )
    return Round(model, probabilities, margin, select(strategy, situation, count))
