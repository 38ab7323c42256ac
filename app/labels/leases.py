"""Which contents may be handed to an annotator, and the leases that keep them for one.

A content is free if it has a sample, no verdict and no live lease. A lease is never removed when
it ends, so a label that arrives late still gets the origin that it was asked with.

The conditions take ids or bind parameters, so that the queue can build its statements once.
"""

import time
from collections.abc import Collection, Mapping, Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import (
    ColumnElement,
    Select,
    and_,
    bindparam,
    delete,
    exists,
    insert,
    select,
    true,
    update,
)
from sqlalchemy.orm import Session, aliased

from terralabel.app.core.database import NOW, in_batches
from terralabel.app.core.jobs.deadlines import limit_deadlines
from terralabel.app.core.projects.tables import Project
from terralabel.app.core.workspace import Workspace
from terralabel.app.labels.conditions import Condition, Number
from terralabel.app.labels.current import ordinals
from terralabel.app.labels.origin import Origin
from terralabel.app.labels.tables import Label, LabelEvent, Lease, NearCopy, Skip
from terralabel.app.pool.tables import Content, Copies, Sample
from terralabel.models.arrays import Integers

_LIVE = Lease.expires_at > NOW
_MINE = Lease.user_id == bindparam("user")
_THESE = _MINE & Lease.content_id.in_(bindparam("ids"))
_ORIGINS = select(Lease.content_id, Lease.how).where(_THESE)
_FORGET = delete(Lease).where(_THESE)
_END = update(Lease).where(_THESE).values(expires_at=0).returning(Lease.content_id, Lease.how)
_CONTENTS = select(Sample.content_id).where(Sample.id.in_(bindparam("samples")))
_SET_EXPIRY = (
    update(Lease)
    .where(_MINE, _LIVE, Lease.content_id.in_(_CONTENTS))
    .values(expires_at=bindparam("expiry"))
)


def _obstacles(retaker: int | None) -> dict[type[Label | Lease | Copies], Condition]:
    """The definition of "free": a content has none of these rows."""
    held: Condition = _LIVE
    if retaker is not None:
        blind = Lease.how.in_([origin for origin in Origin if origin.is_blind])
        held &= (Lease.user_id != retaker) | blind
    return {Label: true(), Lease: held, Copies: Copies.samples == 0}


@cache
def is_free(retaker: int | None = None) -> Condition:
    """For a query on `Content`. The user `retaker` may take their own leases, unless blind."""
    return and_(
        *(
            ~exists().where(table.content_id == Content.id, condition)
            for table, condition in _obstacles(retaker).items()
        )
    )


def free_mask(
    db: Session,
    project: Project,
    size: int,
    retaker: int | None = None,
    decided: Integers | None = None,
) -> NDArray[np.bool_]:
    """`is_free` for the first `size` ordinals. It reads only the contents that are not.

    A caller that has the ordinals with a verdict gives them as `decided`.
    """
    free = np.ones(size, bool)
    for table, condition in _obstacles(retaker).items():
        known = decided if table is Label else None
        rows = _ordinals(db, project, table, condition) if known is None else known
        free[rows[rows < size]] = False
    return free


def grant(
    db: Session, project: Project, user_id: int, origins: Mapping[int, Origin], seconds: float
) -> None:
    """Lease contents, by id, that the same write transaction has found to be available."""
    if origins:
        terms = {"user_id": user_id, "project_id": project.id, "expires_at": time.time() + seconds}
        db.connection().execute(_FORGET, {"user": user_id, "ids": list(origins)})
        db.connection().execute(
            insert(Lease), [{**terms, "content_id": c, "how": how} for c, how in origins.items()]
        )


def renew(db: Session, user_id: int, sample_ids: Sequence[int], seconds: float) -> None:
    """Only live leases: a sample whose lease ran out may be someone else's by now."""
    _set_expiry(db, user_id, sample_ids, time.time() + seconds)


def release(db: Session, user_id: int, sample_ids: Sequence[int]) -> None:
    _set_expiry(db, user_id, sample_ids, 0)


def release_all(db: Session, project: Project, user_id: int, origin: Origin) -> None:
    leases = update(Lease).filter_by(project_id=project.id, user_id=user_id, how=origin)
    db.connection().execute(leases.where(_LIVE).values(expires_at=0))


def end(db: Session, user_id: int, content_ids: Collection[int]) -> dict[int, Origin]:
    """End the user's leases on contents that they have answered. Returns what `leased_as` does."""
    return {
        content_id: Origin(how)
        for ids in in_batches(list(content_ids))
        for content_id, how in db.connection().execute(_END, {"user": user_id, "ids": ids})
    }


