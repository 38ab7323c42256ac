"""Delete a project. Files that were imported in place are never touched."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from sqlalchemy import delete, select

from terralabel.app.core.leftovers import discard, discard_leftovers
from terralabel.app.core.projects.tables import Project
from terralabel.app.core.workspace import Workspace
from terralabel.app.exchange.imports.actions import options_of
from terralabel.app.features.index import cache_folder
from terralabel.app.features.tables import IndexRecord
from terralabel.app.pool.tables import Source


def delete_project(workspace: Workspace, project_id: int) -> None:
    with workspace.write() as db:
        uploads = _uploads(workspace, db.scalars(select(Source).filter_by(project_id=project_id)))
        indexes = db.scalars(select(IndexRecord).filter_by(project_id=project_id))
        cached = [cache_folder(workspace, index) for index in indexes]
        db.execute(delete(Project).filter_by(id=project_id))
        # Uploads are stored by content, so another project may share one.
        uploads -= _uploads(workspace, db.scalars(select(Source)))
    for path in [*cached, *uploads, *workspace.cache.glob(f"*-{project_id}")]:
        discard(path)


def finish_deletions(workspace: Workspace) -> None:
    """Delete what was still open when its project or model version went."""
    with suppress(OSError), workspace.read() as db:
        discard_leftovers(workspace, lambda: _uploads(workspace, db.scalars(select(Source))))


def _uploads(workspace: Workspace, sources: Iterable[Source]) -> set[Path]:
    """The entries of the uploads folder that hold these sources, their masks and boundaries."""
    paths = []
    for source in sources:
        options = options_of(workspace, source)
        masks = filter(None, (options.cloud_mask, options.boundary))
        paths += [workspace.root / source.location, *(mask.path for mask in masks)]
    inside = (path for path in paths if workspace.uploads in path.parents)
    return {workspace.uploads / path.relative_to(workspace.uploads).parts[0] for path in inside}
