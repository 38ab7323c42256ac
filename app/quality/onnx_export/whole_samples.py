"""Which images or tiles teach an exported model. However large the pool, few are embedded anew."""

from dataclasses import replace
from functools import partial

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from terralabel.app.core.workspace import Workspace
from terralabel.app.features.altered_copies import copy_key
from terralabel.app.features.extraction import files_of
from terralabel.app.features.tables import IndexRecord
from terralabel.app.features.vectors import load_vectors, ordinal_filters
from terralabel.app.pool.tables import Content
from terralabel.app.quality.onnx_export.pictures import (
    PoolPicture,
    Syllabus,
    TaughtPicture,
    shuffled,
)
from terralabel.app.quality.onnx_export.teacher import NONE, Teacher
from terralabel.app.readers.images.pictures import Pixels, Radiometry
from terralabel.app.readers.kinds.contract import SampleFile
from terralabel.models.arrays import Floats, Integers
from terralabel.models.features.deep.recipes import FULL
from terralabel.models.outside.choice import copied_rows, taught_rows

# At most: one sample in ten is held out, up to the first number.
HELD_OUT, AUDITED, LABELED = 150, 300, 2000
# Further samples, which teach only if their features are stored.
FURTHER = 4000


def whole_syllabus(
    workspace: Workspace,
    record: IndexRecord,
    radiometry: Radiometry,
    teacher: Teacher,
    key: str | None,
) -> Syllabus:
    """`key` names the stored features, if they are those of the model's backbone."""
    order = shuffled(len(teacher.answers))
    order = order[teacher.answers[order] != NONE]
    audited, free = order[teacher.audit[order] != NONE], order[teacher.audit[order] == NONE]
    labeled = free[teacher.is_labeled[free]]
    # Labels are too precious to hold out, unless there is nothing else.
    spare = np.r_[free[~teacher.is_labeled[free]], labeled[len(labeled) // 2 :]]
    held_out = spare[: min(HELD_OUT, len(free) // 10)]
    free = free[~np.isin(free, held_out)]
    needed = np.union1d(taught_rows(teacher.answers[: record.size]), labeled[:LABELED])
    needed = np.intersect1d(needed, free)
    rows = np.union1d(needed, free[:FURTHER]) if key else needed

    wanted = np.concatenate([rows, held_out, audited[:AUDITED]])
    pictures = _pictures(workspace, record.project_id, radiometry, teacher, wanted)
    turns = [set(each.tolist()) for each in copied_rows(record.size)]
    with workspace.read() as db:
        stored = _stored(db, record, key, rows) if key else {}
    taught = [
        TaughtPicture(
            pictures[row], [n for n, of in enumerate(turns) if row in of], stored.get(row, {})
        )
        for row in np.union1d(needed, [row for row in stored if None in stored[row]]).tolist()
        if row in pictures
    ]
    tested = ([pictures[r] for r in each.tolist() if r in pictures] for each in (held_out, audited))
    return Syllabus(taught, next(tested), next(tested))


def _pictures(
    workspace: Workspace, project_id: int, radiometry: Radiometry, teacher: Teacher, rows: Integers
) -> dict[int, PoolPicture]:
    """By ordinal, for the contents that are still in the pool."""
    query = select(Content.id, Content.ordinal).filter_by(project_id=project_id)
    with workspace.read() as db:
        found = (db.execute(query.where(among)) for among in ordinal_filters(rows))
        ordinal_of = {id_: ordinal for some in found for id_, ordinal in some}
    pictures = {}
    for content_id, file in files_of(workspace, project_id, rows):
        row = ordinal_of[content_id]
        picture = PoolPicture(partial(_read, radiometry, file), np.array([[row]]))
        if teacher.audit[row] != NONE:
            audit = [0, 0, teacher.audit[row], teacher.guesses[row], 1]
            picture = replace(picture, audit=np.array([audit], float))
        pictures[row] = picture
    return pictures


def _read(radiometry: Radiometry, file: SampleFile) -> Pixels:
    return radiometry.pixels(file.picture(FULL.side))


def _stored(
    db: Session, record: IndexRecord, key: str, rows: Integers
) -> dict[int, dict[int | None, Floats]]:
    own = load_vectors(db, record.project_id, key, rows)
    blocks: dict[int | None, Floats] = {None: own}
    # A copy's vector holds all the feature sets, in order.
    if record.feature_sets[-1] == key and own.size:
        for turn in range(len(copied_rows(record.size))):
            copies = load_vectors(db, record.project_id, copy_key(record, turn), rows)
            blocks[turn] = copies[:, -own.shape[1] :]
    return {
        row: {
            turn: each[n : n + 1] for turn, each in blocks.items() if np.isfinite(each[n, :1]).any()
        }
        for n, row in enumerate(rows.tolist())
    }