def limit_leases(workspace: Workspace) -> None:
    """A clock that was set back must not keep samples leased for hours."""
    limit_deadlines(workspace, Lease.expires_at, workspace.settings.lease_seconds)


def leased_as(db: Session, user_id: int, content_ids: Collection[int]) -> dict[int, Origin]:
    """The origin with which each content was last handed to the user, if it ever was."""
    return {
        content_id: Origin(how)
        for ids in in_batches(list(content_ids))
        for content_id, how in db.connection().execute(_ORIGINS, {"user": user_id, "ids": ids})
    }


def was_leased(content_id: Number, origin: Origin, user_id: Number | None = None) -> Condition:
    """It was last handed to this user, or to anyone, with this origin."""
    lease = exists().where(Lease.content_id == content_id, Lease.how == origin)
    return lease if user_id is None else lease.where(Lease.user_id == user_id)


def was_handed(content_id: Number, user_id: Number) -> ColumnElement[bool]:
    """It was ever leased to this user."""
    return exists().where(Lease.content_id == content_id, Lease.user_id == user_id)


def leased_ordinals(db: Session, project: Project) -> Integers:
    return _ordinals(db, project, Lease, _LIVE)


def unanswered(
    db: Session, project: Project, user_id: int, besides: Sequence[int], count: int
) -> dict[int, Origin]:
    """Unlabeled contents that the user holds, besides those of these samples."""
    query = select(Lease.content_id, Lease.how).filter_by(project_id=project.id, user_id=user_id)
    query = query.where(
        _LIVE,
        Lease.content_id.not_in(_CONTENTS),
        ~exists().where(Label.content_id == Lease.content_id),
    )
    found = db.connection().execute(query.limit(count), {"samples": besides})
    return {content_id: Origin(how) for content_id, how in found}


def lacking_opinions(db: Session, project: Project, user_id: int, count: int) -> Sequence[int]:
    """Overlapping contents that too few have labeled, that nobody holds and the user never saw."""
    query = select(Label.content_id).where(
        Label.project_id == project.id,
        Label.opinions.between(1, project.overlap_people - 1),
        ~exists().where(LabelEvent.content_id == Label.content_id, LabelEvent.user_id == user_id),
        ~exists().where(Lease.content_id == Label.content_id, _LIVE),
        exists().where(Sample.content_id == Label.content_id),
    )
    return db.scalars(query.limit(count)).all()


def near_a_colleagues(project_id: Number, user_id: Number) -> Condition:
    """For a query on `Content`: someone else holds a near-copy of it."""
    return exists().where(NearCopy.content_id == Content.id, _held_family(project_id, user_id))


def near_colleagues_ordinals(db: Session, project: Project, user_id: int) -> Integers:
    return _ordinals(db, project, NearCopy, _held_family(project.id, user_id))


def is_skipped(user_id: Number) -> Condition:
    """For a query on `Content`: the user has put it off."""
    return exists().where(Skip.content_id == Content.id, Skip.user_id == user_id)


def skipped_contents(
    project_id: Number, user_id: Number, due_by: Number | None = None
) -> Select[int]:
    """The free contents that the user put off, soonest first; or only those due by an event."""
    query = select(Content.id).join(Skip).where(is_free()).order_by(Skip.due)
    query = query.where(Skip.project_id == project_id, Skip.user_id == user_id)
    return query if due_by is None else query.where(Skip.due <= due_by)


def skipped_ordinals(db: Session, project: Project, user_id: int | None = None) -> Integers:
    """What this user, or anyone, has put off."""
    return _ordinals(db, project, Skip, true() if user_id is None else Skip.user_id == user_id)


def forget_skip(db: Session, user_id: int, content_id: int) -> None:
    db.execute(delete(Skip).filter_by(content_id=content_id, user_id=user_id))


def _set_expiry(db: Session, user_id: int, sample_ids: Sequence[int], expiry: float) -> None:
    if sample_ids:
        values = {"user": user_id, "samples": sample_ids, "expiry": expiry}
        db.connection().execute(_SET_EXPIRY, values)


def _held_family(project_id: Number, user_id: Number) -> Condition:
    held = aliased(NearCopy)
    families = select(held.family).join(Lease, Lease.content_id == held.content_id)
    families = families.where(Lease.project_id == project_id, _LIVE, Lease.user_id != user_id)
    return NearCopy.family.in_(families.correlate(None))


def _ordinals(
    db: Session,
    project: Project,
    table: type[Label | Lease | Copies | NearCopy | Skip],
    condition: Condition,
) -> Integers:
    query = select(Content.ordinal).join(table).where(table.project_id == project.id)
    return ordinals(db, query.where(condition))
