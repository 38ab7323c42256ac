"""Run `predict` in processes beside the server.

A file that crashes a decoder then costs one request, and a large batch never holds up labeling.
"""

import io
import shutil
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from queue import LifoQueue
from tempfile import TemporaryDirectory
from typing import IO

from terralabel.app.core import limits
from terralabel.app.core.jobs.processes import Crashed, Processes
from terralabel.app.core.projects.tables import Project
from terralabel.app.core.settings import Settings
from terralabel.app.core.workspace import Workspace, workspace_at
from terralabel.app.errors import Problem
from terralabel.app.learning.inference import Classified
from terralabel.app.learning.outside_files import PredictOptions, classify_files

MOST_AT_ONCE = 2

# The answers, and a sentence for each recording that is damaged.
Answers = tuple[list[Classified], list[str]]


@dataclass(frozen=True)
class _Request:
    settings: Settings
    project_id: int
    # Small files travel as bytes, large ones by way of the disk.
    files: list[tuple[str, bytes | Path]]
    options: PredictOptions


class InferenceProcesses:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._all = [Processes(1, niceness=2) for _ in range(MOST_AT_ONCE)]
        # Last in, first out: a second process starts only when requests overlap.
        self._idle: LifoQueue[Processes] = LifoQueue()
        for process in self._all:
            self._idle.put(process)

    def classify(
        self,
        project: Project,
        files: Sequence[tuple[str, IO[bytes]]],
        options: PredictOptions,
    ) -> Answers:
        with TemporaryDirectory() as folder:
            parcels = [
                (name, _parcel(file, Path(folder, str(n)))) for n, (name, file) in enumerate(files)
            ]
            request = _Request(self.workspace.settings, project.id, parcels, options)
            process = self._idle.get()
            try:
                [(_, result)] = process.map(_classify, [request])
            finally:
                self._idle.put(process)
        if isinstance(result, Crashed):
            culprit = f"“{files[0][0]}”" if len(files) == 1 else "One of these files"
            raise Problem(f"{culprit} crashed the decoder, or needs more memory than there is.")
        return result

    def close(self) -> None:
        for process in self._all:
            process.close()


def _parcel(file: IO[bytes], spare: Path) -> bytes | Path:
    is_small = file.seek(0, io.SEEK_END) <= limits.MB
    file.seek(0)
    if is_small:
        return file.read()
    with spare.open("wb") as copy:
        shutil.copyfileobj(file, copy)
    return spare


def _classify(request: _Request) -> Answers:
    workspace = workspace_at(request.settings)
    with workspace.read() as db:
        project = db.get_one(Project, request.project_id)
    with ExitStack() as opened:
        files = [
            (
                name,
                io.BytesIO(parcel)
                if isinstance(parcel, bytes)
                else opened.enter_context(parcel.open("rb")),
            )
            for name, parcel in request.files
        ]
        notes: list[str] = []

        def note(name: str, damage: str) -> None:
            notes.append(f"“{name}”: {damage}.")

        return list(classify_files(workspace, project, files, request.options, note)), notes
