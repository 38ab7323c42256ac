import secrets
from typing import Annotated, Any, Literal, Self

from fastapi import APIRouter, Query
from pydantic import Field, model_validator
from sqlalchemy import select
from sqlalchemy.orm import Session

from terralabel.app.core import limits
from terralabel.app.core.database import in_batches
from terralabel.app.core.projects.access import Access, Admin, Annotator
from terralabel.app.core.projects.api import ClassOut
from terralabel.app.core.projects.classes import Classes, load_classes
from terralabel.app.core.projects.tables import Project
from terralabel.app.core.web.shapes import Body, Id, Listing, Shape, Text
from terralabel.app.errors import Conflict, Forbidden, Problem
from terralabel.app.labels.class_merges import delete_unused, merge_classes, undo_merge
from terralabel.app.labels.known_answers import recent_answers, take_answers
from terralabel.app.labels.log import Entry, Kind, new_entries, record
from terralabel.app.labels.origin import Origin
from terralabel.app.labels.reviews import as_reviews, overruled, refuse_unseen
from terralabel.app.labels.tables import DECIDING_EVENT, Label, LabelEvent
from terralabel.app.pool.samples import first_samples
from terralabel.app.pool.tables import Sample

router = APIRouter(prefix="/projects/{slug}", tags=["labeling"])


class LabelIn(Body):
    """A sample with one of `class`, `class_id`, `unusable` and `skip`; or an `undo` alone."""

    sample: Id | None = None
    class_name: Annotated[Text | None, Field(alias="class")] = None
    class_id: Id | None = None
    unusable: bool = False
    skip: bool = False
    undo: Annotated[Text | None, Field(description="The key or batch of your own entries")] = None
    key: Annotated[Text, Field(default_factory=lambda: secrets.token_hex(16))]
    how: Literal["grid", "review"] | None = None
    batch: Text | None = None
    seen: Annotated[
        int | None,
        Field(ge=0, description="The `event` you were shown. 409 if the label has changed since"),
    ] = None
    chosen: Annotated[
        bool, Field(description="You picked the sample yourself: it did not come from the queue")
    ] = False

    @model_validator(mode="after")
    def says_one_thing(self) -> Self:
        said = (self.class_name, self.class_id, self.unusable, self.skip, self.undo)
        if sum(map(bool, said)) != 1:
            raise ValueError("give exactly one of class, class_id, unusable, skip and undo")
        if (self.sample is None) != bool(self.undo):
            raise ValueError("every entry but an undo names its sample")
        return self


class LabelsIn(Body):
    labels: Annotated[list[LabelIn], Field(max_length=50_000)]


class Receipt(Shape):
    stored: int
    repeated: int
    overruled: dict[str, str] = Field(
        default={}, description="Only if a ruling stands against some entries: what it says, by key"
    )


class RecentLabel(Shape):
    id: int
    name: str
    image_url: str
    class_id: int | None
    key: str


@router.post("/labels", response_model_exclude_defaults=True)
def store_labels(access: Annotator, body: LabelsIn) -> Receipt:
    """Answers once all are on disk. If one is invalid, none is stored."""
    if not access.may("reviewer") and any(label.how == "review" for label in body.labels):
        raise Forbidden("Only a reviewer may store a label as a review.")
    with access.write() as db:
        classes = load_classes(db, access.project)
        contents = contents_of(
            db, access.project, {label.sample for label in body.labels if label.sample}
        )
        entries = [_entry(label, classes, contents) for label in body.labels]
        others, answers = take_answers(db, access.project, access.user.id, entries)
        receipt = store_entries(db, access, classes, others)
    receipt.stored += answers
    receipt.repeated = len(entries) - receipt.stored
    return receipt


