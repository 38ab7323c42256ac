from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Annotated, Literal

import numpy as np
from fastapi import APIRouter, Depends, Query
from sqlalchemy import ColumnElement, Select, select
from sqlalchemy.orm import Session

from terralabel.app.labeling.current import scan_samples
from terralabel.app.labeling.tables import Label
from terralabel.app.pool.tables import Content, Sample
from terralabel.app.projects.access import Annotator
from terralabel.app.projects.classes import Classes, load_classes
from terralabel.app.projects.tables import Project
from terralabel.app.training.predictions import load_predictions
from terralabel.app.training.versions import served_version
from terralabel.app.web.shapes import Listing, Paged, Shape

router = APIRouter(prefix="/projects/{slug}", tags=["pool"])

# Up to this many matches are sorted. More are so dense that a walk in name order meets them soon.
FEW = 5_000


@dataclass(frozen=True)
class Filter:
    """An empty value, as a form sends it, filters nothing."""

    status: Literal["", "labeled", "unlabeled", "unusable"] = ""
    label: Annotated[str, Query(description="A class's name")] = ""
    prediction: Annotated[str, Query(description="A class's name")] = ""
    name: Annotated[str, Query(description="Part of the sample's name", pattern=r"^[^\x00]*$")] = ""

    def of_labels(self, classes: Classes) -> Iterator[ColumnElement[bool]]:
        if self.status == "labeled":
            yield Label.class_id.is_not(None)
        if self.status == "unusable":
            yield Label.how.is_not(None) & Label.class_id.is_(None)
        if self.label:
            yield Label.class_id == classes.named(self.label).id

    def conditions(self, classes: Classes) -> Iterator[ColumnElement[bool]]:
        yield from self.of_labels(classes)
        if self.status == "unlabeled":
            yield Label.how.is_(None)
        if self.name:
            yield Sample.name.icontains(self.name, autoescape=True)


Filtered = Annotated[Filter, Depends()]


class SampleOut(Shape):
    id: int
    name: str
    image_url: str
    label: str | None
    unusable: bool
    prediction: str | None
    confidence: float | None


@router.get("/samples")
def list_samples(access: Annotator, window: Paged, only: Filtered) -> Listing[SampleOut]:
    """In name order. `label` is a human's; `prediction` is the served model's."""
    (after,) = window.position()
    with access.read() as db:
        classes = load_classes(db, access.project)
        predictions = load_predictions(db, served_version(db, access.project), classes)
        guesses, wanted = (
            predictions["class_id"],
            only.prediction and classes.named(only.prediction).id,
        )
        among, batch = (
            _few_labeled(db, access.project, [*only.of_labels(classes)]),
            window.limit + 1,
        )
        if wanted:
            ordinals, batch = np.flatnonzero(guesses == wanted), 1_000
            if len(ordinals) <= FEW:
                among = select(Content.id).filter_by(project_id=access.project.id)
                among, batch = among.where(Content.ordinal.in_(ordinals.tolist())), FEW
        found = (
            (row, row.ordinal < len(guesses))
            for rows in scan_samples(
                db, access.project, *only.conditions(classes), after=after, batch=batch, among=among
            )
            for row in rows
            if not wanted or (row.ordinal < len(guesses) and guesses[row.ordinal] == wanted)
        )
        samples = [
            SampleOut(
                id=row.id,
                name=row.name,
                image_url=access.image_url(row.id),
                label=classes.name_of(row.class_id),
                unusable=row.how is not None and row.class_id is None,
                prediction=classes.name_of(guesses[row.ordinal]) if predicted else None,
                confidence=round(float(predictions["confidence"][row.ordinal]), 4)
                if predicted
                else None,
            )
            for row, predicted in islice(found, window.limit + 1)
        ]
    return window.listing(samples, lambda sample: sample.id)


def _few_labeled(
    db: Session, project: Project, conditions: list[ColumnElement[bool]]
) -> Select[int] | None:
    matches = select(Label.content_id).where(Label.project_id == project.id, *conditions)
    is_few = conditions and db.scalar(matches.offset(FEW).limit(1)) is None
    return matches.correlate(None) if is_few else None
