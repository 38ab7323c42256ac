"""A project's recordings, and the stretch of time that each of their frames stands for."""

import math
from bisect import bisect
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, and_, exists, null, select
from sqlalchemy.orm import Session

from terralabel.app.core.projects.tables import Project
from terralabel.app.pool.tables import (
    SCENE_HAS_TILES,
    Content,
    Recording,
    Sample,
    SampleColumns,
    Scene,
)
from terralabel.app.readers.recordings.names import split_frame_name


class PoolFrame(NamedTuple):
    """It stands for `time <= t < until`. It is a sample, or else a scene of regions."""

    time: float
    until: float
    sample_id: int | None
    content_id: int | None
    ordinal: int | None
    scene_id: int | None


def is_from(table: type[SampleColumns | Scene], recording: Any) -> ColumnElement[bool]:
    """For a query on samples or scenes. `recording` is a `Recording`, or that class to join."""
    # As a range of names, so that an index finds them.
    return and_(
        table.project_id == recording.project_id,
        table.name > recording.name + "#t=",
        table.name < recording.name + "#t>",
        table.source_id + 0 == recording.source_id,
    )


def recordings_of(db: Session, project: Project) -> list[Recording]:
    """Those with frames in the pool, by name."""
    query = (
        select(Recording).filter_by(project_id=project.id).order_by(Recording.name, Recording.id)
    )
    return list(db.scalars(query.where(exists().where(is_from(Sample, Recording)))))


def has_recording(db: Session, project: Project) -> bool:
    query = select(Recording.id).filter_by(project_id=project.id).limit(1)
    return db.scalar(query.where(exists().where(is_from(Sample, Recording)))) is not None


def frames_of(db: Session, recording: Recording) -> list[PoolFrame]:
    """In time order. No frame covers a stretch that is damaged, or whose frame was removed."""
    scenes = select(Scene.name, null(), null(), null(), Scene.id).where(SCENE_HAS_TILES)
    whole = select(Sample.name, Sample.id, Content.id, Content.ordinal, null()).join(Content)
    rows: list[Any] = [*db.execute(scenes.where(is_from(Scene, recording)))]
    rows = rows or [*db.execute(whole.where(is_from(Sample, recording)))]
    timed = sorted((found[1], ids) for name, *ids in rows if (found := split_frame_name(name)))
    starts, frames = [time for time, _ in recording.stretches], []
    # A labeled frame from an earlier spacing lies inside another's stretch, and takes its rest.
    later = [*(time for time, _ in timed[1:]), math.inf]
    for (time, ids), next_time in zip(timed, later, strict=False):
        at = bisect(starts, time) - 1
        until = recording.stretches[at][1] if at >= 0 else 0
        until = until if until > time else time + recording.every
        frames.append(PoolFrame(time, min(until, next_time), *ids))
    return frames
