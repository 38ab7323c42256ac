"""Append to the label log. Every label, from any page, route or import, comes through `record`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import bindparam, delete, insert, select
from sqlalchemy.orm import Session

from terralabel.app.core.database import in_batches
from terralabel.app.core.jobs.queue import enqueue
from terralabel.app.core.projects.actions import RETRAIN
from terralabel.app.core.projects.classes import load_classes
from terralabel.app.core.projects.tables import Project
from terralabel.app.errors import Problem
from terralabel.app.labels import leases
from terralabel.app.labels.consensus import settle
from terralabel.app.labels.origin import Origin
from terralabel.app.labels.tables import VERDICTS, LabelEvent, Skip
from terralabel.models.neighbors.index import is_large

Kind = Literal["label", "unusable", "skip", "undo", "merge"]

RANK = "ranking"
# A skipped sample comes back after this many further events, times how often it was skipped.
SKIP_DISTANCE = 50

_SEEN = (
    select(LabelEvent.key)
    .filter_by(project_id=bindparam("project"), user_id=bindparam("user"))
    .where(LabelEvent.key.in_(bindparam("keys")))
)
_END_SKIPS = delete(Skip).where(Skip.content_id.in_(bindparam("ids")))


@dataclass(frozen=True)
class Entry:
    """An event to append.

    An undo's `target` is the key or batch that the same user gave some events, or their numbers.
    It is logged as one event for each. The default `origin` is that of the user's lease on the
    content, else `SINGLE`.
    `seen` is the event behind the label that the user was shown, for `reviews.refuse_unseen`.
    `chosen` says that the user picked the sample, so this is no answer to a known-answer check.
    """

    key: str
    kind: Kind = "label"
    content_id: int | None = None
    class_id: int | None = None
    target: str | Sequence[int] = ()
    origin: Origin | None = None
    batch: str | None = None
    seen: int | None = None
    chosen: bool = False


def record(db: Session, project: Project, user_id: int, entries: Sequence[Entry]) -> int:
    """Append the entries whose keys are new, in order. Returns how many that was."""
    new = new_entries(db, project, user_id, entries)
    if not new:
        return 0
    leased_as = leases.end(db, user_id, [entry.content_id for entry in new if entry.content_id])
    rows: list[dict[str, Any]] = []
    touched: set[int] = set()

    def flush() -> None:
        if rows:
            db.connection().execute(insert(LabelEvent), rows)
            touched.update(row["content_id"] for row in rows if row["content_id"])
            rows.clear()

    for entry in new:
        events: Sequence[Any] = [(None, entry.content_id)]
        if entry.kind == "undo":
            flush()  # its targets may be among them
            events = _targets(db, project, user_id, entry)
        for position, (target, content_id) in enumerate(events):
            project.event_count += 1
            rows.append(
                {
                    "project_id": project.id,
                    "number": project.event_count,
                    "kind": entry.kind,
                    "content_id": content_id,
                    "class_id": entry.class_id,
                    "target": target,
                    "user_id": user_id,
                    "how": entry.origin or leased_as.get(content_id, Origin.SINGLE),
                    "key": f"{entry.key}\n{position}" if position else entry.key,
                    "batch": entry.batch,
                }
            )
    flush()
    settle(db, project, load_classes(db, project), touched)
    _note_skips(db, project, user_id, new)
    request_retraining(db, project)
    return len(new)


def request_retraining(db: Session, project: Project) -> None:
    """In a large pool the queue is also ranked apart, since a retraining takes seconds there."""
    enqueue(db, project.id, RETRAIN, automatic=True)
    if is_large(project.content_count):
        enqueue(db, project.id, RANK, automatic=True)


def new_entries(
    db: Session, project: Project, user_id: int, entries: Sequence[Entry]
) -> list[Entry]:
    """The entries whose keys the user has not sent before."""
    by_key: dict[str, Entry] = {}
    for entry in entries:
        by_key.setdefault(entry.key, entry)
    for keys in in_batches(list(by_key)):
        for key in db.connection().scalars(
            _SEEN, {"project": project.id, "user": user_id, "keys": keys}
        ):
            del by_key[key]
    return list(by_key.values())


def _targets(db: Session, project: Project, user_id: int, undo: Entry) -> Sequence[Any]:
    events = select(LabelEvent.number, LabelEvent.content_id).where(
        LabelEvent.project_id == project.id, LabelEvent.content_id.is_not(None)
    )
    if not isinstance(undo.target, str):
        queries = (events.where(LabelEvent.number.in_(some)) for some in in_batches(undo.target))
        return [event for query in queries for event in db.execute(query)]
    for name in LabelEvent.key, LabelEvent.batch:
        if found := db.execute(events.filter_by(user_id=user_id).where(name == undo.target)).all():
            return found
    raise Problem(f"There is nothing to undo with the key “{undo.target}”.")


def _note_skips(db: Session, project: Project, user_id: int, entries: Sequence[Entry]) -> None:
    for ids in in_batches([entry.content_id for entry in entries if entry.kind in VERDICTS]):
        db.connection().execute(_END_SKIPS, {"ids": ids})
    for content_id in {entry.content_id for entry in entries if entry.kind == "skip"}:
        skip = db.get(Skip, (content_id, user_id)) or Skip(
            content_id=content_id, user_id=user_id, project_id=project.id, times=0
        )
        skip.times += 1
        skip.due = project.event_count + SKIP_DISTANCE * skip.times
        db.add(skip)
