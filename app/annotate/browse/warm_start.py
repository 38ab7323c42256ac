"""A server's first filter would pay for mapping the columns and for preparing its queries."""

from fastapi import Request
from sqlalchemy import select

from terralabel.app.annotate.browse.api import count_facets, list_samples
from terralabel.app.annotate.filters.orders import SampleOrder
from terralabel.app.annotate.filters.query import Filter
from terralabel.app.annotate.filters.tasks import are_stored
from terralabel.app.core.accounts.tables import User
from terralabel.app.core.projects.access import Access
from terralabel.app.core.projects.tables import Project
from terralabel.app.core.web.shapes import PageRequest
from terralabel.app.core.workspace import Workspace
from terralabel.app.features.index import cache_folder, newest_index
from terralabel.app.features.index_cache import read_index
from terralabel.models.neighbors.index import is_large

# It reads the names and the plot too.
TRIAL = Filter((("name", "?"), ("area", "0,0,0,1,1,0")))


def warm_filters(workspace: Workspace) -> None:
    """Count and list the largest pool once. What is not in the cache is left to the worker."""
    with workspace.read() as db:
        project = db.scalar(select(Project).order_by(Project.content_count.desc()).limit(1))
        if not (project and is_large(project.content_count) and are_stored(workspace, db, project)):
            return
        user, record = db.scalars(select(User).limit(1)).one(), newest_index(db, project.id)
    access = Access(Request({"type": "http"}), workspace, user, project, "admin")
    for only in TRIAL, Filter():
        count_facets(access, only, SampleOrder())
    first = list_samples(access, PageRequest(), Filter(), SampleOrder()).items
    is_indexed = record and record.size == project.content_count
    if first and record and is_indexed and read_index(cache_folder(workspace, record), record.size):
        list_samples(access, PageRequest(), Filter(), SampleOrder(like=first[0].id))
