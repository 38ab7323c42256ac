"""Any number of distinct tiles, made from EuroSAT's by shifts, flips and colour changes.

They are for timing only: their near-copies would flatter any accuracy.
"""

from functools import cache
from pathlib import Path

import cv2
import numpy as np

from benchmarks.collections import CACHE, images, names


@cache
def _originals() -> tuple[list[np.ndarray], list[str]]:
    return list(images("eurosat")), [name.split("/")[0] for name in names("eurosat")]


def write_tiles(folder: Path, numbers: range) -> list[Path]:
    """A tile depends on its number alone. Its name starts with its true class."""
    (originals, classes), written = _originals(), []
    for number in numbers:
        rng, original = np.random.default_rng(number), number * 7_919 % len(originals)
        x, y, turns, flip = rng.integers((17, 17, 4, 2))
        padded = cv2.copyMakeBorder(originals[original], 8, 8, 8, 8, cv2.BORDER_REFLECT)
        moved = np.rot90(padded[y : y + 64, x : x + 64, ::-1], turns)[:: 1 - 2 * flip]
        gains = rng.uniform(0.9, 1.1) * rng.uniform(0.97, 1.03, 3)
        tile = cv2.transform(np.ascontiguousarray(moved), np.diag(gains))
        path = folder / classes[original] / f"{number // 10_000:03}" / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(path), tile, [cv2.IMWRITE_JPEG_QUALITY, 90])
        written.append(path)
    return written


def tile_folder(count: int) -> Path:
    """A folder of `count` tiles, made once."""
    folder = CACHE / f"tiles-{count}"
    if not folder.exists():
        write_tiles(partial := folder.with_suffix(".partial"), range(count))
        partial.rename(folder)
    return folder
