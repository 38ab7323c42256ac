from typing import Annotated

import numpy as np
from fastapi import APIRouter, Query, Response
from pydantic import Field

from terralabel.app.annotate.browse.api import FILTERED, Filtered
from terralabel.app.annotate.explore.tasks import LAYOUT
from terralabel.app.annotate.filters.matches import matches_for
from terralabel.app.annotate.filters.pool_columns import STEPS
from terralabel.app.core.arrays import unpack_arrays
from terralabel.app.core.jobs.api import JobOut
from terralabel.app.core.jobs.queue import enqueue, latest_job
from terralabel.app.core.projects.access import Annotator
from terralabel.app.core.web.shapes import Shape
from terralabel.app.errors import Conflict
from terralabel.app.features.index import newest_index, required_index
from terralabel.app.features.tables import PoolLayout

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
        positions = unpack_arrays(layout.arrays)["positions"]
        matches = matches_for(access, db, only)
        pool, passing = matches.pool, np.flatnonzero(matches.mask)[::-1]
        # Identical samples share a point. The first that passes stands for them.
        row_at = np.full(access.project.content_count, -1, np.int32)
        row_at[pool.catalog.ordinals[passing]] = passing
        plotted = np.flatnonzero(row_at[: len(positions)] >= 0)
        count = min(limit or len(plotted), len(plotted))
        points = np.random.default_rng(0).choice(plotted, count, replace=False)
        rows, labels = row_at[points], pool.of_labels(pool.labels.class_ids)
        confidence = (pool.confidence[rows].clip(1) - 1) / STEPS
        columns = (
            *(column[rows].astype("<i4") for column in (pool.catalog.ids, labels, pool.guesses)),
            *positions[points].astype("<u2").T,
            (confidence * 255).round().astype(np.uint8),
        )
    return Response(
        b"".join(column.tobytes() for column in columns),
        media_type="application/octet-stream",
        headers={"Layout": layout.uid, "Total": str(len(plotted))},
    )
