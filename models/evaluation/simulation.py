"""Replay labeling on a pool whose true classes are known."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from terralabel.models.arrays import Floats, Integers
from terralabel.models.classifiers import CLASSIFIERS, DEFAULT_CLASSIFIER
from terralabel.models.learning import Labels, Round, run_round
from terralabel.models.learning.round import pick_from_draw
from terralabel.models.neighbors.embedding import Features
from terralabel.models.neighbors.index import PoolIndex, build_index, is_large
from terralabel.models.selection import DEFAULT_STRATEGY
from terralabel.models.temporal.tracks import Track


@dataclass(frozen=True, eq=False)
class Curve:
    """`accuracy` is (seeds, budgets), as fractions of the fifth that is never asked for."""

    budgets: tuple[int, ...]
    accuracy: Floats


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """The labels given by the time a budget is spent, and the pool's predictions from them."""

    labels: Labels
    round: Round

    def predicted(self) -> Integers:
        assert self.round.probabilities is not None
        winners: Integers = self.round.probabilities.argmax(axis=1)
        return np.unique(self.labels.classes)[winners]


def simulate(
    features: Features,
    truth: ArrayLike,
    *,
    budgets: Sequence[int],
    seeds: int,
    strategy: str = DEFAULT_STRATEGY,
    classifier: str = DEFAULT_CLASSIFIER,
    on_progress: Callable[[float], None] | None = None,
) -> Curve:
    """The learning curve at each number of labels. `on_progress` gets the fraction done."""
    classes = np.unique(np.asarray(truth), return_inverse=True)[1]
    budgets = tuple(sorted(set(budgets)))
    _check_request(len(features), len(classes), budgets, seeds, classifier)
    index = build_index(features)
    accuracy = np.empty((seeds, len(budgets)))
    for seed in range(seeds):
        held_out, free = split_pool(len(index), seed)
        checkpoints = replay(index, classes, free, budgets, seed, strategy, classifier)
        for column, checkpoint in enumerate(checkpoints):
            accuracy[seed, column] = (checkpoint.predicted() == classes)[held_out].mean()
            if on_progress:
                on_progress((seed + budgets[column] / budgets[-1]) / seeds)
    return Curve(budgets, accuracy)


def split_pool(size: int, seed: int) -> tuple[Integers, Integers]:
    """The fifth that gives the accuracy, and the rows that may be asked for."""
    order = np.random.default_rng(seed).permutation(size)
    return order[: size // 5], order[size // 5 :]


def batch_size(labeled: int) -> int:
    """Labels between two refits. The server refits after every one, which is too slow to replay."""
    return 10 if labeled < 100 else 25 if labeled < 300 else max(50, labeled // 20)


def replay(
    index: PoolIndex,
    answers: Integers,
    free: Integers,
    budgets: Sequence[int],
    seed: int,
    strategy: str = DEFAULT_STRATEGY,
    classifier: str = DEFAULT_CLASSIFIER,
    tracks: Sequence[Track] = (),
) -> Iterator[Checkpoint]:
    """Label as an annotator who gives `answers`, and stop at each of the rising budgets."""
    rows, learner = np.empty(0, np.int64), CLASSIFIERS[classifier].learner()
    while True:
        labels = Labels(rows, answers[rows], np.zeros(len(rows), bool))
        count = min([batch_size(len(rows)), *(b - len(rows) for b in budgets if b > len(rows))])
        options: dict[str, Any] = {"strategy": strategy, "learner": learner, "seed": seed}
        options["tracks"] = tracks
        if is_large(len(index)):
            picks = pick_from_draw(index, labels, free=free, count=count, **options)
            result = Round(None, None, None, picks)
            if len(rows) in budgets:
                result = replace(run_round(index, labels, free=(), count=0, **options), picks=picks)
        else:
            result = run_round(index, labels, free=free, count=count, **options)
        if len(rows) in budgets:
            yield Checkpoint(labels, result)
        if len(rows) >= budgets[-1] or len(free) == 0:
            return
        rows = np.concatenate([rows, result.picks.rows])
        free = free[~np.isin(free, result.picks.rows)]


def _check_request(
    size: int, known: int, budgets: Sequence[int], seeds: int, classifier: str
) -> None:
    if known != size:
        raise ValueError(f"There are {size} samples but {known} true classes.")
    if classifier not in CLASSIFIERS:
        names = ", ".join(CLASSIFIERS)
        raise ValueError(f"Cannot simulate the classifier {classifier!r}; choose from {names}.")
    if seeds < 1:
        raise ValueError("A simulation needs at least one seed.")
    if size < 5:
        raise ValueError(f"A simulation needs at least 5 samples; this pool has {size}.")
    if not budgets or budgets[0] < 1:
        raise ValueError("Give one or more numbers of labels, each at least 1.")
    if budgets[-1] > (askable := size - size // 5):
        raise ValueError(
            f"Cannot ask for {budgets[-1]} labels: a fifth of the {size} samples is held out "
            f"to measure accuracy, which leaves {askable}."
        )
