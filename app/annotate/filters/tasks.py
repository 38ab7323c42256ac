"""Store a large pool's columns ahead of the first filter, which would otherwise wait for them."""

import time
from functools import partial
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from terralabel.app.annotate.filters import column_cache
from terralabel.app.annotate.filters.catalog_cache import catalog_state, is_importing
from terralabel.app.annotate.filters.column_cache import ColumnCache
from terralabel.app.annotate.filters.pool_columns import (
    MOST_BEHIND,
    copies_state,
    stored_labels,
    whole_columns,
)
from terralabel.app.core.jobs.context import JobContext, Task
from terralabel.app.core.jobs.queue import enqueue, latest_job
from terralabel.app.core.jobs.tables import ACTIVE
from terralabel.app.core.projects.tables import Project
from terralabel.app.core.settings import Settings
from terralabel.app.core.workspace import Workspace, workspace_at

COLUMNS = "columns"
# A job that could not store them, as on a full disk, is repeated only after this long.
RETRY_SECONDS = 600


def store_columns(context: JobContext) -> dict[str, Any]:
    context.call(partial(read_columns, context.workspace.settings), context.project_id)
    context.release_processes()  # Nobody has asked for batch work, so none is likely to follow.
    return {}


def read_columns(settings: Settings, project_id: int) -> None:
    workspace = workspace_at(settings)
    with workspace.read() as db:
        pool = whole_columns(workspace, db, db.get_one(Project, project_id), None)
        _ = pool.labels, pool.copy_sets


def store_where_due(workspace: Workspace) -> None:
    large = select(Project).where(Project.content_count >= column_cache.LEAST_STORED)
    with workspace.read() as db:
        due = {each.id: _what_is_due(workspace, db, each) for each in db.scalars(large).all()}
    for project_id, params in due.items():
        if params:
            with workspace.write() as db:
                enqueue(db, project_id, COLUMNS, params, automatic=True)


def are_stored(workspace: Workspace, db: Session, project: Project) -> bool:
    since, _ = stored_labels(ColumnCache(workspace, project, "labels"), db)
    stored = {
        kind: ColumnCache(workspace, project, kind).states() for kind in ("catalog", "copies")
    }
    return (
        catalog_state(db, project) in stored["catalog"]
        and any(state.endswith(copies_state(db, project)) for state in stored["copies"])
        and project.event_count - since <= MOST_BEHIND
    )


def _what_is_due(workspace: Workspace, db: Session, project: Project) -> dict[str, Any] | None:
    if are_stored(workspace, db, project) or is_importing(db, project):
        return None
    params = {"pool": copies_state(db, project), "labels": project.event_count // MOST_BEHIND}
    last = latest_job(db, project.id, COLUMNS)
    if last and (last.state in ACTIVE or (last.params == params and _is_recent(last.finished_at))):
        return None
    return params


def _is_recent(when: float | None) -> bool:
    return time.time() - (when or 0) < RETRY_SECONDS


TASKS = (Task(COLUMNS, "batch", store_columns),)
