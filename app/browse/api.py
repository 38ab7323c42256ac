from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query
from sqlalchemy import ColumnElement

from terralabel.app.labeling.current import scan_samples
from terralabel.app.labeling.tables import Label
from terralabel.app.pool.tables import Sample
from terralabel.app.projects.access import Annotator
from terralabel.app.projects.classes import Classes, load_classes
from terralabel.app.training.predictions import load_predictions
from terralabel.app.training.versions import served_version
from terralabel.app.web.shapes import Listing, Paged, Shape

router = APIRouter(prefix="/projects/{slug}", tags=["pool"])


@dataclass(frozen=True)
class Filter:
    """An empty value, as a form sends it, filters nothing."""

    status: Literal["", "labeled", "unlabeled", "unusable"] = ""
    label: Annotated[str, Query(description="A class's name")] = ""
    prediction: Annotated[str, Query(description="A class's name")] = ""
    name: Annotated[str, Query(description="Part of the sample's name", pattern=r"^[^\x00]*$")] = ""

    def conditions(self, classes: Classes) -> Iterator[ColumnElement[bool]]:
        if self.status:
            yield {
                "labeled": Label.class_id.is_not(None),
                "unlabeled": Label.how.is_(None),
                "unusable": Label.how.is_not(None) & Label.class_id.is_(None),
            }[self.status]
        if self.label:
            yield Label.class_id == classes.named(self.label).id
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
        batch = 5_000 if wanted else window.limit + 1
        found = (
            (row, row.ordinal < len(guesses))
            for rows in scan_samples(
                db, access.project, *only.conditions(classes), after=after, batch=batch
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
