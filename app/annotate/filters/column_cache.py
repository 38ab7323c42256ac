"""Columns that are slow to read from the database, as files in `cache/` that processes share.

A file is named for the state that it was read from, so none is ever changed in place.
"""

import json
import mmap
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from terralabel.app.core.atomic_files import atomic_file
from terralabel.app.core.projects.tables import Project
from terralabel.app.core.recent import Recent
from terralabel.app.core.workspace import Workspace
from terralabel.app.features.array_files import MOST_COPIED_BYTES, is_cut_short
from terralabel.models.arrays import Arrays

# A smaller pool's columns are read from the database in a moment, and stay in memory.
LEAST_STORED = 5_000
ALIGNMENT = 64
# Raise it when any kind of column changes its meaning, so that older files are not used.
FORMAT = 2

_loaded = defaultdict[str, Recent[Arrays]](lambda: Recent(3))


def columns_folder(workspace: Workspace, project_id: int) -> Path:
    return workspace.cache / f"columns-{project_id}"


@dataclass(frozen=True)
class ColumnCache:
    """One `kind` of a project's columns. Storing a state deletes the others."""

    workspace: Workspace
    project: Project
    kind: str

    def get(
        self, state: str, build: Callable[[], Arrays], fits: Callable[[Arrays], bool] = bool
    ) -> Arrays:
        def load() -> Arrays:
            stored = self.read(state)
            return stored if stored and fits(stored) else self.store(state, build())

        return self.remembered(state, load, fits)

    def remembered(
        self, state: str, load: Callable[[], Arrays], fits: Callable[[Arrays], bool] = bool
    ) -> Arrays:
        def is_spoilt(arrays: Arrays) -> bool:
            return is_cut_short(next(iter(arrays.values()))) or not fits(arrays)

        return _loaded[self.kind].get(self._path(state), load, is_spoilt)

    def states(self) -> list[str]:
        start = self._path("")
        return [path.name.removeprefix(start.name) for path in start.parent.glob(f"{start.name}*")]

    def read(self, state: str) -> Arrays | None:
        """None if the file is missing or cut short."""
        with suppress(OSError, ValueError, TypeError), self._path(state).open("rb") as file:
            places, start = json.loads(file.readline()), file.tell()
            is_small = self._path(state).stat().st_size <= MOST_COPIED_BYTES
            file.seek(0)
            data = file.read() if is_small else mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            return {
                name: np.ndarray(length, dtype, data, start + offset)
                for name, dtype, length, offset in places
            }
        return None

    def store(self, state: str, arrays: Arrays) -> Arrays:
        """Returns the arrays, even if the disk is full or read-only."""
        if self.project.content_count < LEAST_STORED:
            return arrays
        places, offset = [], 0
        for name, array in arrays.items():
            places.append((name, array.dtype.str, len(array), offset))
            offset += array.nbytes + -array.nbytes % ALIGNMENT
        header = json.dumps(places).encode()
        with suppress(OSError):
            with atomic_file(path := self._path(state)) as file:
                file.write(header + b" " * (-(len(header) + 1) % ALIGNMENT) + b"\n")
                for array in arrays.values():
                    file.write(np.ascontiguousarray(array).data)
                    file.write(bytes(-array.nbytes % ALIGNMENT))
            for other in set(path.parent.glob(f"{self.kind}-*")) - {path}:
                with suppress(OSError):  # Windows keeps a file while a process has it mapped.
                    other.unlink()
            return self.read(state) or arrays
        return arrays

    def _path(self, state: str) -> Path:
        folder = columns_folder(self.workspace, self.project.id)
        return folder / f"{self.kind}-{FORMAT}-{self.project.uid}-{state}"
