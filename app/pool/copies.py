"""How many samples a pool and each of its contents have, without counting the whole pool."""

import secrets
from collections.abc import Callable, Collection
from functools import wraps
from typing import Literal, TypeVar

import numpy as np
from sqlalchemy import delete, func, insert, select
from sqlalchemy.orm import Session

from terralabel.app.core.database import in_batches
from terralabel.app.core.projects.tables import Project
from terralabel.app.core.recent import Recent
from terralabel.app.pool.tables import Content, Copies, Sample
from terralabel.models.arrays import Integers

T = TypeVar("T")
# Samples that are `moved` have been removed or put back, and are otherwise as they were.
# Where some are `added`, all others are as they were. Any other change is an edit.
Change = Literal["edited", "added", "moved"]


def recount(
    db: Session, project: Project, content_ids: Collection[int], change: Change = "edited"
) -> None:
    """Call it whenever samples change, with the contents that may not have exactly one."""
    mark_changed(project, change)
    for ids in in_batches(list(content_ids)):
        counted = (
            select(Content.id, Content.project_id, func.count(Sample.id))
            .outerjoin(Sample)
            .where(Content.id.in_(ids))
            .group_by(Content.id)
            .having(func.count(Sample.id) != 1)
        )
        db.connection().execute(delete(Copies).where(Copies.content_id.in_(ids)))
        columns = ["content_id", "project_id", "samples"]
        db.connection().execute(insert(Copies).from_select(columns, counted))


def mark_changed(project: Project, change: Change = "edited") -> None:
    kept = {"edited": "", "added": f"{edit_mark(project)}+", "moved": f"{import_mark(project)}."}
    project.pool_mark = kept[change] + secrets.token_hex(8)


def edit_mark(project: Project) -> str:
    """The part of `pool_mark` that outlasts additions too."""
    return import_mark(project).partition("+")[0]


def import_mark(project: Project) -> str:
    """The part of `pool_mark` that outlasts a removal and its undoing."""
    return project.pool_mark.partition(".")[0]


def sample_count(db: Session, project: Project, start: int = 0) -> int:
    """The number of samples whose content has an ordinal of `start` or more."""
    if start == project.content_count:
        return 0
    more = select(func.sum(Copies.samples - 1)).where(Copies.project_id == project.id)
    if start:
        more = more.join(Content).where(Content.ordinal >= start)
    return project.content_count - start + (db.scalar(more) or 0)


def kept_until_pool_changes(
    compute: Callable[[Session, Project], T],
) -> Callable[[Session, Project], T]:
    """Cache a function that reads every sample. Callers must not change the result."""
    recent = Recent[T](4)

    @wraps(compute)
    def remembered(db: Session, project: Project) -> T:
        return recent.get((project.uid, project.pool_mark), lambda: compute(db, project))

    return remembered


@kept_until_pool_changes
def copies_by_ordinal(db: Session, project: Project) -> Integers:
    """How many samples each content has; 0 if they were all removed or replaced."""
    query = select(Content.ordinal, Copies.samples).join(Copies)
    copies = np.ones(project.content_count, np.int32)
    for ordinal, samples in db.execute(query.where(Copies.project_id == project.id)):
        copies[ordinal] = samples
    return copies
