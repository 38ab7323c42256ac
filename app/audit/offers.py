"""Mix audit samples into the queue."""

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from terralabel.app.audit.sample import in_audit_order
from terralabel.app.audit.tables import AuditSettings
from terralabel.app.labeling.current import is_free
from terralabel.app.labeling.tables import Lease, Skip
from terralabel.app.pool.tables import Content
from terralabel.app.projects.tables import Project
from terralabel.app.queue.taking import Offer, Wish

DEFAULT_SHARE = 0.1
# The first labels teach the model most, and there is nothing to measure before them.
FIRST_EVENT = 30


def audit_settings(db: Session, project: Project) -> AuditSettings:
    """Add the result to the session to save a change."""
    return db.get(AuditSettings, project.id) or AuditSettings(
        project_id=project.id, share=DEFAULT_SHARE, reviewers_only=False, credit=0
    )


def audit_role(settings: AuditSettings) -> str:
    return "reviewer" if settings.reviewers_only else "annotator"


def offer(db: Session, wish: Wish) -> list[Offer]:
    if not wish.audit or wish.project.event_count < FIRST_EVENT:
        return []
    settings = audit_settings(db, wish.project)
    if settings.reviewers_only and wish.role == "annotator":
        return []
    # The nudge keeps ten tenths from adding up to just under one.
    owed, settings.credit = divmod(settings.credit + settings.share * wish.count + 1e-9, 1)
    db.add(settings)
    ids = _skipped_and_due(db, wish) + next_draws(db, wish.project, wish.user_id, int(owed))
    return [Offer(id_, "audit", "audit") for id_ in ids]


def next_draws(db: Session, project: Project, user_id: int, count: int) -> list[int]:
    """The first free contents in the audit's order that this user has not skipped."""
    skipped = exists().where(Skip.content_id == Content.id, Skip.user_id == user_id)
    ids: list[int] = []
    for part in in_audit_order(project, select(Content.id).where(is_free(), ~skipped)):
        if len(ids) < count:
            ids += db.scalars(part.limit(count - len(ids)))
    return ids


def _skipped_and_due(db: Session, wish: Wish) -> list[int]:
    """Left to the queue, a skipped audit sample would come back with a suggestion."""
    skipped = select(Skip.content_id).where(
        Skip.project_id == wish.project.id,
        Skip.user_id == wish.user_id,
        Skip.due <= wish.project.event_count,
    )
    audited = select(Lease.content_id).where(
        Lease.content_id.in_(skipped), Lease.user_id == wish.user_id, Lease.how == "audit"
    )
    query = select(Content.id).where(Content.id.in_(audited), is_free())
    return list(db.scalars(query.limit(wish.count)))
