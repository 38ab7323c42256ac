from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from itertools import islice
from typing import Annotated, Literal

from fastapi import APIRouter, FastAPI, Query
from pydantic import Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from terralabel.app.core.jobs.api import JobOut
from terralabel.app.core.projects.access import Admin, Reader
from terralabel.app.core.projects.classes import load_classes
from terralabel.app.core.projects.tables import Project
from terralabel.app.core.web.shapes import Body, Id, Listing, Paged, Shape, Text
from terralabel.app.core.web.uploads import Uploaded, upload_schema
from terralabel.app.errors import NotFound, Problem
from terralabel.app.labels.current import scan_samples
from terralabel.app.learning.inference_processes import InferenceProcesses
from terralabel.app.learning.outside_files import PredictOptions
from terralabel.app.learning.outside_recordings import time_ranges
from terralabel.app.learning.predictions import answers, load_predictions
from terralabel.app.learning.requests import request_training
from terralabel.app.learning.tables import ModelVersion
from terralabel.app.learning.versions import hold, numbered_version, publish, served_version
from terralabel.app.pool.source_names import source_names
from terralabel.app.readers.text import ENCODING_FIELD


@asynccontextmanager
async def _with_predictors(app: FastAPI) -> AsyncIterator[None]:
    with closing(InferenceProcesses(app.state.workspace)) as app.state.predictors:
        yield


router = APIRouter(prefix="/projects/{slug}", tags=["models"], lifespan=_with_predictors)

ModelChoice = Annotated[
    Id | None, Query(description="A version's number. Default: the one that is served")
]


class NewTraining(Body):
    classifier: Annotated[Text | None, Field(description="Default: the project's")] = None


class VersionOut(Shape):
    number: int
    classifier: str
    labels: Annotated[int, Field(validation_alias="label_count")]
    samples: Annotated[int, Field(validation_alias="predicted")]
    requested: bool
    published: bool = False
    served: bool = False
    created_at: float


class Publication(Body):
    model: Id | None


class PredictionOut(Shape):
    sample: int
    name: str
    source_name: str
    class_name: Annotated[str, Field(alias="class")]
    confidence: float
    source: Literal["human", "model"]
    model: int | None


class ClassifiedOut(Shape):
    name: str
    class_name: Annotated[str, Field(alias="class")]
    confidence: float
    probabilities: dict[str, float]
    unfamiliar: bool
    model: int


class RangeOut(Shape):
    recording: str
    start: float
    end: float
    class_name: Annotated[str, Field(alias="class")]
    confidence: float
    unfamiliar: bool
    frames: int
    model: int


class PredictOut(Listing[ClassifiedOut]):
    ranges: list[RangeOut] = Field(default=[], description="Of the recordings, if there are any")
    warnings: list[str] = Field(default=[], description="Where those are damaged or cut off")


@router.post("/trainings", status_code=202)
def start_training(access: Admin, body: NewTraining | None = None) -> JobOut:
    """When the job is done, predictions and queue reflect every label stored before this call.

    A version of another classifier answers to `model=`, and to every client once it is published.
    """
    with access.write() as db:
        job = request_training(db, access.project, (body or NewTraining()).classifier)
    return JobOut.model_validate(job)


@router.get("/models")
def list_versions(access: Reader, window: Paged) -> Listing[VersionOut]:
    """Newest first."""
    (before,) = window.position()
    query = select(ModelVersion).where(ModelVersion.project_id == access.project.id)
    query = query.where(ModelVersion.number < before) if before else query
    with access.read() as db:
        found = db.scalars(query.order_by(ModelVersion.number.desc()).limit(window.limit + 1))
        versions = [VersionOut.model_validate(version) for version in found]
        served = served_version(db, access.project)
        served_number = served and served.number
    for version in versions:
        version.served = version.number == served_number
        version.published = version.number == access.project.published_model
    return window.listing(versions, lambda version: version.number)


@router.put("/published")
def publish_version(access: Admin, body: Publication) -> Publication:
    """Serve this version to clients until another is published. Null serves the newest."""
    with access.write() as db:
        publish(db, access.project, body.model)
    return body


@router.get("/predictions")
def list_predictions(
    access: Reader, window: Paged, model: ModelChoice = None
) -> Listing[PredictionOut]:
    """Every sample that has a label or a prediction, in name order, from one model version."""
    pinned, after = window.position(2)
    with access.read() as db:
        version = (
            _pinned(db, access.project, pinned)
            if after
            else served_version(db, access.project, model)
        )
        classes = load_classes(db, access.project)
        predictions = load_predictions(db, version, classes)
        number = version.number if version else None
        found = (
            PredictionOut.model_validate({**answer._asdict(), "model": number})
            for batch in scan_samples(db, access.project, after=after, batch=window.limit + 100)
            for answer in answers(batch, predictions, classes, source_names(db, access.project))
            if answer.class_name is not None
        )
        listing = window.listing(
            list(islice(found, window.limit + 1)), lambda last: f"{number or 0}.{last.sample}"
        )
    if listing.next and version:
        hold(access.workspace, version, paging=bool(after))
    return listing


def _pinned(db: Session, project: Project, number: int) -> ModelVersion | None:
    """The version that a cursor began with, or 0 for none. No other may stand in for it."""
    try:
        return numbered_version(db, project, number) if number else None
    except NotFound:
        raise NotFound(
            f"Version {number}, which this cursor began with, has been pruned. "
            "Start again without a cursor."
        ) from None


_PREDICT_FORM = upload_schema(
    encoding=ENCODING_FIELD,
    every={"type": "number", "description": "The seconds between a recording's frames"},
    topic={"type": "string", "description": "A bag's image topic, if it has several"},
)


@router.post("/predict", openapi_extra=_PREDICT_FORM, response_model_exclude_unset=True)
def predict(access: Reader, upload: Uploaded, model: ModelChoice = None) -> PredictOut:
    """Classify files without adding them to the pool. `unfamiliar` marks one unlike the pool."""
    fields = upload.fields
    try:
        every = float(fields["every"]) if fields.get("every") else None
    except ValueError:
        raise Problem("every takes a number of seconds, such as 0.5.") from None
    options = PredictOptions(model, fields.get("encoding"), every, fields.get("topic") or None)
    predictors = access.request.app.state.predictors
    classified, notes = predictors.classify(access.project, upload.files, options)
    answer = PredictOut(items=list(map(ClassifiedOut.model_validate, classified)), next=None)
    if (ranges := list(time_ranges(classified))) or notes:
        answer.ranges, answer.warnings = list(map(RangeOut.model_validate, ranges)), notes
    return answer
