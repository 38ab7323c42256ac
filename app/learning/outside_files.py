"""Classify files that are not in the pool."""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from terralabel.app.core import limits
from terralabel.app.core.projects.tables import Project
from terralabel.app.core.workspace import Workspace
from terralabel.app.errors import TooLarge
from terralabel.app.learning.inference import Classified
from terralabel.app.learning.outside_recordings import Listener, informed, readable, refuse
from terralabel.app.learning.stored_models import open_predictor
from terralabel.app.readers.items import Item, Reading, read_file, read_source
from terralabel.app.readers.storage.places import Place, Unreadable, kind_of
from terralabel.app.readers.text import checked_encoding


@dataclass(frozen=True)
class PredictOptions:
    """`model` is a version's number. The others are as in `Options`."""

    model: int | None = None
    encoding: str | None = None
    every: float | None = None
    topic: str | None = None


def classify_files(
    workspace: Workspace,
    project: Project,
    files: Sequence[tuple[str, IO[bytes]]],
    options: PredictOptions,
    on_damage: Listener,
) -> Iterator[Classified]:
    """Images, zips, tables and recordings, cut into tiles or regions as the project's were."""
    if len(files) > limits.PREDICT_FILES:
        raise TooLarge(f"Send at most {limits.PREDICT_FILES:,} files at a time.")
    predictor, reading = open_predictor(workspace, project, options.model)
    reading = replace(reading, every=options.every, topic=options.topic)
    items = _items(files, reading, predictor.sides, checked_encoding(options.encoding), on_damage)
    for count, answer in enumerate(informed(predictor.classify(items))):
        if count == limits.PREDICTED_SAMPLES:
            raise TooLarge(f"Send at most {limits.PREDICTED_SAMPLES:,} samples at a time.")
        yield answer


def _items(
    files: Sequence[tuple[str, IO[bytes]]],
    reading: Reading,
    sides: Sequence[int],
    encoding: str | None,
    on_damage: Listener,
) -> Iterator[Item]:
    for name, file in files:
        file.seek(0)
        try:
            yield from readable(_read(name, file, reading, sides, encoding), refuse, on_damage)
        except Unreadable as reason:
            refuse(name, str(reason))


def _read(
    name: str, file: IO[bytes], reading: Reading, sides: Sequence[int], encoding: str | None
) -> Iterator[Item]:
    claims = reading.claim([name], name)
    if not (name.lower().endswith(".zip") or claims.scenes or claims.recordings):
        data = file.read(limits.IMAGE_BYTES + 1)
        if len(data) > limits.IMAGE_BYTES:
            raise TooLarge(f"“{name}” is larger than {limits.IMAGE_BYTES // limits.MB} MB.")
        if not claims.containers:
            yield from read_file(name, data, reading, sides)
            return
        file.seek(0)
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        with (path := Path(folder, "sent")).open("wb") as copy:
            shutil.copyfileobj(file, copy)
        try:
            yield from read_source(
                Place(kind_of(path, name), path, name, encoding=encoding), reading, sides
            )
        finally:
            if reading.tile_size or reading.region_size:
                from terralabel.app.readers.scenes.windows import close_files

                close_files()
