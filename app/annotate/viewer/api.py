import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import Field
from sqlalchemy import select

from terralabel.app.annotate.viewer.cells import RowOut, rows_as_text
from terralabel.app.annotate.viewer.profiles import class_profiles, pool_scale, row_of
from terralabel.app.core.projects.access import Access, Annotator
from terralabel.app.core.web.shapes import Id, Shape
from terralabel.app.errors import Conflict
from terralabel.app.pool.display import (
    browser_image,
    encoded,
    file_image,
)
from terralabel.app.pool.forms import reading_of
from terralabel.app.pool.miniatures import miniatures_of
from terralabel.app.pool.samples import file_of, find_sample
from terralabel.app.pool.tables import Sample, Scene, Source
from terralabel.app.readers.images.bands import colours_first
from terralabel.app.readers.images.pictures import Radiometry
from terralabel.app.readers.images.views import Stretch, View
from terralabel.app.readers.kinds.contract import SampleFile
from terralabel.app.readers.kinds.tile import REACH
from terralabel.app.readers.rows.table import feature_names
from terralabel.app.readers.storage.places import Unreadable, digest_of
from terralabel.app.readers.turns import in_turn

router = APIRouter(prefix="/projects/{slug}", tags=["pool"])

IMAGE: dict[str, Any] = {
    "response_class": Response,
    "responses": {200: {"content": {"image/png": {}, "image/jpeg": {}}}},
}
Side = Annotated[int, Query(ge=16, le=8192, description="Longest side, at most")]


def _view(
    bands: Annotated[
        str,
        Query(pattern=r"^([1-9]\d{0,2}(,[1-9]\d{0,2},[1-9]\d{0,2})?)?$", examples=["4,1,2"]),
    ] = "",
    stretch: Stretch = "natural",
) -> View:
    return View(tuple(int(band) - 1 for band in bands.split(",") if band), stretch)


Viewed = Annotated[View, Depends(_view)]


class DisplayOut(Shape):
    """`bands` are numbered from 1 in this order. `context` is what a sample's context shows."""

    bands: list[str]
    deep: bool
    context: str | None
    tile_size: int | None
    reach: int
    rows: Annotated[bool, Field(description="The samples are a table's rows, with `cells`")]


@router.get("/display")
def display(access: Annotator) -> DisplayOut:
    """The ways in which this project's samples can be looked at."""
    with access.read() as db:
        reading, mine = reading_of(db, access.project), {"project_id": access.project.id}
        scene = db.scalar(select(Scene).filter_by(**mine).limit(1))
        pictured = select(Sample.id).filter_by(**mine).where(Sample.image.is_not(None))
        has_plots = reading.columns and db.scalar(pictured.limit(1))
    radiometry, size = reading.radiometry, reading.tile_size
    names = radiometry.band_names or [""] * (scene.layout.bands if scene else radiometry.bands or 0)
    return DisplayOut(
        bands=[names[band] or f"band {band + 1}" for band in colours_first(names)],
        deep=radiometry.low is not None,
        context="surroundings" if size or reading.region_size else "plot" if has_plots else None,
        tile_size=size,
        reach=REACH,
        rows=bool(reading.columns),
    )


@router.get("/cells")
def cells_of_rows(
    access: Annotator, sample: Annotated[list[Id], Query(max_length=100)]
) -> dict[int, RowOut]:
    """Rows as their table had them, by sample id, less the columns that may hold the class."""
    with access.read() as db:
        return rows_as_text(db, access.project, sample)


@router.get("/samples/{sample_id}/image", **IMAGE)
async def sample_image(
    access: Annotator, sample_id: Id, view: Viewed, size: Side = 1280
) -> Response:
    """The sample upright, in 8 bits and three bands. A region is outlined in its ground.

    A row without an image comes as a plot."""
    return await _in_turn(lambda: _image(access, sample_id, view, size))


@router.get("/samples/{sample_id}/context", **IMAGE)
async def sample_context(
    access: Annotator, sample_id: Id, view: Viewed, size: Side = 640
) -> Response:
    """The scene around a tile, in the middle, or an outlined region; a row's plot. Else 204."""
    return await _in_turn(lambda: _context(access, sample_id, view, size))


async def _in_turn(show: Callable[[], Response]) -> Response:
    """A request that waits for its turn holds none of the threads that other requests need."""
    return await asyncio.wrap_future(await run_in_threadpool(in_turn, show))


def _image(access: Access, sample_id: int, view: View, size: int) -> Response:
    sample, file = _find(access, sample_id)
    if file.is_row and not sample.image:
        return _plot(access, sample, size)
    radiometry = Radiometry(**access.project.radiometry)
    with _showing(sample):
        if sample.image:
            data = file.read()
            return _answer(*file_image(data, radiometry, size, view), digest_of(data))
        if access.request.headers.get("if-none-match") == f'"{sample.file_digest}"':
            return _answer(None, None, sample.file_digest)
        miniatures = miniatures_of(access.workspace, access.project.id)
        return _answer(*browser_image(file, radiometry, size, view, miniatures), sample.file_digest)


def _context(access: Access, sample_id: int, view: View, size: int) -> Response:
    sample, file = _find(access, sample_id)
    if file.is_row:
        return _plot(access, sample, size)
    with _showing(sample):
        around = file.kind.surroundings(file, size, view)
    return Response(status_code=204) if around is None else _answer(*encoded(around, size))


def _find(access: Access, sample_id: int) -> tuple[Sample, SampleFile]:
    with access.read() as db:
        sample = find_sample(db, access.project, sample_id)
        return sample, file_of(access.workspace, sample, db.get_one(Source, sample.source_id))


@contextmanager
def _showing(sample: Sample) -> Iterator[None]:
    try:
        yield
    except Unreadable as reason:
        raise Conflict(
            f"“{sample.name}” cannot be shown: {reason}. Import its source again to mend this."
        ) from None


def _plot(access: Access, sample: Sample, side: int) -> Response:
    from terralabel.app.annotate.viewer.plot import THUMBNAIL, plot_row

    project = access.project
    with access.read() as db:
        row, names = row_of(db, sample.content_id), feature_names(reading_of(db, project).columns)
        classes = class_profiles(db, project, sample.content_id) if side > THUMBNAIL else []
    scale = pool_scale(access.workspace, project.id, project.content_count, project.pool_mark)
    return _answer(*encoded(plot_row(row, names, scale, classes, side), side))


def _answer(data: bytes | None, media_type: str | None, version: str | None = None) -> Response:
    """Without `data`, the answer that the browser's copy is still good."""
    headers = {"Cache-Control": "private, no-cache"} | ({"ETag": f'"{version}"'} if version else {})
    return Response(data, 304 if data is None else 200, headers, media_type)
