"""The pictures that an exported model is taught and tested on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from terralabel.app.readers.images.pictures import Pixels
from terralabel.app.readers.storage.places import Unreadable
from terralabel.models.arrays import Floats, Integers

# Larger pictures are shrunk as they are read, since altering them would take long.
LONGEST_SIDE = 1024


@dataclass(frozen=True, eq=False)
class PoolPicture:
    """A whole sample, or a file or a window that is cut into regions.

    `ordinals` has the contents at an even lattice of points: a single one for a whole sample.
    A row of `audit` is a place down and across, as fractions, then its true class, the server's
    class and its weight.
    """

    read: Callable[[], Pixels]
    ordinals: Integers
    audit: Floats = field(default_factory=lambda: np.empty((0, 5)))

    def pixels(self) -> NDArray[np.uint8] | None:
        """As a camera would give them, or None if the file is lost."""
        from terralabel.models.outside.alterations import within

        try:
            values = within(self.read(), 1, LONGEST_SIDE).astype(np.uint8)
        except Unreadable:
            return None
        return values if values.shape[2] == 3 else values[:, :, :1].repeat(3, axis=2)


@dataclass(frozen=True, eq=False)
class TaughtPicture:
    """`turns` number its altered copies. `stored` has any features that need not be computed: the
    picture's own under None, and its copies' under their turns.
    """

    picture: PoolPicture
    turns: Sequence[int]
    stored: dict[int | None, Floats] = field(default_factory=dict)

    @property
    def due(self) -> list[int | None]:
        return [turn for turn in (None, *self.turns) if turn not in self.stored]


@dataclass(frozen=True, eq=False)
class Syllabus:
    """The head never sees the `held_out` pictures, nor any audit label."""

    taught: list[TaughtPicture]
    held_out: list[PoolPicture]
    audited: list[PoolPicture]
    grid: tuple[int, int] | None = None
    window: int | None = None


def shuffled(count: int) -> Integers:
    return np.random.default_rng(1).permutation(count)
