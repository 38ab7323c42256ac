"""One turn of the loop: learn from the labels, predict the pool, choose what to ask next."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from terralabel.models.arrays import Floats, Integers
from terralabel.models.learning.calibration import without_negligible
from terralabel.models.learning.contract import DescribedPool, FittedModel, Learner
from terralabel.models.learning.frames import with_neighbours
from terralabel.models.learning.graph_learner import GraphLearner
from terralabel.models.learning.labels import Labels
from terralabel.models.neighbors.index import PoolIndex
from terralabel.models.selection import DEFAULT_STRATEGY, Picks, SelectionState, select
from terralabel.models.temporal.tracks import Track, tracks_among

# How many free rows a large pool's queue is ranked from.
DRAWN = 30_000
DEFAULT_LEARNER = GraphLearner()


@dataclass(frozen=True, eq=False)
class Round:
    """With no labels only `picks` is set. Columns of `probabilities` are `model.classes`."""

    model: FittedModel | None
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
    learner: Learner = DEFAULT_LEARNER,
    seed: int = 0,
    tracks: Sequence[Track] = (),
) -> Round:
    """Refit, and pick up to `count` of the `free` rows in asking order.

    `pending` rows are on annotators' screens: they count as labeled when judging what is new.
    `tracks` are the pool's recordings.
    """
    fit = learner.fit(DescribedPool(index), labels, seed) if len(labels) else None
    fit = fit and with_neighbours(fit, labels, tracks, len(index))
    probabilities, margin = fit.predict(slice(None)) if fit else (None, None)
    weights = without_negligible(index.prior_weights) if fit is None else fit.space_weights
    weighted = [] if weights is None else zip(index.spaces, weights.tolist(), strict=True)
    state = SelectionState(
        index if weights is None else index.in_space(int(weights.argmax())),
        free=np.asarray(free, np.int64),
        labeled=labels.rows,
        classes=labels.classes,
        pending=np.asarray(pending, np.int64),
        margin=margin,
        rng=np.random.default_rng([seed, len(labels)]),
        probabilities=probabilities,
        spaces=[(space, weight) for space, weight in weighted if weight],
    )
    return Round(fit.model if fit else None, probabilities, margin, select(strategy, state, count))


def pick_from_draw(
    index: PoolIndex,
    labels: Labels,
    *,
    free: Integers,
    pending: ArrayLike = (),
    count: int,
    strategy: str = DEFAULT_STRATEGY,
    learner: Learner = DEFAULT_LEARNER,
    seed: int = 0,
    tracks: Sequence[Track] = (),
) -> Picks:
    """`run_round`'s picks at a cost that does not grow with the pool.

    It looks only at a random draw of the free rows. Each label brings a fresh draw, so every row
    has its turn.
    """
    pending, rng = (
        np.asarray(pending, np.int64),
        np.random.default_rng([seed, len(labels), len(free)]),
    )
    drawn = rng.choice(free, min(DRAWN, len(free)), replace=False)
    rows = np.unique(np.concatenate([drawn, labels.rows, pending]))
    picks = run_round(
        index.part(rows),
        replace(labels, rows=np.searchsorted(rows, labels.rows)),
        free=np.searchsorted(rows, drawn),
        pending=np.searchsorted(rows, pending),
        count=count,
        strategy=strategy,
        learner=learner,
        seed=seed,
        tracks=tracks_among(tracks, rows),
    ).picks
    return replace(picks, rows=rows[picks.rows])
