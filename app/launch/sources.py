"""The project behind `terralabel serve SOURCE`, where nobody is asked a question first."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.orm import Session

from terralabel.app.accounts.tokens import first_admin
from terralabel.app.errors import Problem
from terralabel.app.imports.actions import start_import
from terralabel.app.imports.previews import preview
from terralabel.app.pool.forms import reading_of
from terralabel.app.pool.options import Options
from terralabel.app.pool.reading import Reading
from terralabel.app.pool.samples import place_of
from terralabel.app.pool.sources import Place
from terralabel.app.pool.tables import Source
from terralabel.app.projects.actions import create_project
from terralabel.app.projects.classes import ensure_classes
from terralabel.app.projects.tables import Project
from terralabel.app.workspace import Workspace


def open_source(
    workspace: Workspace,
    place: Place,
    classes: Sequence[str],
    options: Options,
    *,
    folder_labels: bool = False,
    column_labels: bool = False,
) -> tuple[Project, int | None]:
    """Make or reopen the project of a source, and queue the import of what is new in it.

    Also returns the size of its tiles, if it has any.
    """
    name = place.name if place.kind == "folder" else Path(place.name).stem
    with workspace.read() as db:
        known = _project_of(workspace, db, place, name)
        reading = reading_of(db, known) if known else Reading()
    tile_size = _tile_size(place, reading, options.tile_size)
    with workspace.write() as db:
        project = _project_of(workspace, db, place, name) or create_project(db, name or "images")
        ensure_classes(db, project, classes)
        admin = first_admin(db).id
        start_import(
            workspace,
            db,
            project,
            [place],
            options=replace(options, tile_size=tile_size),
            labels_by=admin if folder_labels else None,
            column_labels_by=admin if column_labels else None,
        )
    return project, tile_size


def _tile_size(place: Place, reading: Reading, asked: int | None) -> int | None:
    """A pool of one whole scene is of no use, so in a new project a scene is cut into tiles."""
    size = asked or reading.tile_size
    if reading.tile_size not in (None, size):
        raise Problem(
            f"The project of this source has tiles of {reading.tile_size} pixels. "
            "For another size, use another workspace or make a new project."
        )
    if size or reading.radiometry.bands or reading.columns:
        return size
    _, scene = preview([place], reading, tables=False)
    return scene.tile_size if scene and (scene.is_terrain or place.kind == "file") else None


def _project_of(workspace: Workspace, db: Session, place: Place, name: str) -> Project | None:
    """The project with this source, or else one of this name whose source has gone: it moved."""
    sources = db.execute(
        select(Source, Project).join(Project).where(Source.name == place.name)
    ).all()
    paths = [(place_of(workspace, source).path, project) for source, project in sources]
    same = (project for path, project in paths if path == place.path)
    moved = (project for path, project in paths if project.name == name and not path.exists())
    return next(same, None) or next(moved, None)
