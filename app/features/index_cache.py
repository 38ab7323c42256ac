"""An index's folder in the cache: a file for each array, and a summary that is written last.

The indexes of one family share a folder. Each is the first `size` rows of its files.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, cast
from zipfile import BadZipFile

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from terralabel.app.core.arrays import pack_arrays, unpack_arrays
from terralabel.app.core.atomic_files import atomic_file
from terralabel.app.core.database import in_batches
from terralabel.app.features.array_files import RowsOnDisk, is_cut_short, map_rows, write_rows
from terralabel.models.arrays import Floats
from terralabel.models.neighbors.additions import added_rows
from terralabel.models.neighbors.embedding import Embedding, Features
from terralabel.models.neighbors.index import PoolIndex, build_index, is_row_array

SUMMARY = "summary.npz"
FEATURES = ("features.measured", "features.learned")
LOADED_AT_ONCE = 10_000

# The features of some ordinals.
Loader = Callable[[range], Features]


def read_index(folder: Path, size: int | None = None) -> PoolIndex | None:
    """The first `size` rows, or all. None if they are missing or damaged."""
    with suppress(OSError, BadZipFile, ValueError, EOFError, TypeError, KeyError):
        arrays: dict[str, Any] = unpack_arrays((folder / SUMMARY).read_bytes())
        stored = int(arrays["size"])
        if stored >= (size := size or stored):
            for name, like in arrays.items():
                if name in FEATURES or is_row_array(name):
                    opened = RowsOnDisk if name in FEATURES else map_rows
                    arrays[name] = opened(folder / name, like, size)
            return PoolIndex.from_arrays(arrays)
    return None


def is_damaged(index: PoolIndex) -> bool:
    """Whether a file has been cut short since `read_index`."""
    return any(map(is_cut_short, index.to_arrays().values()))


def write_index(
    folder: Path, sizes: Iterable[int], load: Loader, embedding: Embedding | None
) -> None:
    """Build the first of the rising `sizes` and grow to each other one, unless that is done."""
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        for size in sizes:
            before = read_index(folder)
            try:
                if before is None or len(before) < size:
                    _write_step(folder, before, size, load, embedding)
            except OSError:
                # On a full disk, give back the room that half an index takes: labels need it more.
                for path in () if before else {*folder.iterdir()} - {folder / "lock"}:
                    path.unlink(missing_ok=True)
                raise


def _write_step(
    folder: Path, before: PoolIndex | None, size: int, load: Loader, embedding: Embedding | None
) -> None:
    start = len(before) if before else 0
    summary: dict[str, NDArray[Any]] = {}
    for ordinals in in_batches(range(start, size), LOADED_AT_ONCE):
        loaded = load(ordinals)
        for name, block in zip(FEATURES, (loaded.measured, loaded.learned), strict=True):
            if block is not None:
                summary[name] = write_rows(folder / name, ordinals.start, block)
    measured, *learned = (cast(Floats, RowsOnDisk(folder / n, summary[n], size)) for n in summary)
    features = Features(measured, learned[0] if learned else None, loaded.sets)
    index = added_rows(before, features[start:]) if before else build_index(features, embedding)
    for name, array in replace(index, features=features[:0]).to_arrays().items():
        summary[name] = write_rows(folder / name, start, array) if is_row_array(name) else array
    with atomic_file(folder / SUMMARY) as file:
        file.write(pack_arrays(summary | {"size": np.array(size)}))
