"""Delete a project. Files that were imported in place are never touched."""

from sqlalchemy import delete, select

from terralabel.app.pool.index import cache_file
from terralabel.app.pool.tables import IndexRecord, Source
from terralabel.app.projects.tables import Project
from terralabel.app.workspace import Workspace


def delete_project(workspace: Workspace, project_id: int) -> None:
    with workspace.write() as db:
        locations = set(db.scalars(select(Source.location).filter_by(project_id=project_id)))
        cached = [
            cache_file(workspace, index)
            for index in db.scalars(select(IndexRecord).filter_by(project_id=project_id))
        ]
        db.execute(delete(Project).filter_by(id=project_id))
        # Uploads are stored by content, so another project may share one.
        unused = {
            workspace.root / location
            for location in locations.difference(db.scalars(select(Source.location)))
        }
    for path in [*cached, *(path for path in unused if path.parent == workspace.uploads)]:
        path.unlink(missing_ok=True)
