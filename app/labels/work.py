"""What the log says of people's work: how much they labeled, when, and in which way."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from terralabel.app.core.database import in_batches
from terralabel.app.core.projects.tables import Project
from terralabel.app.labels.bulk import BULK_BATCH
from terralabel.app.labels.events import find_events, undone
from terralabel.app.labels.origin import Origin
from terralabel.app.labels.tables import DECIDING_EVENT, VERDICTS, Label, LabelEvent

_BY_HAND = LabelEvent.how.not_in([origin for origin in Origin if not origin.is_by_hand])
_IS_WORK = LabelEvent.kind.in_(VERDICTS) & _BY_HAND
# Nobody corrects the samples of a bulk label, so they would read as grids without a mistake.
_IS_IN_BATCH = LabelEvent.batch.is_not(None) & ~LabelEvent.batch.startswith(BULK_BATCH)


@dataclass(frozen=True)
class Work:
    """What one person decided in a period, both ends included, and up to an event."""

    user_id: int
    since: float | None = None
    until: float | None = None
    last_event: int | None = None


def verdict_numbers(db: Session, project: Project, work: Work) -> list[int]:
    """The event numbers of the verdicts in `work` that are not undone."""
    query = select(LabelEvent.number).filter_by(project_id=project.id, user_id=work.user_id)
    query = query.where(_IS_WORK, LabelEvent.number <= (work.last_event or project.event_count))
    query = query if work.since is None else query.where(LabelEvent.created_at >= work.since)
    query = query if work.until is None else query.where(LabelEvent.created_at <= work.until)
    return sorted(set(db.scalars(query)) - _undone(db, project))


def verdict_counts(db: Session, project: Project) -> Counter[int]:
    """By user id, the verdicts that are not undone."""
    given = select(LabelEvent.user_id, func.count()).filter_by(project_id=project.id)
    given = given.where(_IS_WORK).group_by(LabelEvent.user_id)
    counts = Counter(dict(db.execute(given).all()))
    for numbers in in_batches(list(_undone(db, project))):
        counts.subtract(dict(db.execute(given.where(LabelEvent.number.in_(numbers))).all()))
    return counts


def verdict_times(db: Session, project: Project, user_id: int, count: int) -> list[float]:
    """When a person gave their newest verdicts, in order."""
    query = select(LabelEvent.created_at).filter_by(project_id=project.id, user_id=user_id)
    return sorted(db.scalars(query.where(_IS_WORK).order_by(LabelEvent.number.desc()).limit(count)))


def recent_tiles(db: Session, project: Project, count: int) -> Sequence[str]:
    """The origins of the newest labels from grids: `GRID` if confirmed, `SINGLE` if corrected."""
    tiles = select(LabelEvent.how).filter_by(project_id=project.id, kind="label")
    tiles = tiles.where(LabelEvent.how.in_((Origin.GRID, Origin.SINGLE)), _IS_IN_BATCH)
    return db.scalars(tiles.order_by(LabelEvent.number.desc()).limit(count)).all()


def count_corrected_tiles(db: Session, project: Project) -> int:
    """The current labels that someone gave by correcting a tile in a grid."""
    events = select(func.count()).select_from(Label).join(LabelEvent, DECIDING_EVENT)
    corrected = Label.project_id == project.id, Label.how == Origin.SINGLE, _IS_IN_BATCH
    return db.scalar(events.where(*corrected)) or 0


def _undone(db: Session, project: Project) -> set[int]:
    return undone(find_events(db, project, LabelEvent.kind == "undo", _BY_HAND))
