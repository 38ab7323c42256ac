"""Known-answer checks: settled samples that are put to a person again, to score that person.

They have a log of their own, so no answer can reach a label, a model or a certificate.
"""

import secrets
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import chain

from sqlalchemy import ColumnElement, exists, select
from sqlalchemy.orm import Session

from terralabel.app.core.accounts.tables import User
from terralabel.app.core.database import in_batches
from terralabel.app.core.projects.tables import Membership, Project
from terralabel.app.labels.conditions import HAS_CLASS, IS_DISPUTED, Condition
from terralabel.app.labels.current import labels_of
from terralabel.app.labels.leases import leased_as, was_handed
from terralabel.app.labels.log import Entry
from terralabel.app.labels.origin import Origin
from terralabel.app.labels.tables import VERDICTS, CheckEvent, Label, LabelEvent
from terralabel.app.pool.tables import Content, Sample

ASKED = "asked"
# The content id that the conditions of `ask` speak of.
CANDIDATE = Label.content_id
# Grids and the pool label in batches. So a batch answers only a check that was asked just now.
BATCH_SECONDS = 3_600


def is_settled(project: Project) -> ColumnElement[bool]:
    """A ruling, several people's blind agreement, or what an admin said after a close look."""
    admins = select(Membership.user_id).filter_by(project_id=project.id, role="admin")
    by_admin = Label.user_id.in_(admins.union(select(User.id).where(User.is_admin)))
    close = Label.how.in_([each for each in Origin if each.is_by_hand and not each.is_bulk])
    agreed = (Label.opinions >= 2) & ~IS_DISPUTED
    return (Label.how == Origin.REVIEW) | agreed | (by_admin & close)


def ask(db: Session, project: Project, user_id: int, count: int, *only: Condition) -> list[int]:
    """Draw up to `count` settled contents that the user has never met, and note that they have."""
    ids = CANDIDATE
    unmet = select(ids).where(
        # The sum keeps SQLite off the project's index, by which it would read and sort every label.
        Label.project_id + 0 == project.id,
        HAS_CLASS,
        is_settled(project),
        # One that awaits more opinions may yet come to this person for a real one.
        ~Label.opinions.between(1, project.overlap_people - 1 if project.overlap_share else 0),
        ~exists().where(LabelEvent.content_id == ids, LabelEvent.user_id == user_id),
        ~exists().where(CheckEvent.content_id == ids, CheckEvent.user_id == user_id),
        ~was_handed(ids, user_id),
        exists().where(Sample.content_id == ids),
        *only,
    )
    contents = select(Content.id).filter_by(project_id=project.id)
    drawn: list[int] = []
    while len(drawn) < count:
        # Reading on from a random content is quick however many labels there are.
        start = db.scalar(contents.filter_by(ordinal=secrets.randbelow(project.content_count))) or 0
        parts = (unmet.where(part).order_by(ids).limit(1) for part in (ids >= start, ids < start))
        if not (content_id := next(filter(None, map(db.scalar, parts)), None)):
            break
        number = labels_of(db, [content_id])[content_id].event_number
        about = {"project_id": project.id, "user_id": user_id, "content_id": content_id}
        db.add(CheckEvent(**about, kind=ASKED, key=secrets.token_hex(16), settled_by=number))
        db.flush()
        drawn.append(content_id)
    return drawn


