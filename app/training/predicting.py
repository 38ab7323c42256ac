"""Classify files that are not in the pool."""

import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

import numpy as np

from terralabel.app import limits
from terralabel.app.errors import Problem, TooLarge
from terralabel.app.pool.extractors import extractor_named
from terralabel.app.pool.forms import reading_of
from terralabel.app.pool.reading import Item, Reading, read_file, read_source
from terralabel.app.pool.scenes.finding import is_raster
from terralabel.app.pool.sources import Place, Unreadable, kind_of
from terralabel.app.pool.tables import IndexRecord
from terralabel.app.projects.classes import Classes, load_classes
from terralabel.app.projects.tables import Project
from terralabel.app.training.recipes import Opinion, predict_new
from terralabel.app.training.versions import required_version
from terralabel.app.workspace import Workspace
from terralabel.models.neighbors.embedding import Features

BATCH = 256
ROW_BATCH = 10_000


@dataclass(frozen=True)
class Classified:
    name: str
    class_name: str
    confidence: float
    probabilities: dict[str, float]
    unfamiliar: bool
    model: int


def classify_files(
    workspace: Workspace,
    project: Project,
    files: Sequence[tuple[str, IO[bytes]]],
    model: int | None,
) -> Iterator[Classified]:
    """Images, zips and tables. In a project of tiles, a larger raster is cut into them."""
    if len(files) > limits.PREDICT_FILES:
        raise TooLarge(f"Send at most {limits.PREDICT_FILES:,} files at a time.")
    with workspace.read() as db:
        version, classes = required_version(db, project, model), load_classes(db, project)
        record, reading = db.get_one(IndexRecord, version.index_id), reading_of(db, project)
    names = () if reading.columns else (record.measured_extractor, record.learned_extractor)
    extractors = [extractor_named(name) for name in names if name]
    # Each extractor reads a file at its own size, as it did for the pool.
    sides = sorted({extractor.side for extractor in extractors})
    items = _items(files, reading, sides)
    size, count = ROW_BATCH if reading.columns else BATCH, 0
    while batch := list(islice(items, size)):
        if (count := count + len(batch)) > limits.PREDICTED_SAMPLES:
            raise TooLarge(f"Send at most {limits.PREDICTED_SAMPLES:,} samples at a time.")
        images = [[item.pixels[extractor.side] for item in batch] for extractor in extractors]
        described = [each.describe(own) for each, own in zip(extractors, images, strict=True)]
        features = Features(*described or [np.array([item.row for item in batch])])
        opinion = predict_new(workspace, version, features, images[0] if images else [])
        yield from _named([item.name for item in batch], opinion, classes, version.number)


def _items(
    files: Sequence[tuple[str, IO[bytes]]], reading: Reading, sides: Sequence[int]
) -> Iterator[Item]:
    for name, file in files:
        file.seek(0)
        try:
            for item in _read(name, file, reading, sides):
                if item.fault:
                    raise Problem(f"“{item.name}” cannot be classified: {item.fault}.")
                yield item
        except Unreadable as reason:
            raise Problem(f"“{name}” cannot be classified: {reason}.") from None


def _read(name: str, file: IO[bytes], reading: Reading, sides: Sequence[int]) -> Iterator[Item]:
    if name.lower().endswith(".zip") or (reading.tile_size and is_raster(name)):
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            with (path := Path(folder, "sent")).open("wb") as copy:
                shutil.copyfileobj(file, copy)
            try:
                yield from read_source(Place(kind_of(path, name), path, name), reading, sides)
            finally:
                if reading.tile_size:
                    from terralabel.app.pool.scenes.windows import close_files

                    close_files()
        return
    data = file.read(limits.IMAGE_BYTES + 1)
    if len(data) > limits.IMAGE_BYTES:
        raise TooLarge(f"“{name}” is larger than {limits.IMAGE_BYTES // limits.MB} MB.")
    yield from read_file(name, data, reading, sides)


def _named(
    names: Sequence[str], opinion: Opinion, classes: Classes, model: int
) -> Iterator[Classified]:
    """Merged classes pool their probability, and a class that the version never saw has none."""
    class_names = [each.name for each in classes.live]
    into = np.array(
        [[classes.by_id[id_] is each for each in classes.live] for id_ in opinion.class_ids]
    )
    probabilities = (opinion.probabilities.astype(float) @ into).round(6)
    for name, row, unfamiliar in zip(
        names, probabilities, opinion.unfamiliar.tolist(), strict=True
    ):
        by_class = dict(zip(class_names, row.tolist(), strict=True))
        yield Classified(name, class_names[row.argmax()], row.max(), by_class, unfamiliar, model)
