"""The import behind `terralabel serve SOURCE`, where nobody is asked a question first."""

from dataclasses import replace

from terralabel.app.accounts.tokens import first_admin
from terralabel.app.errors import Problem
from terralabel.app.imports.actions import start_import
from terralabel.app.imports.previews import preview
from terralabel.app.pool.forms import reading_of
from terralabel.app.pool.options import Options
from terralabel.app.pool.sources import Place
from terralabel.app.projects.tables import Project
from terralabel.app.workspace import Workspace


def import_as_served(
    workspace: Workspace,
    project: Project,
    place: Place,
    options: Options,
    folder_labels: bool,
    column_labels: bool,
) -> str | None:
    """Give the queued import its options. Returns a note on what was decided for the user.

    A pool of one whole scene is of no use, so in a new project a scene is cut into tiles.
    """
    with workspace.read() as db:
        reading = reading_of(db, db.get_one(Project, project.id))
    note, size = None, options.tile_size or reading.tile_size
    if reading.tile_size not in (None, size):
        raise Problem(
            f"The project of this source has tiles of {reading.tile_size} pixels. "
            "For another size, use another workspace or make a new project."
        )
    if not size and not reading.radiometry.bands and not reading.columns:
        _, scene = preview([place], reading, tables=False)
        if scene and (scene.is_terrain or place.kind == "file"):
            size = scene.tile_size
            note = f"Cutting tiles of {size} pixels. In a new project, --tile-size changes that."
    with workspace.write() as db:
        admin = first_admin(db).id
        start_import(
            workspace,
            db,
            project,
            [place],
            options=replace(options, tile_size=size),
            labels_by=admin if folder_labels else None,
            column_labels_by=admin if column_labels else None,
            join=True,
        )
    return note
