import secrets
from typing import Annotated, Any

from sqlalchemy import ForeignKey, false
from sqlalchemy.orm import Mapped, mapped_column

from terralabel.app.core.database import NEVER_REUSE_IDS, Base, Created, Key
from terralabel.app.core.settings import Settings

ProjectId = Annotated[int, mapped_column(ForeignKey("projects.id", ondelete="CASCADE"))]
UserId = Annotated[int, mapped_column(ForeignKey("users.id"))]
ClassId = Annotated[int, mapped_column(ForeignKey("classes.id", ondelete="CASCADE"))]


class Project(Base):
    __tablename__ = "projects"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Key]
    slug: Mapped[str] = mapped_column(unique=True)
    name: Mapped[str]
    # Unlike the id and the slug, this differs between workspaces. Caches and browsers key on it.
    uid: Mapped[str] = mapped_column(default=lambda: secrets.token_hex(8))
    created_at: Mapped[Created]

    # How the pool is read: the fields of `Radiometry`. Replace it, never mutate it.
    radiometry: Mapped[dict[str, Any]] = mapped_column(default=dict)
    # `auto` or `built-in`. None in a project from before that choice: it keeps what it has.
    features: Mapped[str | None] = mapped_column(default=lambda: Settings().features)

    # The classifier that follows the labels and ranks the queue. None follows the default.
    classifier: Mapped[str | None]
    # None follows the default strategy.
    strategy: Mapped[str | None]
    # The most samples that one recent queue call asked for.
    queue_demand: Mapped[int] = mapped_column(default=0)
    published_model: Mapped[int | None]

    # Drawn anew whenever a sample is added, changed or regrouped.
    pool_mark: Mapped[str] = mapped_column(default="", server_default="")
    # The family of indexes that the near-copies were last worked out from, and up to which row.
    near_copies_of: Mapped[str] = mapped_column(default="")
    near_copies_to: Mapped[int] = mapped_column(default=0, server_default="0")

    instructions: Mapped[str] = mapped_column(default="")
    # This share of the samples is labeled blind by `overlap_people` people.
    overlap_share: Mapped[float] = mapped_column(default=0)
    overlap_people: Mapped[int] = mapped_column(default=2)
    # This share of the queue is known-answer checks.
    known_share: Mapped[float] = mapped_column(default=0, server_default="0")

    # Numbers are handed out under the write lock, so their order is the order of commits.
    content_count: Mapped[int] = mapped_column(default=0)
    event_count: Mapped[int] = mapped_column(default=0)
    model_count: Mapped[int] = mapped_column(default=0)


class LabelClass(Base):
    __tablename__ = "classes"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Key]
    project_id: Mapped[ProjectId] = mapped_column(index=True)
    name: Mapped[str]
    color: Mapped[str]
    key: Mapped[str | None]
    # A merged or deleted class stays, so that old events and model versions still resolve.
    # The class that took it in may itself have been merged since.
    merged_into: Mapped[int | None]
    deleted: Mapped[bool] = mapped_column(default=False, server_default=false())
    # The label import that added it, by the number of that import's first event.
    import_number: Mapped[int | None]


class FormerName(Base):
    """A name that a class had once. Folders and commands may still use it."""

    __tablename__ = "former_names"

    project_id: Mapped[ProjectId] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    class_id: Mapped[int] = mapped_column(ForeignKey("classes.id", ondelete="CASCADE"), index=True)


class Membership(Base):
    __tablename__ = "memberships"

    project_id: Mapped[ProjectId] = mapped_column(primary_key=True)
    user_id: Mapped[int] = mapped_column(
        ForeignKey("users.id", ondelete="CASCADE"), primary_key=True
    )
    role: Mapped[str]
