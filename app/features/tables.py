from sqlalchemy import false
from sqlalchemy.orm import Mapped, mapped_column

from terralabel.app.core.column_types import JSON
from terralabel.app.core.database import NEVER_REUSE_IDS, Base, Key
from terralabel.app.core.projects.tables import ProjectId
from terralabel.app.pool.tables import ContentId


class FeatureVector(Base):
    """Little-endian float32 values."""

    __tablename__ = "features"

    content_id: Mapped[ContentId] = mapped_column(primary_key=True)
    # The key of the feature set.
    extractor: Mapped[str] = mapped_column(primary_key=True)
    vector: Mapped[bytes]


class IndexRecord(Base):
    """How to rebuild the neighbour index of a project's first `size` contents."""

    __tablename__ = "indexes"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Key]
    project_id: Mapped[ProjectId] = mapped_column(index=True)
    uid: Mapped[str]
    size: Mapped[int]
    # If it is an earlier index with rows added: the uid and size of the first of that family.
    grown_from: Mapped[str | None]
    first_size: Mapped[int | None]
    # Their keys, the built-in ones first.
    feature_sets: Mapped[list[str]] = mapped_column(JSON, server_default="[]")
    # The contents before this ordinal had been through its backbone when it was built.
    embedded: Mapped[int] = mapped_column(default=0, server_default="0")
    # The project's mask has changed since its vectors were made, and the stored ones are replaced.
    predates_mask: Mapped[bool] = mapped_column(default=False, server_default=false())
    embedding: Mapped[bytes] = mapped_column(deferred=True)

    @property
    def family(self) -> str:
        """Names its folder in the cache."""
        return self.grown_from or self.uid

    @property
    def built_size(self) -> int:
        return self.first_size or self.size


class Vocabulary(Base):
    """What a descriptor learnt from a pool. It never changes: model versions depend on it."""

    __tablename__ = "vocabularies"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Key]
    project_id: Mapped[ProjectId] = mapped_column(index=True)
    # With its version, as in `sift:1`.
    descriptor: Mapped[str]
    pool_size: Mapped[int]
    words: Mapped[bytes] = mapped_column(deferred=True)


class PoolLayout(Base):
    """A project's newest plot. It stays on show while the one for a newer index is made."""

    __tablename__ = "layouts"

    project_id: Mapped[ProjectId] = mapped_column(primary_key=True)
    # The uid of the index that it was made from.
    uid: Mapped[str]
    # By ordinal: `positions`, two uint16 each.
    arrays: Mapped[bytes] = mapped_column(deferred=True)
