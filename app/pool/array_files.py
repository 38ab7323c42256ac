"""Arrays in files that grow at the end, so that processes share them and additions cost little."""

import math
import os
import threading
import weakref
from collections.abc import Iterable
from io import BufferedReader, FileIO
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from terralabel.models.neighbors.arrays import Integers


def write_rows(path: Path, start: int, blocks: Iterable[NDArray[Any]]) -> NDArray[Any]:
    """Write blocks of rows from row `start` on. Returns no rows, in their type and width.

    The file is never shortened: a process that has mapped it would crash.
    """
    path.touch()
    with path.open("r+b") as file:
        for block in blocks:
            file.seek(start * block[:1].nbytes)
            file.write(np.ascontiguousarray(block).data)
            start += len(block)
        file.flush()
        os.fsync(file.fileno())
    return block[:0].copy()


def map_rows(path: Path, like: NDArray[Any], size: int) -> NDArray[Any]:
    """The first `size` rows. Writing to them would change only this process's copy."""
    return np.asarray(np.memmap(path, like.dtype, "c", shape=(size, *like.shape[1:])))


class RowsOnDisk:
    """Stands in for a matrix that is too large to keep in memory: indexing it reads the rows."""

    ndim = 2

    def __init__(self, path: Path, like: NDArray[Any], size: int) -> None:
        self.shape, self.dtype = (size, like.shape[1]), like.dtype
        if path.stat().st_size < math.prod(self.shape) * self.dtype.itemsize:
            raise ValueError(f"{path} is cut short.")
        self._file, self._lock = BufferedReader(FileIO(path), 512), threading.Lock()
        weakref.finalize(self, self._file.close)

    def __len__(self) -> int:
        return self.shape[0]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self[:], dtype)

    def __getitem__(self, rows: Integers | slice) -> NDArray[Any]:
        wanted = np.arange(*rows.indices(len(self))) if isinstance(rows, slice) else rows
        if wanted.dtype == bool or ((wanted < 0) | (wanted >= len(self))).any():
            raise IndexError(f"Give row numbers from 0 to {len(self) - 1}.")
        values = np.empty((len(wanted), self.shape[1]), self.dtype)
        runs = np.flatnonzero(np.diff(wanted, prepend=-2, append=-2) != 1).tolist()
        offsets = wanted[runs[:-1]].astype(np.int64) * values.strides[0]
        with self._lock:
            for offset, first, stop in zip(offsets.tolist(), runs, runs[1:], strict=False):
                self._file.seek(offset)
                self._file.readinto(values[first:stop].data)
        return values
