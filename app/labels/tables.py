from typing import Any

from sqlalchemy import Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from terralabel.app.core.column_types import JSON
from terralabel.app.core.database import NEVER_REUSE_IDS, Base, Created, Key
from terralabel.app.core.projects.tables import ClassId, ProjectId, UserId
from terralabel.app.pool.tables import ContentId, SceneId

VERDICTS = ("label", "unusable")


class LabelEvent(Base):
    """Never changed or deleted.

    A `label` or `unusable` event is a verdict on a content. `undo` takes back the event numbered
    `target`; an undo can itself be undone. `skip` decides nothing, nor does `merge`, which notes
    that `class_id` was merged, split off again or deleted.
    """

    __tablename__ = "label_events"
    __table_args__ = (
        UniqueConstraint("project_id", "user_id", "key"),
        Index(None, "project_id", "batch"),
    )

    project_id: Mapped[ProjectId] = mapped_column(primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    kind: Mapped[str]
    content_id: Mapped[ContentId | None] = mapped_column(index=True)
    class_id: Mapped[ClassId | None] = mapped_column(index=True)
    target: Mapped[int | None]
    user_id: Mapped[UserId]
    # An `Origin`.
    how: Mapped[str]
    # The client's name for the event: sending it again changes nothing.
    key: Mapped[str]
    # Shared by the events of one grid page or one import, which are undone together.
    batch: Mapped[str | None]
    created_at: Mapped[Created]


class Label(Base):
    """A content's current label, worked out from the log. No class means that it is unusable."""

    __tablename__ = "labels"
    __table_args__ = (
        Index(None, "project_id", "class_id"),
        Index(None, "project_id", "opinions"),
        Index(None, "project_id", "how"),
    )

    content_id: Mapped[ContentId] = mapped_column(primary_key=True)
    project_id: Mapped[ProjectId]
    class_id: Mapped[ClassId | None]
    user_id: Mapped[UserId]
    # The verdict's `Origin`. A label that people disagree on has no one origin: it is `DISPUTED`.
    how: Mapped[str]
    event_number: Mapped[int]
    # How many people have labeled it blind, while it is one of the overlapping samples.
    opinions: Mapped[int]
    # It was an audit sample, so it is never trained on, even after a correction.
    held_out: Mapped[bool]


# Joins a label to the event that decided it.
DECIDING_EVENT = (Label.content_id == LabelEvent.content_id) & (
    Label.event_number == LabelEvent.number
)


class CheckEvent(Base):
    """The log of known-answer checks: one was `asked` of a person, or what they then said of it.

    The other kinds are those of `LabelEvent`. An undo's `target` is a key or a batch.
    """

    __tablename__ = "check_events"
    __table_args__ = (
        Index(None, "project_id", "user_id"),
        Index(None, "content_id", "user_id"),
        NEVER_REUSE_IDS,
    )

    id: Mapped[Key]
    project_id: Mapped[ProjectId]
    user_id: Mapped[UserId]
    content_id: Mapped[ContentId]
    kind: Mapped[str]
    # When it was asked: the label's event then, which stays settled if its author's role changes.
    settled_by: Mapped[int | None]
    class_id: Mapped[ClassId | None]
    target: Mapped[str | None]
    key: Mapped[str]
    batch: Mapped[str | None]
    created_at: Mapped[Created]


class PixelCorrection(Base):
    """A stroke or polygon on a scene's map, or a row that `undoes` or redoes one."""

    __tablename__ = "pixel_corrections"
    __table_args__ = (
        UniqueConstraint("project_id", "user_id", "key"),
        Index(None, "project_id", "undoes"),
    )

    project_id: Mapped[ProjectId] = mapped_column(primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    scene_id: Mapped[SceneId] = mapped_column(index=True)
    class_id: Mapped[ClassId]
    # Pairs of x and y in the scene's pixels: a stroke's path, or without a radius a polygon.
    points: Mapped[list[Any]] = mapped_column(JSON)
    radius: Mapped[float | None]
    undoes: Mapped[int | None]
    user_id: Mapped[UserId]
    key: Mapped[str]
    created_at: Mapped[Created]


class Lease(Base):
    """A content handed to a user. It outlasts its expiry, so a late label keeps its origin."""

    __tablename__ = "leases"
    __table_args__ = (Index(None, "project_id", "expires_at"),)

    content_id: Mapped[ContentId] = mapped_column(primary_key=True)
    user_id: Mapped[UserId] = mapped_column(primary_key=True)
    project_id: Mapped[ProjectId]
    how: Mapped[str]
    expires_at: Mapped[float]


class Skip(Base):
    """A content that a user put off. It comes back once the log reaches the event `due`."""

    __tablename__ = "skips"
    __table_args__ = (Index(None, "project_id", "user_id", "due"),)

    content_id: Mapped[ContentId] = mapped_column(primary_key=True)
    user_id: Mapped[UserId] = mapped_column(primary_key=True)
    project_id: Mapped[ProjectId]
    times: Mapped[int]
    due: Mapped[int]


class NearCopy(Base):
    """Contents of one `family` are near-copies, and go to one annotator at a time."""

    __tablename__ = "near_copies"
    __table_args__ = (Index(None, "project_id", "family"),)

    content_id: Mapped[ContentId] = mapped_column(primary_key=True)
    project_id: Mapped[ProjectId]
    family: Mapped[int]
