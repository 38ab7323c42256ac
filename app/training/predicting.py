"""Classify files that are not in the pool."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import IO

import numpy as np

from terralabel.app import limits
from terralabel.app.database import in_batches
from terralabel.app.errors import Problem, TooLarge
from terralabel.app.pool.extractors import extractor_named
from terralabel.app.pool.pictures import Pixels, Radiometry, decode
from terralabel.app.pool.sources import Unreadable
from terralabel.app.pool.tables import IndexRecord
from terralabel.app.projects.classes import Classes, load_classes
from terralabel.app.projects.tables import Project
from terralabel.app.training.recipes import Opinion, predict_new
from terralabel.app.training.versions import required_version
from terralabel.app.workspace import Workspace
from terralabel.models.neighbors.embedding import Features

BATCH = 256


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
    if len(files) > limits.PREDICT_FILES:
        raise TooLarge(f"Send at most {limits.PREDICT_FILES:,} files at a time.")
    with workspace.read() as db:
        version, classes = required_version(db, project, model), load_classes(db, project)
        record = db.get_one(IndexRecord, version.index_id)
    radiometry = Radiometry(**project.radiometry)
    extractors = [
        extractor_named(name)
        for name in (record.measured_extractor, record.learned_extractor)
        if name
    ]
    for batch in in_batches(files, BATCH):
        # Each extractor reads the file at its own size, as it did for the pool.
        images = {
            side: [_pixels(name, file, radiometry, side) for name, file in batch]
            for side in {extractor.side for extractor in extractors}
        }
        features = Features(
            *(extractor.describe(images[extractor.side]) for extractor in extractors)
        )
        opinion = predict_new(workspace, version, features, images[extractors[0].side])
        yield from _named([name for name, _ in batch], opinion, classes, version.number)


def _pixels(name: str, file: IO[bytes], radiometry: Radiometry, side: int) -> Pixels:
    file.seek(0)
    data = file.read(limits.IMAGE_BYTES + 1)
    if len(data) > limits.IMAGE_BYTES:
        raise TooLarge(f"“{name}” is larger than {limits.IMAGE_BYTES // limits.MB} MB.")
    try:
        return radiometry.pixels(decode(data, side))
    except Unreadable as reason:
        raise Problem(f"“{name}” cannot be classified: {reason}.") from None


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
