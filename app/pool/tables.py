from functools import cached_property
from typing import Annotated, Any

from pydantic import TypeAdapter
from sqlalchemy import ForeignKey, Index, UniqueConstraint, exists
from sqlalchemy.orm import Mapped, declared_attr, mapped_column, relationship

from terralabel.app.core.column_types import JSON
from terralabel.app.core.database import NEVER_REUSE_IDS, Base, Created, Key
from terralabel.app.core.projects.tables import ProjectId
from terralabel.app.readers.scenes.layout import Layout, Window

SourceId = Annotated[int, mapped_column(ForeignKey("sources.id", ondelete="CASCADE"))]
ContentId = Annotated[int, mapped_column(ForeignKey("contents.id", ondelete="CASCADE"))]
SceneId = Annotated[int, mapped_column(ForeignKey("scenes.id", ondelete="CASCADE"))]

UPLOADS = "uploads/"
# The name of a source of files that were uploaded without a folder.
LOOSE_FILES = "uploaded files"
LAYOUT = TypeAdapter(Layout)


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
    # The fields of `options.Options`. The next import of this source reads it the same way.
    options: Mapped[dict[str, Any] | None]

    @property
    def is_upload(self) -> bool:
        return self.location.startswith(UPLOADS)


class PoolForm(Base):
    """The size of a project's tiles or regions, or its columns. The first import settles it."""

    __tablename__ = "pool_forms"

    project_id: Mapped[ProjectId] = mapped_column(primary_key=True)
    tile_size: Mapped[int | None]
    region_size: Mapped[int | None]
    # Each feature column's name with its categories; a numeric column has none.
    columns: Mapped[dict[str, Any]] = mapped_column(default=dict)
    # The names of the samples' fields. Names are only ever appended.
    field_names: Mapped[list[str] | None] = mapped_column(JSON)


class Scene(Base):
    """A raster, in one file or a file a band, or an image. Its tiles or regions are samples."""

    __tablename__ = "scenes"
    __table_args__ = (UniqueConstraint("source_id", "name"), NEVER_REUSE_IDS)

    id: Mapped[Key]
    project_id: Mapped[ProjectId] = mapped_column(index=True)
    source_id: Mapped[SourceId]
    name: Mapped[str]
    # Changes with its files, its cloud mask and its boundary.
    stamp: Mapped[str]
    # The usual width of its samples, and if they are regions, their usual area.
    tile_size: Mapped[int]
    region_size: Mapped[int | None]
    stored_layout: Mapped[dict[str, Any]]
    # An ISO day, month or year; and where it came from, or None until that has been looked into.
    date: Mapped[str | None]
    date_origin: Mapped[str | None]

    @cached_property
    def layout(self) -> Layout:
        return LAYOUT.validate_python(self.stored_layout)


class SceneBlock(Base):
    """A part of a scene that has been cut, with how many tiles were kept and left out."""

    __tablename__ = "scene_blocks"

    scene_id: Mapped[SceneId] = mapped_column(primary_key=True)
    x: Mapped[int] = mapped_column(primary_key=True)
    y: Mapped[int] = mapped_column(primary_key=True)
    counts: Mapped[dict[str, Any]]


class Recording(Base):
    """A video or a bag. Its frames are samples, or scenes that are cut into regions."""

    __tablename__ = "recordings"
    __table_args__ = (UniqueConstraint("source_id", "name"), NEVER_REUSE_IDS)

    id: Mapped[Key]
    project_id: Mapped[ProjectId] = mapped_column(index=True)
    source_id: Mapped[SourceId]
    name: Mapped[str]
    # Changes with its file, its spacing and the mask. Empty until all its frames are in.
    stamp: Mapped[str]
    topic: Mapped[str | None]
    # In seconds. `start` is time 0 on the file's own clock, which in a bag is Unix time.
    every: Mapped[float]
    duration: Mapped[float]
    start: Mapped[float]
    width: Mapped[int]
    height: Mapped[int]
    # How many frames showed the same view as the one before.
    passed_over: Mapped[int]
    # Sentences on its damage.
    notes: Mapped[list[str]] = mapped_column(JSON)
    # From when until when each frame that was kept stands.
    stretches: Mapped[list[list[float]]] = mapped_column(JSON, deferred=True)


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


