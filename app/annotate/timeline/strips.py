"""What people and the model say of each frame of a recording, as columns."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from terralabel.app.core.database import in_batches
from terralabel.app.core.projects.access import Access
from terralabel.app.core.projects.classes import load_classes
from terralabel.app.core.web.shapes import Shape
from terralabel.app.labels.current import UNUSABLE, labels_of
from terralabel.app.labels.ranges import Kept, kept_from_ranges
from terralabel.app.learning.pool_state import load_pool_state
from terralabel.app.learning.predictions import ROW, load_predictions
from terralabel.app.learning.tables import ModelVersion, RankedContent
from terralabel.app.pool.recordings import PoolFrame
from terralabel.app.pool.tables import Content, Sample

# How many of the queue's next frames a strip marks.
WANTED = 8


class Strip(Shape):
    """An entry in each list for each frame, in time order. Class ids are 0 for none."""

    start: list[float]
    end: list[float]
    sample: list[int | None]
    scene: Annotated[list[int | None], Field(description="Of a frame that is cut into regions")]
    predicted: Annotated[list[int], Field(description="Of regions, the class that covers most")]
    confidence: list[float]
    wanted: Annotated[list[bool], Field(description="It is among the next that the queue asks")]
    label: Annotated[list[int], Field(description="-1 is unusable")]
    kept: Annotated[
        list[Kept | None],
        Field(description="Your ranges leave it alone; `close` gives way to a range of one frame"),
    ]


def strip_of(
    db: Session, access: Access, frames: Sequence[PoolFrame], version: ModelVersion | None
) -> Strip:
    ids = [frame.content_id or 0 for frame in frames]
    labels = {id_: label.class_id or UNUSABLE for id_, label in labels_of(db, ids).items()}
    kept = kept_from_ranges(db, access.project, access.user.id, ids, reviews=access.may("reviewer"))
    ranking = select(RankedContent.content_id).filter_by(project_id=access.project.id)
    unlabeled = set(ids) - labels.keys()
    wanted = [id_ for id_ in db.scalars(ranking.order_by(RankedContent.rank)) if id_ in unlabeled]
    guess = _of_regions if frames[0].scene_id else _of_whole_frames
    predicted, confidence = zip(*guess(db, access, frames, version), strict=True)
    return Strip(
        start=[frame.time for frame in frames],
        end=[frame.until for frame in frames],
        sample=[frame.sample_id for frame in frames],
        scene=[frame.scene_id for frame in frames],
        predicted=list(predicted),
        confidence=[round(each, 3) for each in confidence],
        wanted=[id_ in wanted[:WANTED] for id_ in ids],
        label=[labels.get(id_, 0) for id_ in ids],
        kept=[kept.get(id_) for id_ in ids],
    )


def _of_whole_frames(
    db: Session, access: Access, frames: Sequence[PoolFrame], version: ModelVersion | None
) -> list[tuple[int, float]]:
    stored = load_predictions(db, version, load_classes(db, access.project))
    # An empty last row answers for the frames that came after the model.
    rows = np.append(stored, np.zeros(1, ROW)).take([f.ordinal or 0 for f in frames], mode="clip")
    return list(zip(rows["class_id"].tolist(), rows["confidence"].tolist(), strict=True))


def _of_regions(
    db: Session, access: Access, frames: Sequence[PoolFrame], version: ModelVersion | None
) -> list[tuple[int, float]]:
    """The class of most pixels, and the mean confidence of all."""
    size = access.project.content_count
    state = load_pool_state(db, access.project, version, size)
    classes = np.where(state.labels != 0, state.labels.clip(0), state.guesses)
    confidence = np.where(state.labels != 0, 1, state.confidence)
    query = select(Sample.scene_id, Content.ordinal, Sample.data_pixels).join(Content)
    query = query.where(Content.ordinal < size).order_by(Sample.scene_id)
    found = {}
    for scenes in in_batches([frame.scene_id for frame in frames], 100):
        rows = db.connection().execute(query.where(Sample.scene_id.in_(scenes))).all()
        table = np.array([tuple(row) for row in rows], np.int64).reshape(-1, 3)
        for part in np.split(table, np.flatnonzero(np.diff(table[:, 0])) + 1) if rows else ():
            scene, ordinals, area = part.T
            commonest = int(np.bincount(classes[ordinals], area).argmax())
            found[int(scene[0])] = commonest, float(np.average(confidence[ordinals], weights=area))
    return [found.get(frame.scene_id or 0, (0, 0.0)) for frame in frames]
