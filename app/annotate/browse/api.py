import time
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import BeforeValidator, Field

from terralabel.app.annotate.browse.bulk_labels import BulkLabelsIn, BulkLabelsOut, label_many
from terralabel.app.annotate.browse.copy_sets import MOST_SETS, CopySets, copy_sets
from terralabel.app.annotate.browse.details import SampleDetails, details_of
from terralabel.app.annotate.browse.samples import SampleOut, samples_out
from terralabel.app.annotate.filters.counts import FacetOut
from terralabel.app.annotate.filters.facets import facet_keys
from terralabel.app.annotate.filters.matches import Matches, matches_for
from terralabel.app.annotate.filters.orders import ROW_BITS, SampleOrder, first_ranks, sorts_of
from terralabel.app.annotate.filters.pool_columns import columns_for
from terralabel.app.annotate.filters.query import KEYS, Filter, facet_of
from terralabel.app.core.projects.access import Annotator
from terralabel.app.core.web.shapes import Id, Listing, Paged, PageRequest, Shape
from terralabel.app.errors import Problem
from terralabel.app.learning.versions import HOLD_SECONDS, hold
from terralabel.app.pool.copies import sample_count

router = APIRouter(prefix="/projects/{slug}", tags=["pool"])

# A field's name is part of its key, so the filter is read from the address as a whole.
FILTERED: dict[str, Any] = {
    "parameters": [
        {"name": key, "in": "query", "description": about, "schema": {"type": "string"}}
        for key, about in KEYS.items()
    ]
}


def _filter(request: Request) -> Filter:
    return Filter.in_query(request.query_params.multi_items())


def _order(
    sort: Annotated[str, Query(description="name, confidence, added, labeled, field.NAME")] = "",
    order: Literal["", "asc", "desc"] = "",
    like: Annotated[
        Id | None, BeforeValidator(lambda text: text or None), Query(description="Nearest first")
    ] = None,
) -> SampleOrder:
    return SampleOrder(sort, order, like)


Filtered = Annotated[Filter, Depends(_filter)]
Ordered = Annotated[SampleOrder, Depends(_order)]


class SampleListing(Listing[SampleOut]):
    count: Annotated[int, Field(description="All samples that match. Identical ones each count")]


class SortOut(Shape):
    key: str
    title: str


class FacetsOut(Shape):
    count: int
    total: Annotated[int, Field(description="The samples in the pool")]
    unlabeled: Annotated[int, Field(description="Of those that match")]
    filter: Annotated[str, Field(description="The filter alone, with today's names")]
    description: str
    notices: Annotated[list[str], Field(description="Such as why a value matches nothing")]
    sorts: list[SortOut]
    facets: list[FacetOut]


@router.get("/samples", openapi_extra=FILTERED)
def list_samples(access: Annotator, window: Paged, only: Filtered, order: Ordered) -> SampleListing:
    """By name, unless sorted otherwise. `label` is a human's; `prediction` is the served model's.

    If the filter or the order depends on predictions, a cursor keeps to the version it began with.
    """
    pinned, key, after = window.position(3)
    with access.read() as db:
        pool = columns_for(access, db, pinned)
        rows = np.flatnonzero(Matches(pool, only).checked().mask)
        start = order.rank_at(pool, key, after) if after else None
        ranks = first_ranks(order.ranks(pool, rows), window.limit + 1, start)
        ids = pool.catalog.ids[order.rows(pool, ranks[: window.limit])].tolist()
        items = samples_out(access, db, pool.version, ids)
    if len(ranks) <= window.limit:
        return SampleListing(items=items, count=len(rows))
    version = pool.version if only.reads_predictions or order.sort == "confidence" else None
    if version and version.held_until < time.time() + HOLD_SECONDS / 2:
        hold(access.workspace, version, paging=bool(after))
    cursor = f"{version.number if version else 0}.{ranks[-2] >> ROW_BITS}.{ids[-1]}"
    return SampleListing(items=items, count=len(rows), next=cursor)


@router.get(
    "/samples/matches",
    response_class=Response,
    responses={200: {"content": {"application/octet-stream": {}}}},
    openapi_extra=FILTERED,
)
def matching_ids(access: Annotator, only: Filtered, order: Ordered) -> Response:
    """The ids of all that `samples` would list, in its order, as little-endian int32."""
    with access.read() as db:
        matches = matches_for(access, db, only)
        ranks = order.ranks(matches.pool, np.flatnonzero(matches.mask))
    ranks.sort()
    ids = matches.pool.catalog.ids.take(order.rows(matches.pool, ranks))
    return Response(ids.astype("<i4").tobytes(), media_type="application/octet-stream")


@router.get("/samples/{sample_id}")
def get_sample(access: Annotator, sample_id: Id) -> SampleDetails:
    """With its look-alikes and copies; for a reviewer, also with its history."""
    with access.read() as db:
        return details_of(access, db, sample_id)


@router.get("/facets", openapi_extra=FILTERED)
def count_facets(
    access: Annotator,
    only: Filtered,
    order: Ordered,
    facet: Annotated[
        list[str] | None, Query(description="Only these, with up to 1,000 values; or `none`")
    ] = None,
) -> FacetsOut:
    """How many samples match, and each facet's counts among those that pass the other facets.

    A value that means nothing in this project matches nothing here, and gets a notice.
    """
    with access.read() as db:
        matches = Matches(pool := columns_for(access, db), only)
        notices = list(map(str, matches.problems))
        try:
            order.ranks(pool, np.empty(0, np.int64))
        except Problem as problem:
            notices.append(str(problem))
        total = int(np.count_nonzero(pool.present))
        if (waiting := sample_count(db, access.project) - total) > 0:
            notices.append(f"An import is running. {waiting:,} of its samples are not listed yet.")
        keys = [facet_of(key) for key in facet if key != "none"] if facet else facet_keys(pool)
        return FacetsOut(
            count=matches.count,
            total=total,
            unlabeled=matches.count - int(matches.mask[pool.labeled[0]].sum()),
            filter=str(matches.filter),
            description=matches.description,
            notices=notices,
            sorts=[SortOut(key=key, title=title) for key, title in sorts_of(pool).items()],
            facets=matches.summaries(list(dict.fromkeys(keys)), 1_000 if facet else 50),
        )


@router.get("/copies", openapi_extra=FILTERED)
def list_copies(
    access: Annotator,
    only: Filtered,
    cursor: str | None = None,
    limit: Annotated[int, Query(ge=1, le=MOST_SETS)] = 20,
) -> CopySets:
    """The sets of identical or nearly identical samples that hold a match.

    Those whose labels disagree come first, and then the largest.
    """
    with access.read() as db:
        return copy_sets(access, matches_for(access, db, only), PageRequest(cursor, limit))


@router.post("/bulk-labels", tags=["labeling"])
def store_bulk_labels(access: Annotator, body: BulkLabelsIn) -> BulkLabelsOut:
    """Give many samples one label, with the weight of a grid's. An `undo` of `batch` takes it back.

    Blind answers, rulings and the labels that a colleague gave with a closer look are kept.
    """
    return label_many(access, body)
