"""What a strategy is, what it is told, and what it answers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from terralabel.models.arrays import Floats, Integers
from terralabel.models.neighbors.index import PoolIndex


@dataclass(frozen=True, eq=False)
class Picks:
    """Rows in asking order, each with three values from 0 to 1 as they stood at its turn.

    A *low* `margin` is uncertain (0 until two classes have labels). A *high* `density` has many
    samples around it. A *high* `diversity` is far from everything labeled, pending or picked.
    """

    rows: Integers
    margin: Floats
    density: Floats
    diversity: Floats


@dataclass(frozen=True, eq=False)
class SelectionState:
    """`classes` belong to the `labeled` rows; `margin` and `probabilities` are for the whole pool.

    `spaces` are those that the model relies on, each with its weight. `index` is the leading one.
    """

    index: PoolIndex
    free: Integers
    labeled: Integers
    classes: Integers
    pending: Integers
    margin: Floats | None
    rng: np.random.Generator
    probabilities: Floats | None = None
    spaces: Sequence[tuple[PoolIndex, float]] = ()

    @cached_property
    def class_count(self) -> int:
        return len(np.unique(self.classes))

    @cached_property
    def asked(self) -> Integers:
        return np.concatenate([self.labeled, self.pending]).astype(np.int64)

    def margin_of(self, rows: Integers) -> Floats:
        """The vote margin, or zeros while fewer than two classes have labels."""
        if self.margin is None or self.class_count < 2:
            return np.zeros(len(rows), np.float32)
        return self.margin[rows]

    def shuffled(self, limit: int | None = None) -> Integers:
        """Free rows in a seeded order, which is what breaks ties."""
        return self.rng.permutation(self.free)[:limit]


@dataclass(frozen=True)
class Strategy:
    """`pick` is asked for at least one sample, and for no more than are free."""

    title: str
    description: str
    pick: Callable[[SelectionState, int], Picks]
