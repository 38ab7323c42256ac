from typing import Annotated

import numpy as np
from fastapi import APIRouter, Query
from pydantic import Field
from sqlalchemy import select

from terralabel.app.annotate.filters.matches import matches_for
from terralabel.app.annotate.filters.query import Filter, FilterText
from terralabel.app.annotate.filters.selections import MOST_CHOSEN
from terralabel.app.annotate.grid.next_tiles import (
    MOST_TILES,
    PAGE_TILES,
    GridPageIn,
    GridPageOut,
    deal_page,
    ordinals_of,
)
from terralabel.app.annotate.grid.thumbnails import thumbnails
from terralabel.app.annotate.queue.api import LeasedSamples
from terralabel.app.annotate.viewer import labeled_thumbnails
from terralabel.app.annotate.viewer.api import Viewed
from terralabel.app.core import limits
from terralabel.app.core.projects.access import Access, Annotator
from terralabel.app.core.projects.classes import load_classes
from terralabel.app.core.web.shapes import Body, Id, Listing, Shape
from terralabel.app.errors import Conflict, Problem
from terralabel.app.features.index import required_index
from terralabel.app.labels import leases
from terralabel.app.labels.origin import Origin
from terralabel.app.learning.spaces import leading_index
from terralabel.app.pool.samples import find_sample
from terralabel.app.pool.tables import Content, Sample
from terralabel.models.arrays import Integers

router = APIRouter(prefix="/projects/{slug}", tags=["grid"])


class GridIn(GridPageIn):
    samples: Annotated[
        list[Id] | None, Field(max_length=MOST_CHOSEN, description="Deal only from these")
    ] = None
    filter: FilterText = ""
    like: Annotated[Id | None, Field(description="Deal the samples most like this one")] = None


class SimilarOut(Shape):
    id: int
    name: str
    image_url: str
    label: str | None
    distance: float


class HoldOut(Shape):
    lost: Annotated[list[int], Field(description="Labeled, or with someone else by now")]


class ThumbnailsIn(Body):
    samples: Annotated[list[Id], Field(max_length=MOST_TILES)]
    size: Annotated[int, Field(ge=16, le=512, description="Longest side, at most")] = 128


@router.post("/grid")
def deal_grid(access: Annotator, body: GridIn | None = None) -> GridPageOut:
    """A screen of unlabeled look-alikes under one proposed class, leased to the caller.

    Send the tiles that you confirm to `labels` with `how` "grid", those that you correct without
    `how`, and all with one `batch`, which an `undo` takes back whole.
    """
    body = body or GridIn()
    like = example_row(access, body.like) if body.like else None
    among = chosen_rows(access, body.samples)
    if (only := Filter.parse(body.filter)).terms:
        with access.read() as db:
            passing = matches_for(access, db, only).by_ordinal()
        among = np.flatnonzero(passing) if among is None else among[passing[among]]
    return deal_page(access, body, among=among, like=like)


@router.post("/grid/hold")
def hold_tiles(access: Annotator, body: LeasedSamples) -> HoldOut:
    """Renew the leases on tiles, or take them again after an undo."""
    project, user_id = access.project, access.user.id
    query = select(Sample.id, Content.id, Content.project_id).join(Content)
    query = query.where(Sample.id.in_(body.samples), leases.is_free(retaker=user_id))
    with access.write() as db:
        kept = {id_: content for id_, content, owner in db.execute(query) if owner == project.id}
        origins = dict.fromkeys(kept.values(), Origin.SINGLE)
        leases.grant(db, project, user_id, origins, access.workspace.settings.lease_seconds)
    return HoldOut(lost=[id_ for id_ in body.samples if id_ not in kept])


@router.get("/samples/{sample_id}/similar", tags=["pool"])
def more_like_this(
    access: Annotator,
    sample_id: Id,
    limit: Annotated[int, Query(ge=1, le=limits.QUEUE_LENGTH)] = PAGE_TILES,
) -> Listing[SimilarOut]:
    """The samples most like this one, labeled or not, nearest first. Nothing is leased."""
    example = example_row(access, sample_id)
    with access.read() as db:
        record, classes = required_index(db, access.project.id), load_classes(db, access.project)
    index = leading_index(access.workspace, record)
    rows = index.nearest(example, limit)
    distances = np.linalg.norm(index.points[rows] - index.points[example], axis=1)
    with access.read() as db:
        shown = labeled_thumbnails.thumbnails(db, access, classes, rows.tolist())
    items = [
        SimilarOut(**shown[row].model_dump(exclude={"unusable"}), distance=round(distance, 4))
        for row, distance in zip(rows.tolist(), distances.tolist(), strict=True)
        if row in shown
    ]
    return Listing(items=items)


@router.post("/thumbnails", tags=["pool"])
def get_thumbnails(access: Annotator, body: ThumbnailsIn, view: Viewed) -> dict[int, str]:
    """Data URLs by sample id. For one that is left out, such as a row, ask its `image_url`."""
    return thumbnails(access.workspace, access.project, body.samples, body.size, view)


def chosen_rows(access: Access, sample_ids: list[int] | None) -> Integers | None:
    if sample_ids is None:
        return None
    distinct = sorted(set(sample_ids))
    with access.read() as db:
        rows = ordinals_of(db, access.project, distinct)
    if len(rows) < len(distinct):
        raise Problem("Some of these samples are not in this project.")
    return rows


def example_row(access: Access, sample_id: int) -> int:
    with access.read() as db:
        row = db.get_one(Content, find_sample(db, access.project, sample_id).content_id).ordinal
        if row >= required_index(db, access.project.id).size:
            raise Conflict("This sample is not indexed yet. Let its import finish.")
    return row
