import secrets
from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Response
from pydantic import AwareDatetime, Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from terralabel.app.annotate.team import known_answers_api, members_api
from terralabel.app.annotate.team.agreement import Agreement, measure_agreement
from terralabel.app.annotate.team.members import user_names
from terralabel.app.annotate.team.tables import Withdrawal
from terralabel.app.core.projects.access import Admin, Reviewer
from terralabel.app.core.projects.classes import load_classes
from terralabel.app.core.projects.tables import Project
from terralabel.app.core.web.shapes import Body, Id, Listing, Paged, Shape
from terralabel.app.errors import NotFound, Problem
from terralabel.app.labels.conditions import IS_DISPUTED
from terralabel.app.labels.consensus import class_of, opinions
from terralabel.app.labels.current import labels_where
from terralabel.app.labels.events import batch_events, histories, in_force, undone
from terralabel.app.labels.log import Entry, record
from terralabel.app.labels.origin import Origin
from terralabel.app.labels.work import Work, verdict_numbers
from terralabel.app.pool.samples import find_sample, first_samples
from terralabel.app.pool.tables import Sample

router = APIRouter(tags=["team"])
router.include_router(members_api.router)
router.include_router(known_answers_api.router)


class OpinionOut(Shape):
    user: str
    class_name: Annotated[str | None, Field(alias="class", description="Null for unusable")]


class EventOut(OpinionOut):
    """`undone` marks a verdict that was taken back. An undo names its `target`."""

    number: int
    kind: str
    target: int | None
    how: Origin
    undone: bool
    created_at: float


class Overlap(Body):
    share: Annotated[float, Field(ge=0, le=1, description="Of the samples asked from now on")]
    people: Annotated[int, Field(ge=2, le=20)] = 2


class DisputeOut(Shape):
    sample: int
    name: str
    image_url: str
    opinions: list[OpinionOut]
    event: Annotated[int, Field(description="Send it as `seen` with your label")]


class NewWithdrawal(Body):
    user: Id
    since: AwareDatetime | None = None
    until: AwareDatetime | None = None
    preview: Annotated[bool, Field(description="Only count the labels")] = False
    last_event: Annotated[Id | None, Field(description="A preview's: later labels stay")] = None


class WithdrawalPreview(Shape):
    count: int
    last_event: int


class WithdrawalOut(Shape):
    id: int
    user_id: int
    since: float | None
    until: float | None
    count: int
    restored: bool


@router.put("/projects/{slug}/overlap")
def set_overlap(access: Admin, body: Overlap) -> Overlap:
    """Have a share of the samples labeled blind by several people."""
    with access.write():
        access.project.overlap_share, access.project.overlap_people = body.share, body.people
    return body


@router.get("/projects/{slug}/agreement")
def get_agreement(access: Reviewer) -> Agreement:
    """Krippendorff's alpha over the blind labels, each person's pace, and the classes confused."""
    with access.read() as db:
        return measure_agreement(db, access.project)


@router.get("/projects/{slug}/disputes")
def list_disputes(access: Reviewer, window: Paged) -> Listing[DisputeOut]:
    """Samples that people disagree on. A label with `"how": "review"` settles one."""
    (after,) = window.position()
    disputed = labels_where(access.project, IS_DISPUTED).c
    query = select(disputed.content_id, disputed.event_number).order_by(disputed.content_id)
    has_sample = select(Sample.id).where(Sample.content_id == disputed.content_id).exists()
    query = query.where(disputed.content_id > after, has_sample)
    with access.read() as db:
        shown = dict(db.execute(query.limit(window.limit + 1)).all())
        ids = list(shown)
        classes, names = load_classes(db, access.project), user_names(db)
        samples, events = first_samples(db, ids), histories(db, ids)
    disputes = [
        DisputeOut(
            sample=samples[id_].id,
            name=samples[id_].name,
            image_url=access.image_url(samples[id_].id),
            opinions=[
                OpinionOut(
                    user=names[each.user_id], class_name=classes.name_of(class_of(each, classes))
                )
                for each in opinions(in_force(events[id_]))
            ],
            event=shown[id_],
        )
        for id_ in ids
    ]
    return window.listing(disputes, lambda _: ids[window.limit - 1])


@router.get("/projects/{slug}/samples/{sample_id}/history")
def sample_history(access: Reviewer, sample_id: Id, window: Paged) -> Listing[EventOut]:
    """Everything that was said of a sample, oldest first."""
    (after,) = window.position()
    with access.read() as db:
        sample = find_sample(db, access.project, sample_id)
        events = history_of(db, access.project, sample.content_id)
    return window.listing([e for e in events if e.number > after], lambda e: e.number)


@router.post("/projects/{slug}/withdrawals", status_code=201)
def withdraw_labels(
    access: Admin, body: NewWithdrawal, response: Response
) -> WithdrawalOut | WithdrawalPreview:
    """Take back one person's labels over a period, except imported ones. They can be restored."""
    since, until = (datetime.timestamp(end) if end else None for end in (body.since, body.until))
    work = Work(body.user, since, until, body.last_event)
    with access.read() if body.preview else access.write() as db:
        if not (numbers := verdict_numbers(db, access.project, work)):
            raise Problem("That person has no standing labels in that period.")
        if body.preview:
            response.status_code = 200
            return WithdrawalPreview(count=len(numbers), last_event=max(numbers))
        batch = f"withdrawal-{secrets.token_hex(8)}"
        undo = Entry(batch, "undo", target=numbers, origin=Origin.REVIEW, batch=batch)
        record(db, access.project, access.user.id, [undo])
        withdrawal = Withdrawal(
            project_id=access.project.id,
            user_id=body.user,
            batch=batch,
            since=since,
            until=until,
            count=len(numbers),
        )
        db.add(withdrawal)
        db.flush()
        return WithdrawalOut.model_validate(withdrawal)


@router.get("/projects/{slug}/withdrawals")
def list_withdrawals(access: Reviewer, window: Paged) -> Listing[WithdrawalOut]:
    query = select(Withdrawal).where(Withdrawal.project_id == access.project.id)
    with access.read() as db:
        found = db.scalars(window.by_id(query, Withdrawal.id))
        return window.listing(list(map(WithdrawalOut.model_validate, found)), lambda each: each.id)


@router.post("/projects/{slug}/withdrawals/{withdrawal_id}/restore")
def restore_labels(access: Admin, withdrawal_id: Id) -> WithdrawalOut:
    with access.write() as db:
        withdrawal = db.get(Withdrawal, withdrawal_id)
        if withdrawal is None or withdrawal.project_id != access.project.id:
            raise NotFound(f"This project has no withdrawal {withdrawal_id}.")
        if not withdrawal.restored:
            undos = batch_events(db, access.project, withdrawal.batch, Origin.REVIEW)
            key, numbers = f"{withdrawal.batch}-back", [undo.number for undo in undos]
            redo = Entry(key, "undo", target=numbers, origin=Origin.REVIEW)
            record(db, access.project, access.user.id, [redo])
            withdrawal.restored = True
        return WithdrawalOut.model_validate(withdrawal)


def history_of(db: Session, project: Project, content_id: int) -> list[EventOut]:
    events = histories(db, [content_id])[content_id]
    classes, names, gone = load_classes(db, project), user_names(db), undone(events)
    return [
        EventOut(
            **event._asdict(),
            user=names[event.user_id],
            class_name=classes.name_of(event.class_id),
            undone=event.is_verdict and event.number in gone,
        )
        for event in events
    ]
