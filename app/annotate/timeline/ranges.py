"""Label every frame in a range of time."""

from collections.abc import Sequence
from typing import Annotated, Self

from pydantic import Field, model_validator
from sqlalchemy.orm import Session

from terralabel.app.core.projects.access import Access
from terralabel.app.core.web.shapes import Id, Shape
from terralabel.app.errors import Conflict, Problem
from terralabel.app.labels.bulk import has_batch
from terralabel.app.labels.bulk_verdict import BulkVerdict
from terralabel.app.labels.log import Entry, record
from terralabel.app.labels.origin import Origin
from terralabel.app.labels.ranges import kept_from_ranges
from terralabel.app.pool.recordings import PoolFrame

Seconds = Annotated[float, Field(ge=0, le=1e8)]


class RangeIn(BulkVerdict):
    """The frames from `start` on and before `end`, with `class`, `class_id` or `unusable`."""

    recording: Id
    start: Seconds
    end: Seconds

    @model_validator(mode="after")
    def runs_forward(self) -> Self:
        if self.end <= self.start:
            raise ValueError("a range must end after it starts")
        return self


class RangeReceipt(Shape):
    key: Annotated[str, Field(description="As an `undo` for `labels`, it takes the range back")]
    labeled: int
    kept: Annotated[int, Field(description="Frames that keep their label, or are being audited")]
    repeated: Annotated[bool, Field(description="Its key was sent before, so nothing changed")]


def label_range(
    db: Session, access: Access, given: RangeIn, frames: Sequence[PoolFrame]
) -> RangeReceipt:
    project, user_id = access.project, access.user.id
    if has_batch(db, project, user_id, given.key):
        return RangeReceipt(key=given.key, labeled=0, kept=0, repeated=True)
    if frames[0].scene_id:
        raise Problem("These frames are cut into regions. Label the regions, not a range of time.")
    ids = {f.content_id or 0: None for f in frames if given.start <= f.time < given.end}
    span = f"from {given.start:g} to {given.end:g} s"
    if not ids:
        raise Problem(f"No frame of the pool starts {span}.")
    kept = kept_from_ranges(db, project, user_id, ids, reviews=access.may("reviewer"))
    open_ids = [id_ for id_ in ids if id_ not in kept or (len(ids) == 1 and kept[id_] == "close")]
    if not open_ids:
        raise Conflict(
            f"Every frame {span} is labeled more closely, by someone else, or in an audit."
        )
    class_id = given.live_class_id(db, project)
    entries = [
        Entry(
            f"{given.key}\nframe {id_}",
            "label" if class_id else "unusable",
            id_,
            class_id,
            origin=Origin.RANGE,
            batch=given.key,
        )
        for id_ in open_ids
    ]
    labeled = record(db, project, user_id, entries)
    return RangeReceipt(key=given.key, labeled=labeled, kept=len(ids) - labeled, repeated=False)