def store_entries(db: Session, access: Access, classes: Classes, entries: list[Entry]) -> Receipt:
    """Record what the caller says, by the rules for meeting other people's labels."""
    new = new_entries(db, access.project, access.user.id, entries)
    refuse_unseen(db, classes, access.user.id, new)
    if access.may("reviewer"):
        new = as_reviews(db, access.user.id, new)
    stored = record(db, access.project, access.user.id, new)
    return Receipt(
        stored=stored, repeated=len(entries) - stored, overruled=overruled(db, classes, entries)
    )


@router.get("/labels/recent")
def recent_labels(
    access: Annotator, limit: Annotated[int, Query(ge=1, le=limits.QUEUE_LENGTH)] = 12
) -> Listing[RecentLabel]:
    """The caller's newest one-by-one verdicts that still stand. No `class_id` means unusable."""
    query = (
        select(LabelEvent.created_at, Label.content_id, Label.class_id, LabelEvent.key)
        .join(LabelEvent, DECIDING_EVENT)
        .where(LabelEvent.project_id == access.project.id, LabelEvent.user_id == access.user.id)
        .where(LabelEvent.batch.is_(None))
        .order_by(LabelEvent.number.desc())
    )
    with access.read() as db:
        rows: list[tuple[Any, ...]] = [tuple(row) for row in db.execute(query.limit(limit))]
        # A check would give itself away by its absence.
        answers = recent_answers(db, access.project, access.user.id, limit)
        if answers:
            rows += [
                (each.created_at, each.content_id, each.class_id, each.key) for each in answers
            ]
            rows = sorted(rows, key=lambda row: -row[0])[:limit]
        samples = first_samples(db, [row[1] for row in rows])
    return Listing(
        items=[
            RecentLabel(
                id=sample.id,
                name=sample.name,
                image_url=access.image_url(sample.id),
                class_id=class_id,
                key=key,
            )
            for _, content_id, class_id, key in rows
            if (sample := samples.get(content_id))
        ]
    )


def contents_of(db: Session, project: Project, sample_ids: set[int]) -> dict[int | None, int]:
    contents: dict[int | None, int] = {}
    for ids in in_batches(list(sample_ids)):
        query = select(Sample.id, Sample.content_id, Sample.project_id).where(Sample.id.in_(ids))
        contents |= {
            id_: content for id_, content, owner in db.execute(query) if owner == project.id
        }
    if unknown := sample_ids.difference(contents):
        raise Problem(f"This project has no sample {min(unknown)}.")
    return contents


def _entry(label: LabelIn, classes: Classes, contents: dict[int | None, int]) -> Entry:
    class_id = classes.chosen_id(label.class_name, label.class_id)
    kind: Kind = "label" if class_id else "skip" if label.skip else "unusable"
    return Entry(
        label.key,
        "undo" if label.undo else kind,
        contents.get(label.sample),
        class_id,
        label.undo or (),
        Origin(label.how) if label.how else None,
        label.batch,
        label.seen,
        label.chosen,
    )


class Merge(Body):
    source: Id
    into: Id


@router.post("/class-merges", tags=["classes"])
def merge_class(access: Admin, body: Merge) -> ClassOut:
    """Give the labels of the class `source` to the class `into`, and retire the first."""
    with access.write() as db:
        return ClassOut.model_validate(
            merge_classes(db, access.project, access.user.id, body.source, body.into)
        )


@router.post("/class-merges/{class_id}/undo", tags=["classes"])
def undo_class_merge(access: Admin, class_id: Id) -> ClassOut:
    """Bring back the class that was a merge's `source`, with the labels that it had."""
    with access.write() as db:
        return ClassOut.model_validate(undo_merge(db, access.project, access.user.id, class_id))


@router.delete("/classes/{class_id}", status_code=204, tags=["classes"])
def delete_empty_class(access: Admin, class_id: Id) -> None:
    """Delete a class that has no labels. Older model versions no longer predict it."""
    with access.write() as db:
        doomed = load_classes(db, access.project).with_id(class_id)
        if not delete_unused(db, access.project, access.user.id, [doomed]):
            raise Conflict(f"“{doomed.name}” has labels. Merge it instead.")
