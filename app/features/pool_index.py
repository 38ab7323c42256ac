"""Index what imports have stored, also when they were cancelled or failed before their end."""

import secrets
import shutil
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from sqlalchemy import Select, exists, func, select

from terralabel.app.core.arrays import pack_arrays
from terralabel.app.core.jobs.context import JobContext
from terralabel.app.core.jobs.queue import enqueue
from terralabel.app.core.jobs.tables import ACTIVE, Job
from terralabel.app.core.projects.actions import IMPORT, RETRAIN
from terralabel.app.core.projects.tables import Project
from terralabel.app.core.workspace import Workspace
from terralabel.app.errors import Problem
from terralabel.app.features.extraction import describe_missing
from terralabel.app.features.feature_set import built_in_keys
from terralabel.app.features.index import (
    cache_folder,
    has_images,
    keys_in_use,
    newest_index,
    write_and_read,
)
from terralabel.app.features.sets.pretrained import pretrained_among
from terralabel.app.features.tables import IndexRecord
from terralabel.app.pool.forms import reading_of
from terralabel.models.neighbors.index import is_large

INDEXING = "indexing"
# A large pool is indexed afresh once it is this many times the size that it was built at.
MOST_GROWTH = 1.5
# Before it indexes more rows than this, a job ends its processes to get their memory back.
MANY_ROWS = 10_000
# Embedding this many new images at once is quicker than building the index a second time.
FEW_IMAGES = 200

# From the keys in use beside the built-in ones, those to use now.
Change = Callable[[list[str]], list[str]]


def index_pool(
    context: JobContext,
    change: Change = list,
    *,
    afresh: bool = False,
    embedded: int = 0,
    follows_mask: bool = False,
) -> int:
    """Index the pool, and return the job that then ranks it.

    `change` switches feature sets. Labels belong to contents, so they all carry over.
    `afresh` is for stored vectors that have changed.
    `embedded` says how many contents the caller has run through the backbone.
    `follows_mask` says that the caller has described them all under the project's mask.
    """
    while not _try_to_index(context, change, afresh, embedded, follows_mask):
        pass  # Another job changed the pool or its feature sets meanwhile.
    # Not `context.write`: once the index is new the model must follow, cancelled or not.
    with context.workspace.write() as db:
        return enqueue(db, context.project_id, RETRAIN, automatic=True).id


def _try_to_index(
    context: JobContext, change: Change, afresh: bool, embedded: int, follows_mask: bool
) -> bool:
    with context.read() as (db, project):
        old, in_use = newest_index(db, project.id), keys_in_use(db, project.id)
        built_in = built_in_keys(has_images(project), bool(reading_of(db, project).region_size))
    predated = bool(old and old.predates_mask)
    record = IndexRecord(
        project_id=project.id,
        uid=secrets.token_hex(8),
        size=project.content_count,
        feature_sets=built_in + change(in_use),
        predates_mask=predated and not follows_mask,
    )
    record.embedded = _embed_a_few(context, record, old, embedded)
    is_stale = afresh or (old and old.embedded < min(old.size, record.embedded))
    if old and (is_stale or old.feature_sets != record.feature_sets):
        old = None
    if record.size == (old.size if old else 0):
        return True
    if old and is_large(old.built_size) and record.size <= MOST_GROWTH * old.built_size:
        record.grown_from, record.first_size = old.family, old.built_size
    else:
        old = None
    start = old.size if old else 0
    describe_missing(context, built_in, range(start, record.size))
    if record.size - start > MANY_ROWS:
        context.release_processes()
    try:
        index = write_and_read(
            context.workspace, record, old, cache_folder(context.workspace, record)
        )
        record.embedding = pack_arrays(index.embedding.to_arrays())
        with context.write() as (db, project):
            newest = newest_index(db, project.id)
            overtaken = newest and (newest.size > record.size or newest.predates_mask != predated)
            if not overtaken and keys_in_use(db, project.id) == in_use:
                db.add(record)
    finally:
        if record.id is None and old is None:
            shutil.rmtree(cache_folder(context.workspace, record), ignore_errors=True)
    return record.id is not None


def _embed_a_few(
    context: JobContext, record: IndexRecord, old: IndexRecord | None, embedded: int
) -> int:
    """How many contents have been through the backbone. More than a few are left to its job."""
    if (pretrained := pretrained_among(record.feature_sets)) is None:
        return 0
    if old and pretrained.key in old.feature_sets:
        embedded = max(embedded, old.embedded)
    if record.size - embedded <= FEW_IMAGES:
        with suppress(Problem):  # Lost weights must not fail an import. That job reports them.
            describe_missing(context, [pretrained.key], range(embedded, record.size))
            return record.size
    return embedded


def index_leftovers(context: JobContext) -> dict[str, Any]:
    with context.read() as (db, project):
        due = db.scalar(_with_leftovers().where(Project.id == project.id))
    if due:
        index_pool(context)
    return {}


def look_for_leftovers(workspace: Workspace) -> None:
    """A failed indexing is not tried again until the next import or requested training."""
    jobs = select(func.coalesce(func.max(Job.id), 0)).where(Job.project_id == Project.id)
    last_import, last_indexing = (
        jobs.where(Job.kind == kind).scalar_subquery() for kind in (IMPORT, INDEXING)
    )
    with workspace.read() as db:
        due = db.scalars(_with_leftovers().where(last_indexing <= last_import)).all()
    for project_id in due:
        with workspace.write() as db:
            enqueue(db, project_id, INDEXING, automatic=True)


def _with_leftovers() -> Select[int]:
    """The projects with contents that no index holds and no import is about to index."""
    indexed = exists().where(
        IndexRecord.project_id == Project.id, IndexRecord.size >= Project.content_count
    )
    importing = exists().where(
        Job.project_id == Project.id, Job.kind == IMPORT, Job.state.in_(ACTIVE)
    )
    return select(Project.id).where(Project.content_count > 0, ~indexed, ~importing)
