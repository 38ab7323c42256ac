"""What happened to a sample, and taking back one person's labels."""

import secrets
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from terralabel.app.errors import NotFound, Problem
from terralabel.app.labeling.log import Entry, record
from terralabel.app.labeling.standing import VERDICTS, histories, in_force
from terralabel.app.labeling.tables import LabelEvent
from terralabel.app.projects.classes import load_classes
from terralabel.app.projects.tables import Project
from terralabel.app.team.members import user_names
from terralabel.app.team.tables import Withdrawal


@dataclass(frozen=True)
class Happening:
    """`undone` marks a verdict that was taken back; an undo names its `target`."""

    number: int
    kind: str
    class_name: str | None
    target: int | None
    user: str
    how: str
    undone: bool
    created_at: float


def history_of(db: Session, project: Project, content_id: int) -> list[Happening]:
    events = histories(db, [content_id])[content_id]
    classes, names = load_classes(db, project), user_names(db)
    standing = {verdict.number for verdict in in_force(events)}
    return [
        Happening(
            event.number,
            event.kind,
            classes.name_of(event.class_id),
            event.target,
            names[event.user_id],
            event.how,
            event.kind in VERDICTS and event.number not in standing,
            event.created_at,
        )
        for event in events
    ]


def withdraw(
    db: Session, project: Project, by: int, user_id: int, since: float | None, until: float | None
) -> Withdrawal:
    """Take back what a person decided in a period. What others said of those samples stands."""
    query = select(LabelEvent.number, LabelEvent.content_id).where(
        LabelEvent.project_id == project.id,
        LabelEvent.user_id == user_id,
        LabelEvent.kind.in_(VERDICTS),
    )
    query = query if since is None else query.where(LabelEvent.created_at >= since)
    query = query if until is None else query.where(LabelEvent.created_at <= until)
    theirs = dict(db.execute(query).all())
    batch = f"withdrawal-{secrets.token_hex(8)}"
    undos = [
        Entry(
            f"{batch}-{verdict.number}",
            "undo",
            content_id,
            target=verdict.number,
            how="review",
            batch=batch,
        )
        for content_id, history in histories(db, {id_ for id_ in theirs.values() if id_}).items()
        for verdict in in_force(history)
        if verdict.number in theirs
    ]
    if not undos:
        raise Problem("That person has no standing labels in that period.")
    record(db, project, by, undos)
    withdrawal = Withdrawal(
        project_id=project.id,
        user_id=user_id,
        batch=batch,
        since=since,
        until=until,
        count=len(undos),
    )
    db.add(withdrawal)
    db.flush()
    return withdrawal


def restore(db: Session, project: Project, by: int, withdrawal_id: int) -> Withdrawal:
    withdrawal = db.get(Withdrawal, withdrawal_id)
    if withdrawal is None or withdrawal.project_id != project.id:
        raise NotFound(f"This project has no withdrawal {withdrawal_id}.")
    if not withdrawal.restored:
        undos = select(LabelEvent.number, LabelEvent.content_id).filter_by(
            project_id=project.id, batch=withdrawal.batch
        )
        entries = [
            Entry(
                f"{withdrawal.batch}-back-{number}", "undo", content_id, target=number, how="review"
            )
            for number, content_id in db.execute(undos)
        ]
        record(db, project, by, entries)
        withdrawal.restored = True
    return withdrawal
