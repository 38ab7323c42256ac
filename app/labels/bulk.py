"""What a label for many samples at once needs to know of the log and the leases."""

from sqlalchemy import select, union
from sqlalchemy.orm import Session

from terralabel.app.core.database import NOW
from terralabel.app.core.projects.tables import Project
from terralabel.app.labels.origin import Origin
from terralabel.app.labels.tables import Label, LabelEvent, Lease

# The batches of such labels begin with this.
BULK_BATCH = "bulk-"
_BLIND = [origin for origin in Origin if origin.is_blind]


def has_batch(db: Session, project: Project, user_id: int, batch: str) -> bool:
    events = select(LabelEvent.number).filter_by(project_id=project.id, batch=batch)
    # The sum keeps the database on the index of batches.
    return db.scalar(events.where(LabelEvent.user_id + 0 == user_id).limit(1)) is not None


def blind_contents(db: Session, project: Project) -> set[int]:
    """Those that measure the model or the team: answered blind, or being asked now."""
    answered = select(Label.content_id).filter_by(project_id=project.id)
    asked = select(Lease.content_id).filter_by(project_id=project.id)
    query = union(
        answered.where(Label.held_out | Label.how.in_(_BLIND)),
        asked.where(Lease.how.in_(_BLIND), Lease.expires_at > NOW),
    )
    return set(db.connection().scalars(query))
