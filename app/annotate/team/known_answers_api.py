"""Routes for known-answer checks: their share of the queue, people's scores, and the misses."""

from collections import defaultdict
from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from terralabel.app.annotate.team.members import user_names
from terralabel.app.core.projects.access import Admin, Reviewer
from terralabel.app.core.projects.classes import load_classes
from terralabel.app.core.web.shapes import Body, Id, Listing, Paged, Shape
from terralabel.app.labels.check_marks import MarkedAnswer, marked_answers
from terralabel.app.labels.conditions import HAS_CLASS
from terralabel.app.labels.current import count_labels
from terralabel.app.labels.known_answers import is_settled
from terralabel.app.pool.samples import first_samples
from terralabel.models.evaluation.intervals import wilson

router = APIRouter(prefix="/projects/{slug}/known-answers")


class CheckShare(Body):
    share: Annotated[float, Field(ge=0, le=1, description="Of the queue from now on; 0 is off")]


class PersonScore(Shape):
    """`low` and `high` bound the score with 95% confidence. A skipped check is not answered."""

    id: int
    name: str
    answered: int
    right: int
    skipped: int
    score: float | None
    low: float
    high: float


class KnownAnswers(Shape):
    share: float
    settled: Annotated[int, Field(description="Samples that can serve as checks")]
    people: list[PersonScore]


class MissOut(Shape):
    id: int
    sample: int
    name: str
    image_url: str
    user_id: int
    user: str
    answer: Annotated[str | None, Field(description="Null for unusable")]
    label: Annotated[str | None, Field(description="Null for unusable")]
    event: Annotated[int, Field(description="Send it as `seen` with a ruling")]
    created_at: float


@router.put("")
def set_known_answers(access: Admin, body: CheckShare) -> CheckShare:
    """Mix settled samples into the queue, to score the people who label them."""
    with access.write():
        access.project.known_share = body.share
    return body


@router.get("")
def get_known_answers(access: Reviewer) -> KnownAnswers:
    """Each person's score, against the labels as they are now."""
    project = access.project
    by_user: dict[int, list[MarkedAnswer]] = defaultdict(list)
    with access.read() as db:
        for answer in marked_answers(db, project):
            by_user[answer.user_id].append(answer)
        settled, names = count_labels(db, project, HAS_CLASS, is_settled(project)), user_names(db)
    people = [_score(id_, names[id_], answers) for id_, answers in sorted(by_user.items())]
    return KnownAnswers(share=project.known_share, settled=settled, people=people)


@router.get("/misses")
def list_misses(access: Reviewer, window: Paged, user: Id | None = None) -> Listing[MissOut]:
    """The answers that differ from the settled label, oldest first. `user` picks one person's."""
    (after,) = window.position()
    with access.read() as db:
        misses = [
            each
            for each in sorted(marked_answers(db, access.project), key=lambda each: each.id)
            if each.is_miss and each.id > after and user in (None, each.user_id)
        ][: window.limit + 1]
        samples = first_samples(db, [each.content_id for each in misses])
        classes, names = load_classes(db, access.project), user_names(db)
    items = [
        MissOut(
            id=each.id,
            sample=samples[each.content_id].id,
            name=samples[each.content_id].name,
            image_url=access.image_url(samples[each.content_id].id),
            user_id=each.user_id,
            user=names[each.user_id],
            answer=classes.name_of(each.given),
            label=classes.name_of(each.known),
            event=each.event,
            created_at=each.created_at,
        )
        for each in misses
    ]
    return window.listing(items, lambda each: each.id)


def _score(user_id: int, name: str, answers: list[MarkedAnswer]) -> PersonScore:
    answered = sum(not each.skipped for each in answers)
    right = answered - sum(each.is_miss for each in answers)
    low, high = wilson(right, answered)
    return PersonScore(
        id=user_id,
        name=name,
        answered=answered,
        right=right,
        skipped=len(answers) - answered,
        score=right / answered if answered else None,
        low=low,
        high=high,
    )