def take_answers(
    db: Session, project: Project, user_id: int, entries: Sequence[Entry]
) -> tuple[list[Entry], int]:
    """Store the entries about the user's checks. Returns the others, and how many were stored."""
    checks = _checks_concerned(db, project, user_id, entries)
    if not checks:
        return list(entries), 0
    # Handed out in earnest since, as after its label was taken back.
    superseded = leased_as(db, user_id, checks)
    keys: set[str] = set()
    named: dict[object, set[int]] = defaultdict(set)

    def note(event: CheckEvent) -> None:
        keys.add(event.key)
        for name in filter(None, (event.key, event.batch)):
            named[name].add(event.content_id)

    for event in chain.from_iterable(checks.values()):
        note(event)
    others: list[Entry] = []
    kept = 0
    for entry in entries:
        if entry.key in keys:
            continue
        if entry.kind == "undo":
            about = named.get(entry.target, set()).copy()
            # A batch may also hold real labels, so its undo may be in both logs.
            is_mixed = bool(about) and _is_logged(db, project, user_id, entry.target, others)
        else:
            id_, is_mixed = entry.content_id or 0, False
            is_answer = id_ in checks and id_ not in superseded and _answers(entry, checks[id_][0])
            about = {id_} if is_answer else set()
        for id_ in about:
            event = CheckEvent(
                project_id=project.id,
                user_id=user_id,
                content_id=id_,
                kind=entry.kind,
                class_id=entry.class_id,
                target=entry.target or None,
                key=entry.key,
                batch=entry.batch,
            )
            db.add(event)
            note(event)
        if is_mixed or not about:
            others.append(entry)
        else:
            kept += 1
    return others, kept


def histories(
    db: Session, project: Project, *conditions: Condition
) -> dict[tuple[int, int], list[CheckEvent]]:
    """Each check's events, by user and content, oldest first. The first is its asking."""
    found = defaultdict(list)
    query = select(CheckEvent).filter_by(project_id=project.id).where(*conditions)
    for event in db.scalars(query.order_by(CheckEvent.id)):
        found[event.user_id, event.content_id].append(event)
    return found


def standing(history: Sequence[CheckEvent], kinds: Collection[str] = VERDICTS) -> CheckEvent | None:
    """A check's newest answer that is not undone."""
    undone: set[str | None] = set()
    for event in reversed(history):
        if event.key in undone or (event.batch and event.batch in undone):
            continue
        if event.kind in kinds:
            return event
        undone.add(event.target)
    return None


def recent_answers(db: Session, project: Project, user_id: int, count: int) -> list[CheckEvent]:
    """The standing one-by-one answers to the user's latest checks."""
    latest = select(CheckEvent.content_id).filter_by(project_id=project.id, user_id=user_id)
    latest = latest.where(CheckEvent.kind.in_(VERDICTS)).order_by(CheckEvent.id.desc())
    checks = _checks_of(db, project, user_id, db.scalars(latest.limit(count)))
    return [each for each in map(standing, checks.values()) if each and not each.batch]


def _answers(entry: Entry, asking: CheckEvent) -> bool:
    """False for a label that is meant for the sample itself, such as a ruling."""
    if entry.origin or entry.chosen or entry.seen is not None:
        return False
    return not entry.batch or time.time() - asking.created_at < BATCH_SECONDS


def _checks_concerned(
    db: Session, project: Project, user_id: int, entries: Sequence[Entry]
) -> dict[int, list[CheckEvent]]:
    mine = select(CheckEvent.content_id).filter_by(project_id=project.id, user_id=user_id)
    if db.scalar(mine.limit(1)) is None:
        return {}
    ids = {entry.content_id for entry in entries if entry.content_id}
    for names in in_batches([entry.target for entry in entries if entry.kind == "undo"]):
        ids.update(db.scalars(mine.where(CheckEvent.key.in_(names) | CheckEvent.batch.in_(names))))
    return _checks_of(db, project, user_id, ids)


def _checks_of(
    db: Session, project: Project, user_id: int, content_ids: Iterable[int]
) -> dict[int, list[CheckEvent]]:
    return {
        content_id: history
        for ids in in_batches(list(content_ids))
        for (_, content_id), history in histories(
            db, project, CheckEvent.user_id == user_id, CheckEvent.content_id.in_(ids)
        ).items()
    }


def _is_logged(
    db: Session, project: Project, user_id: int, name: object, coming: Sequence[Entry]
) -> bool:
    logged = select(LabelEvent.number).filter_by(project_id=project.id, user_id=user_id)
    return any(name in (entry.key, entry.batch) for entry in coming) or any(
        db.scalar(logged.where(column == name).limit(1))
        for column in (LabelEvent.key, LabelEvent.batch)
    )
