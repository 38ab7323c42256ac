"""Sets of identical or nearly identical samples. If their labels disagree, one is likely wrong."""

from typing import Annotated

import numpy as np
from pydantic import Field

from terralabel.app.annotate.browse.samples import SampleOut, samples_out
from terralabel.app.annotate.filters.matches import Matches
from terralabel.app.annotate.filters.orders import LAST, ROW_BITS, first_ranks
from terralabel.app.annotate.filters.pool_columns import NEAR
from terralabel.app.core.projects.access import Access
from terralabel.app.core.web.shapes import Listing, PageRequest, Shape

MOST_SETS = 100
MOST_SHOWN = 24


class CopySet(Shape):
    id: Annotated[int, Field(description="A sample's. The filter `copies_of` lists the whole set")]
    size: int
    identical: bool
    disagree: bool
    samples: Annotated[list[SampleOut], Field(description="Up to 24, with one of each label")]


class CopySets(Listing[CopySet]):
    count: int
    disagreeing: int


def copy_sets(access: Access, matches: Matches, window: PageRequest) -> CopySets:
    pool = matches.pool
    rows = np.flatnonzero(pool.copy_sets > 0)
    sets, labels = pool.copy_sets[rows], pool.of_labels(pool.labels.class_ids)[rows]
    sizes, decided = np.bincount(sets), labels != 0
    wanted, disagree = np.zeros((2, len(sizes)), bool)
    wanted[sets[matches.mask[rows]]] = True
    any_label = np.zeros(len(sizes), labels.dtype)
    any_label[sets[decided]] = labels[decided]
    disagree[sets[decided & (labels != any_label[sets])]] = True

    numbers = np.flatnonzero(wanted)
    keys = np.where(disagree[numbers], LAST // 2, LAST) - sizes[numbers]
    key, after = window.position(2)
    ranks = first_ranks((keys << ROW_BITS) + numbers, window.limit + 1, (key << ROW_BITS) + after)
    page = [divmod(rank, 1 << ROW_BITS) for rank in ranks[: window.limit].tolist()]
    listed = np.flatnonzero(np.isin(sets, [number for _, number in page]))
    shown = {}
    for _, number in page:
        members = listed[sets[listed] == number]
        # One of each label comes first, so that a large set shows its disagreement too.
        firsts = np.sort(np.unique(labels[members], return_index=True)[1])
        order = dict.fromkeys([*members[firsts], *members[:MOST_SHOWN]])
        shown[number] = rows[list(order)[:MOST_SHOWN]]
    ids = [id_ for some in shown.values() for id_ in pool.catalog.ids[some].tolist()]
    samples = {sample.id: sample for sample in samples_out(access, pool.db, pool.version, ids)}
    return CopySets(
        items=[
            CopySet(
                id=pool.catalog.ids[some[0]],
                size=sizes[number],
                identical=not pool.copy_kinds[some[0]] & NEAR,
                disagree=disagree[number],
                samples=list(filter(None, map(samples.get, pool.catalog.ids[some].tolist()))),
            )
            for number, some in shown.items()
        ],
        next="{}.{}".format(*page[-1]) if len(ranks) > window.limit else None,
        count=len(numbers),
        disagreeing=int(disagree[numbers].sum()),
    )
