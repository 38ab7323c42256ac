from typing import Annotated

from sqlalchemy import ForeignKey, Index, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from terralabel.app.database import NEVER_REUSE_IDS, Base, Created, Key
from terralabel.app.projects.tables import ProjectId

SourceId = Annotated[int, mapped_column(ForeignKey("sources.id", ondelete="CASCADE"))]
ContentId = Annotated[int, mapped_column(ForeignKey("contents.id", ondelete="CASCADE"))]


class Source(Base):
    """A `folder`, a `zip` or a single `file`. It is read, never changed."""

    __tablename__ = "sources"
    __table_args__ = (UniqueConstraint("project_id", "location", "name"), NEVER_REUSE_IDS)

    id: Mapped[Key]
    project_id: Mapped[ProjectId]
    kind: Mapped[str]
    # Absolute, or for an upload relative to the workspace, so that a workspace can be moved.
    location: Mapped[str]
    name: Mapped[str]
    created_at: Mapped[Created]


class Content(Base):
    """What samples that look identical share: features, a label, a place in the queue."""

    __tablename__ = "contents"
    __table_args__ = (
        UniqueConstraint("project_id", "digest"),
        UniqueConstraint("project_id", "ordinal"),
        NEVER_REUSE_IDS,
    )

    id: Mapped[Key]
    project_id: Mapped[ProjectId]
    digest: Mapped[str]
    # Its permanent row, from 0, in every array that covers the pool.
    ordinal: Mapped[int]


class Sample(Base):
    """One name in a source."""

    __tablename__ = "samples"
    __table_args__ = (Index(None, "project_id", "name", "id"), NEVER_REUSE_IDS)

    id: Mapped[Key]
    project_id: Mapped[ProjectId]
    source_id: Mapped[SourceId] = mapped_column(index=True)
    content_id: Mapped[ContentId] = mapped_column(index=True)
    name: Mapped[str]
    # The stamp tells cheaply that a file is unchanged; the digest of its bytes tells for certain.
    stamp: Mapped[str]
    file_digest: Mapped[str]


class Rejection(Base):
    """A file that could not be imported. Each import of its source tries it again."""

    __tablename__ = "rejections"
    __table_args__ = (UniqueConstraint("project_id", "name", "reason"),)

    id: Mapped[Key]
    project_id: Mapped[ProjectId]
    source_id: Mapped[SourceId] = mapped_column(index=True)
    name: Mapped[str]
    reason: Mapped[str]


class FeatureVector(Base):
    """Little-endian float32 values. An extractor's name carries its version."""

    __tablename__ = "features"

    content_id: Mapped[ContentId] = mapped_column(primary_key=True)
    extractor: Mapped[str] = mapped_column(primary_key=True)
    vector: Mapped[bytes]


class IndexRecord(Base):
    """How to rebuild the neighbour index of a project's first `size` contents."""

    __tablename__ = "indexes"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Key]
    project_id: Mapped[ProjectId] = mapped_column(index=True)
    # Names its file in the cache.
    uid: Mapped[str]
    size: Mapped[int]
    measured_extractor: Mapped[str]
    learned_extractor: Mapped[str | None]
    embedding: Mapped[bytes] = mapped_column(deferred=True)
