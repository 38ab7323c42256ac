"""Work out the current labels from the log."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from terralabel.app.database import in_batches
from terralabel.app.labeling.tables import Label, LabelEvent
from terralabel.app.projects.classes import Classes
from terralabel.app.projects.tables import Project

VERDICTS = ("label", "unusable")


def histories(db: Session, content_ids: Collection[int]) -> dict[int, list[Any]]:
    """Each content's events, oldest first, as plain rows."""
    events = defaultdict(list)
    for ids in in_batches(list(content_ids)):
        query = select(LabelEvent.__table__).where(LabelEvent.content_id.in_(ids))
        for event in db.connection().execute(query.order_by(LabelEvent.number)):
            events[event.content_id].append(event)
    return events


def in_force(history: Sequence[Any]) -> list[Any]:
    """The verdicts of one content's history that no standing undo takes back, oldest first."""
    undone: set[int] = set()
    for event in reversed(history):
        if event.kind == "undo" and event.number not in undone:
            undone.add(event.target)
    return [event for event in history if event.kind in VERDICTS and event.number not in undone]


def settle(db: Session, project: Project, classes: Classes, content_ids: Collection[int]) -> None:
    """Set these contents' current labels: the newest verdict in force stands."""
    for ids in in_batches(list(content_ids)):
        labels = []
        for content_id, history in histories(db, ids).items():
            if verdicts := in_force(history):
                newest = verdicts[-1]
                labels.append(
                    {
                        "content_id": content_id,
                        "project_id": project.id,
                        "class_id": newest.class_id and classes.by_id[newest.class_id].id,
                        "user_id": newest.user_id,
                        "how": newest.how,
                        "event_number": newest.number,
                        "held_out": any(verdict.how == "audit" for verdict in verdicts),
                    }
                )
        db.connection().execute(delete(Label).where(Label.content_id.in_(ids)))
        if labels:
            db.connection().execute(insert(Label), labels)
