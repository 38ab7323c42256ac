"""Randomly altered copies of some of the pool's images. Only their features are kept."""

from collections import ChainMap
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
from sqlalchemy import select
from sqlalchemy.exc import DBAPIError

from terralabel.app.core.database import in_batches
from terralabel.app.core.jobs.context import JobContext
from terralabel.app.core.projects.tables import Project
from terralabel.app.core.settings import Settings
from terralabel.app.core.workspace import Workspace, workspace_at
from terralabel.app.errors import Problem
from terralabel.app.features.extraction import CHUNK, files_of, read_pixels
from terralabel.app.features.feature_set import as_features, feature_set
from terralabel.app.features.index import required_index
from terralabel.app.features.tables import IndexRecord
from terralabel.app.features.vectors import as_stored, load_vectors, store_vectors
from terralabel.app.pool.tables import Content
from terralabel.app.readers.images.pictures import Pixels, Radiometry
from terralabel.models.arrays import Floats, Integers
from terralabel.models.outside.choice import LEAST_IMAGES, AlteredCopies, copied_rows

# It starts the key of their vectors, and must rise when the alterations change.
NAME = "altered-1"


@dataclass(frozen=True, eq=False)
class Batch:
    """Some contents, each read once for all its `turns`. A small pool's images get several."""

    record: IndexRecord
    turns: int
    ordinals: Integers


def copy_key(record: IndexRecord, turn: int) -> str:
    return f"{NAME}-{turn}:{'+'.join(record.feature_sets)}"


def gets_copies(project: Project, record: IndexRecord) -> bool:
    """Enough images, grey or in colour. Deep values and further bands are measurements."""
    if feature_set(record.feature_sets[0]).of_regions:
        return False
    radiometry = Radiometry(**project.radiometry)
    return radiometry.bands == 3 and radiometry.low is None and record.size >= LEAST_IMAGES


def describe_copies(context: JobContext, after_batch: Callable[[], None] = lambda: None) -> None:
    """Ahead of the first `predict`, which would have to wait for them."""
    with context.read() as (db, project):
        record = required_index(db, project.id)
    if gets_copies(project, record):
        describe = partial(_store_copies, context.workspace.settings)
        for _ in context.map(describe, _batches(record)):
            context.report(1, "Preparing for images that are made differently")
            after_batch()


def load_copies(
    workspace: Workspace, record: IndexRecord, measured_width: int
) -> AlteredCopies | None:
    """It describes those that are missing. None if too few of the images can be read."""
    found = ChainMap(*(_copies_in(workspace, batch) for batch in _batches(record)))
    order = sorted(found)
    rows = np.array([ordinal for _, ordinal in order])
    if len(np.unique(rows)) < LEAST_IMAGES:
        return None
    sides, *blocks = np.hsplit(np.stack([found[at] for at in order]), [1, 1 + measured_width])
    return AlteredCopies(
        rows, as_features(blocks[: len(record.feature_sets)]), sides.astype(np.int64)
    )


def _batches(record: IndexRecord) -> list[Batch]:
    ordinals, *further = copied_rows(record.size)
    turns = 1 + len(further)
    chunks = in_batches(ordinals.tolist(), CHUNK // turns)
    return [Batch(record, turns, np.array(some)) for some in chunks]


def _store_copies(settings: Settings, batch: Batch) -> None:
    _copies_in(workspace_at(settings), batch)


def _copies_in(workspace: Workspace, batch: Batch) -> dict[tuple[int, int], Floats]:
    """By turn and ordinal: a readable image's longer side, then its copy's features."""
    project_id, ordinals, turns = batch.record.project_id, batch.ordinals.tolist(), batch.turns
    keys = [copy_key(batch.record, turn) for turn in range(turns)]
    with workspace.read() as db:
        copies = {
            (turn, ordinal): row
            for turn in range(turns)
            for ordinal, row in zip(
                ordinals, load_vectors(db, project_id, keys[turn], batch.ordinals), strict=True
            )
            if np.isfinite(row[:1]).any()
        }
        radiometry = Radiometry(**db.get_one(Project, project_id).radiometry)
        contents = select(Content.id, Content.ordinal).filter_by(project_id=project_id)
        ordinal_of = dict(db.execute(contents.where(Content.ordinal.in_(ordinals))).all())
    missing = [at for at in ordinals if any((turn, at) not in copies for turn in range(turns))]
    files = files_of(workspace, project_id, np.array(missing, np.int64))
    side = max(feature_set(key).side for key in batch.record.feature_sets)
    images = dict(read_pixels(files, radiometry, side))
    for turn in range(turns):
        if due := {
            id_: each for id_, each in images.items() if (turn, ordinal_of[id_]) not in copies
        }:
            new = dict(zip(due, _described([*due.values()], side, batch.record, turn), strict=True))
            # A workspace that is full or read-only computes the same values again.
            with suppress(DBAPIError, OSError, Problem), workspace.write() as db:
                store_vectors(db, keys[turn], {id_: as_stored(row) for id_, row in new.items()})
            copies |= {(turn, ordinal_of[id_]): row for id_, row in new.items()}
    return copies


def _described(images: Sequence[Pixels], side: int, record: IndexRecord, turn: int) -> Floats:
    from terralabel.models.outside.alterations import altered_copy

    sides = [max(each.shape[:2]) for each in images]
    copies = [altered_copy(each, side, turn) for each in images]
    blocks = [feature_set(key).describe(copies) for key in record.feature_sets]
    return np.column_stack([sides, *blocks]).astype(np.float32)
