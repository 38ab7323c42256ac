from typing import Annotated

import numpy as np
from fastapi import APIRouter, Query, Response
from pydantic import Field
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from terralabel.app.annotate.browse.api import FILTERED, Filtered
from terralabel.app.annotate.explore.tasks import LAYOUT
from terralabel.app.annotate.filters.matches import matches_for
from terralabel.app.core.arrays import unpack_arrays
from terralabel.app.core.database import in_batches
from terralabel.app.core.jobs.api import JobOut
from terralabel.app.core.jobs.queue import enqueue, latest_job
from terralabel.app.core.projects.access import Annotator
from terralabel.app.core.projects.tables import Project
from terralabel.app.core.web.shapes import Shape
from terralabel.app.errors import Conflict
from terralabel.app.features.index import newest_index, required_index
from terralabel.app.features.tables import PoolLayout
from terralabel.app.learning.pool_state import load_pool_state
from terralabel.app.learning.versions import served_version
from terralabel.app.pool.copies import copies_by_ordinal
from terralabel.app.pool.tables import Content, RemovedSample, Sample
from terralabel.models.arrays import Integers

router = APIRouter(prefix="/projects/{slug}", tags=["explore"])


class LayoutOut(Shape):
    id: Annotated[str | None, Field(description="Null until a layout has been made")]
    outdated: Annotated[bool, Field(description="The pool has samples or features that it lacks")]
    job: JobOut | None


@router.post("/layouts", status_code=202)
def start_layout(access: Annotator) -> JobOut:
    """Lay the pool out on a plane. It does nothing if the layout is up to date."""
    with access.write() as db:
        required_index(db, access.project.id)
        return JobOut.model_validate(enqueue(db, access.project.id, LAYOUT))


@router.get("/layout")
def get_layout(access: Annotator) -> LayoutOut:
    with access.read() as db:
        layout, index = db.get(PoolLayout, access.project.id), newest_index(db, access.project.id)
        job = latest_job(db, access.project.id, LAYOUT)
    uid = layout.uid if layout else None
    return LayoutOut(
        id=uid,
        outdated=index is not None and index.uid != uid,
        job=JobOut.model_validate(job) if job else None,
    )


@router.get(
    "/layout/points",
    response_class=Response,
    responses={200: {"content": {"application/octet-stream": {}}}},
    openapi_extra=FILTERED,
)
def layout_points(
    access: Annotator,
    only: Filtered,
    limit: Annotated[int | None, Query(ge=1, description="Default: all")] = None,
) -> Response:
    """Six little-endian columns, one after another, at 17 bytes a point in all.

    They are `sample`, `label` and `prediction` (int32; a class id, 0 for none, -1 for unusable),
    `x` and `y` (uint16), and `confidence` (uint8, out of 255). The points are shuffled, so any
    first part is a fair sample. The header `Layout` gives the layout's id, and `Total` how many
    of its points pass the filter.
    """
    with access.read() as db:
        if (layout := db.get(PoolLayout, access.project.id)) is None:
            raise Conflict("The pool has no layout yet. Open Explore, or POST layouts.")
        arrays = unpack_arrays(layout.arrays)
        samples = _in_pool(db, access.project, arrays["samples"])
        if only.terms:
            samples *= matches_for(access, db, only).by_ordinal()[: len(samples)]
        version = served_version(db, access.project)
        state = load_pool_state(db, access.project, version, len(samples))
    rows = np.flatnonzero(samples)
    order = np.random.default_rng(0).choice(rows, min(limit or len(rows), len(rows)), replace=False)
    columns = (
        *(column[order].astype("<i4") for column in (samples, state.labels, state.guesses)),
        *arrays["positions"][order].astype("<u2").T,
        (state.confidence[order] * 255).round().astype(np.uint8),
    )
    return Response(
        b"".join(column.tobytes() for column in columns),
        media_type="application/octet-stream",
        headers={"Layout": layout.uid, "Total": str(len(rows))},
    )


def _in_pool(db: Session, project: Project, plotted: Integers) -> Integers:
    """The sample at each point, or 0. Some may have been removed or put back since the layout."""
    copies, samples = copies_by_ordinal(db, project)[: len(plotted)], plotted.copy()
    removed = db.scalars(select(RemovedSample.id).filter_by(project_id=project.id)).all()
    samples[(copies == 0) | np.isin(plotted, removed)] = 0
    firsts = select(Content.ordinal, func.min(Sample.id)).join(Sample).group_by(Content.ordinal)
    for ordinals in in_batches(np.flatnonzero((samples == 0) & (copies > 0)).tolist()):
        lacking = firsts.where(Content.project_id == project.id, Content.ordinal.in_(ordinals))
        for ordinal, sample_id in db.execute(lacking):
            samples[ordinal] = sample_id
    return samples
