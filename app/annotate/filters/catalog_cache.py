"""A project's catalog as it is now.

A removal does not make it out of date: the removed rows are masked, so an undo is as quick.
"""

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from terralabel.app.annotate.filters.catalog import Catalog, Mask, places_in
from terralabel.app.annotate.filters.catalog_reader import read_catalog, with_additions
from terralabel.app.annotate.filters.column_cache import ColumnCache
from terralabel.app.core.jobs.tables import ACTIVE, Job
from terralabel.app.core.projects.actions import IMPORT
from terralabel.app.core.projects.tables import Project
from terralabel.app.core.recent import Recent
from terralabel.app.core.workspace import Workspace
from terralabel.app.pool.copies import import_mark, sample_count
from terralabel.app.pool.groups.tables import Grouping
from terralabel.app.pool.tables import RemovedSample
from terralabel.models.arrays import Arrays, Integers
from terralabel.models.neighbors.index import is_large

# Once a pool has grown to this many times its catalog, reading it whole is the quicker way.
MOST_GROWTH = 1.5

_opened = Recent[tuple[Arrays, Catalog]](3)


def load_catalog(
    workspace: Workspace, db: Session, project: Project, *, may_lag: bool = False
) -> tuple[Catalog, Mask]:
    """The catalog, and which of its rows are in the pool.

    While an import changes a large pool by the second, one that `may_lag` is read again only
    each time the pool doubles.
    """
    cache, size = ColumnCache(workspace, project, "catalog"), sample_count(db, project)
    removed = ColumnCache(workspace, project, "removed").get(
        project.pool_mark, lambda: {"ids": _removed_ids(db, project)}
    )["ids"]

    def is_whole(arrays: Arrays) -> bool:
        """It is not, once samples come back that were away when it was read."""
        return len(arrays["ids"]) - len(places_in(arrays["rising_ids"], removed)) == size

    def read() -> Arrays:
        for earlier in map(Catalog.from_arrays, filter(None, map(cache.read, cache.states()))):
            grown = size <= MOST_GROWTH * len(earlier) and with_additions(db, project, earlier)
            if grown and is_whole(arrays := grown.to_arrays()):
                return arrays
        return read_catalog(db, project).to_arrays()

    state, lags = catalog_state(db, project), False
    if may_lag and is_large(size) and is_importing(db, project):
        for older in cache.states():
            if (found := cache.read(older)) and 2 * len(found["ids"]) > size:
                state, lags = older, True
    arrays = cache.get(state, read, bool if lags else is_whole)
    # The entry holds the arrays, so their id is not reused while it lasts.
    _, catalog = _opened.get(id(arrays), lambda: (arrays, Catalog.from_arrays(arrays)))
    present = np.ones(len(catalog), bool)
    present[catalog.rows_of(removed)] = False
    return catalog, present


def catalog_state(db: Session, project: Project) -> str:
    """A sheet's names may come to mean other samples when some are removed."""
    by_sheet = (rule := db.get(Grouping, project.id)) and rule.by == "sheet"
    return f"{project.pool_mark if by_sheet else import_mark(project)}-{project.content_count}"


def is_importing(db: Session, project: Project) -> bool:
    imports = select(Job.id).filter_by(project_id=project.id, kind=IMPORT)
    return db.scalar(imports.where(Job.state.in_(ACTIVE)).limit(1)) is not None


def _removed_ids(db: Session, project: Project) -> Integers:
    query = select(RemovedSample.id).filter_by(project_id=project.id)
    return np.sort(np.array(db.connection().scalars(query).all(), np.int32))
