"""A server's first filter would pay for mapping the columns and for preparing its queries."""

from sqlalchemy import select

from terralabel.app.annotate.filters.facets import facet_keys
from terralabel.app.annotate.filters.matches import Matches
from terralabel.app.annotate.filters.pool_columns import whole_columns
from terralabel.app.annotate.filters.query import Filter
from terralabel.app.annotate.filters.tasks import are_stored
from terralabel.app.core.projects.tables import Project
from terralabel.app.core.workspace import Workspace
from terralabel.app.learning.versions import served_version
from terralabel.models.neighbors.index import is_large

# It reads the names and the plot too.
TRIAL = Filter((("name", "?"), ("area", "0,0,0,1,1,0")))


def warm_filters(workspace: Workspace) -> None:
    """Count the largest pool's facets once. Columns that are not stored are left to the worker."""
    with workspace.read() as db:
        project = db.scalar(select(Project).order_by(Project.content_count.desc()).limit(1))
        if project and is_large(project.content_count) and are_stored(workspace, db, project):
            pool = whole_columns(workspace, db, project, served_version(db, project))
            Matches(pool, TRIAL)
            Matches(pool, Filter()).summaries(facet_keys(pool), 1)
