"""Which pixels have data. Only tiles that are partly empty are read from the scene."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from terralabel.app.errors import Conflict
from terralabel.app.exchange.maps.tiles import Mask, Tiles
from terralabel.app.readers.scenes.layout import SceneFile, Window
from terralabel.app.readers.storage.places import CHANGED, Unreadable
from terralabel.models.arrays import Integers


@dataclass(frozen=True, eq=False)
class Holes:
    """`bits[slots[row, column]]` marks a tile's pixels without data. Slot 0 marks none."""

    size: int
    slots: Integers
    bits: NDArray[np.uint8]

    def at(self, x: Integers, y: Integers) -> Mask:
        (row, down), (column, across) = np.divmod(y, self.size), np.divmod(x, self.size)
        return np.asarray(
            self.bits[self.slots[row, column], down, across // 8] << across % 8 & 128 > 0
        )


def is_partial(tiles: Tiles) -> Mask:
    return np.asarray((tiles.samples > 0) & (tiles.data_pixels < tiles.pixels))


def holes_of(tiles: Tiles) -> Holes:
    empty = (tiles.pixels - tiles.data_pixels) * is_partial(tiles)
    try:
        return _read(tiles.file, tiles.stamp, tiles.size, empty.astype(np.int32).tobytes())
    except Unreadable as reason:
        raise unreadable(tiles.file, reason) from None


def unreadable(file: SceneFile, reason: Unreadable) -> Conflict:
    return Conflict(f"“{file.name}” cannot be read: {reason}. Import it again to mend this.")


@lru_cache(maxsize=8)
def _read(file: SceneFile, _stamp: str, size: int, counts: bytes) -> Holes:
    from terralabel.app.readers.scenes.tiles import blocks_of
    from terralabel.app.readers.scenes.windows import read_window

    layout = file.layout
    empty = np.frombuffer(counts, np.int32).reshape(-(-layout.height // size), -1)
    slots = np.where(empty, np.cumsum(empty > 0).reshape(empty.shape), 0)
    bits = np.zeros((slots.max() + 1, size, -(-size // 8)), np.uint8)
    for x, y, width, height in blocks_of(layout, size):
        block = empty[y // size : -(-(y + height) // size), x // size : -(-(x + width) // size)]
        corners = np.argwhere(block) * size + (y, x)
        if not len(corners):
            continue
        top, left = corners.min(0).tolist()
        bottom, right = np.minimum(corners.max(0) + size, (layout.height, layout.width)).tolist()
        _, missing = read_window(file, Window(left, top, right - left, bottom - top))
        for down, across in corners:
            part = missing[down - top :, across - left :][:size, :size]
            place = down // size, across // size
            if np.count_nonzero(part) != empty[place]:
                raise Unreadable(CHANGED)
            packed = np.packbits(part, axis=1)
            bits[slots[place], : len(packed), : packed.shape[1]] = packed
    return Holes(size, slots, bits)
