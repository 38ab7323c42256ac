"""Add, claim, cancel and finish jobs."""

import time
from collections.abc import Collection
from functools import cache
from typing import Any

from sqlalchemy import Select, bindparam, delete, exists, or_, select
from sqlalchemy.orm import Session, aliased

from terralabel.app.core.database import NOW
from terralabel.app.core.jobs.tables import ACTIVE, Job

# A job cannot tell its own crash from a kill, so this allows for a run of restarts.
MOST_CRASHES = 10

_WAITING = select(Job).filter_by(
    state="queued", kind=bindparam("kind"), project_id=bindparam("project")
)


def enqueue(
    db: Session,
    project_id: int,
    kind: str,
    params: dict[str, Any] | None = None,
    *,
    automatic: bool = False,
) -> Job:
    """Queue a job. It merges into an equal one that has not started, never into a running one."""
    job = next((job for job in waiting(db, project_id, kind) if job.params == (params or {})), None)
    if job is None:
        job = Job(project_id=project_id, kind=kind, params=params or {}, automatic=automatic)
        db.add(job)
        db.flush()
    elif not automatic:
        job.automatic = False
    return job


def waiting(db: Session, project_id: int, kind: str) -> list[Job]:
    return list(db.scalars(_WAITING, {"kind": kind, "project": project_id}))


def latest_job(db: Session, project_id: int, kind: str, state: str | None = None) -> Job | None:
    query = select(Job).where(Job.project_id == project_id, Job.kind == kind)
    return db.scalar(
        (query.where(Job.state == state) if state else query).order_by(Job.id.desc()).limit(1)
    )


@cache
def claimable(kinds: tuple[str, ...]) -> Select[int, str]:
    """Jobs that wait or whose worker died, oldest first. A project runs one of a kind at a time."""
    other = aliased(Job)
    busy = exists().where(
        other.state == "running",
        other.kind == Job.kind,
        other.project_id == Job.project_id,
        other.leased_until >= NOW,
    )
    ready = or_(Job.state == "queued", Job.leased_until < NOW)
    active = select(Job.id, Job.kind).where(Job.state.in_(ACTIVE), Job.kind.in_(kinds))
    return active.where(ready, ~busy).order_by(Job.id)


def claim(db: Session, kinds: Collection[str], lease_seconds: float) -> Job | None:
    job_id = db.scalar(claimable(tuple(kinds)))
    if job_id is None:
        return None
    job = db.get_one(Job, job_id)
    job.crashes += job.state == "running"
    if job.crashes >= MOST_CRASHES:
        finish(db, job, "failed", error=f"The worker died {MOST_CRASHES} times in this job.")
        return None
    job.state, job.attempt = "running", job.attempt + 1
    job.started_at = job.started_at or time.time()
    job.leased_until = time.time() + lease_seconds
    return job


def finish(
    db: Session,
    job: Job,
    state: str,
    *,
    result: dict[str, Any] | None = None,
    error: str | None = None,
) -> None:
    job.state, job.result, job.error, job.message = state, result, error, ""
    job.finished_at = time.time()
    if state == "done":
        job.progress = 1
    db.execute(
        delete(Job).where(
            Job.automatic, Job.finished_at < job.finished_at - 60, Job.kind == job.kind
        )
    )


def cancel(db: Session, job: Job) -> None:
    """A running job stops at its next write or report. What it has saved stays."""
    if job.state in ACTIVE:
        finish(db, job, "cancelled")