class SampleColumns:
    """What a sample has, in the pool or removed from it."""

    id: Mapped[Key]
    project_id: Mapped[ProjectId]
    source_id: Mapped[SourceId] = mapped_column(index=True)
    content_id: Mapped[ContentId] = mapped_column(index=True)
    name: Mapped[str]
    # The name of one of `registry.SAMPLE_KINDS`.
    kind: Mapped[str] = mapped_column(server_default="image")
    # The stamp tells cheaply that a file is unchanged; the digest of its bytes tells for certain.
    stamp: Mapped[str]
    file_digest: Mapped[str]

    # A tile's window or a region's box, and how many of the sample's pixels have data.
    scene_id: Mapped[SceneId | None]
    x: Mapped[int | None]
    y: Mapped[int | None]
    width: Mapped[int | None]
    height: Mapped[int | None]
    data_pixels: Mapped[int | None]

    # The file that holds it among others, such as a row's table, and a row's image, if any.
    sheet: Mapped[str | None]
    image: Mapped[str | None]
    # What else its kind needs to find it again.
    locator: Mapped[dict[str, Any] | None]
    # Its metadata, in the order of `PoolForm.field_names`.
    field_values: Mapped[list[Any] | None] = mapped_column(JSON)

    @declared_attr
    def scene(cls) -> Mapped[Scene | None]:
        return relationship()

    @property
    def window(self) -> Window:
        return Window(self.x or 0, self.y or 0, self.width or 0, self.height or 0)


class Sample(SampleColumns, Base):
    """One name in a source: a file, a frame, a tile or region of a scene, or a row of a table."""

    __tablename__ = "samples"
    __table_args__ = (
        Index(None, "project_id", "name", "id"),
        Index(None, "scene_id", "y", "x"),
        NEVER_REUSE_IDS,
    )


class Removal(Base):
    """Samples that were taken out of the pool together, and can be put back together."""

    __tablename__ = "removals"
    __table_args__ = NEVER_REUSE_IDS

    id: Mapped[Key]
    project_id: Mapped[ProjectId] = mapped_column(index=True)
    description: Mapped[str]
    # `source`, `scene` or `samples` for what a person chose; `import` for what an import dropped.
    scope: Mapped[str]
    # What it took out: samples, and the labels that no other sample shares.
    samples: Mapped[int]
    labels: Mapped[int]
    created_at: Mapped[Created]


class RemovedSample(SampleColumns, Base):
    """A table of its own, so that no query of the pool needs a filter. It keeps its sample's id."""

    __tablename__ = "removed_samples"
    __table_args__ = (Index(None, "project_id", "name"), Index(None, "scene_id"))

    removal_id: Mapped[int] = mapped_column(
        ForeignKey("removals.id", ondelete="CASCADE"), index=True
    )
    # It was shown to annotators as an example of its class.
    was_example: Mapped[bool]


# For queries on `Scene`. One that has only removed tiles is hidden, but must be kept for them.
SCENE_HAS_TILES = exists().where(Sample.scene_id == Scene.id)
SCENE_IS_UNUSED = ~SCENE_HAS_TILES & ~exists().where(RemovedSample.scene_id == Scene.id)
# For queries on `Source`: it was removed as a whole.
SOURCE_IS_REMOVED = exists().where(
    Removal.project_id == Source.project_id,
    Removal.scope == "source",
    RemovedSample.removal_id == Removal.id,
    RemovedSample.source_id == Source.id,
)


class TableCells(Base):
    """Some rows of an imported table as its file had them, for exports."""

    __tablename__ = "table_cells"

    source_id: Mapped[SourceId] = mapped_column(primary_key=True)
    sheet: Mapped[str] = mapped_column(primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    header: Mapped[list[str]] = mapped_column(JSON)
    # Compressed JSON: the samples' names, and their rows of cells.
    data: Mapped[bytes] = mapped_column(deferred=True)


class Copies(Base):
    """A content that has no sample, or several. Nearly all have one, and no row here."""

    __tablename__ = "copies"
    __table_args__ = (Index(None, "project_id", "samples"),)

    content_id: Mapped[ContentId] = mapped_column(primary_key=True)
    project_id: Mapped[ProjectId]
    samples: Mapped[int]


class Rejection(Base):
    """A file that could not be imported. Each import of its source tries it again."""

    __tablename__ = "rejections"
    __table_args__ = (UniqueConstraint("project_id", "name", "reason"),)

    id: Mapped[Key]
    project_id: Mapped[ProjectId]
    source_id: Mapped[SourceId] = mapped_column(index=True)
    name: Mapped[str]
    reason: Mapped[str]
