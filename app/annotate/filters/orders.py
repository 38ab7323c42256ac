"""Sort matching rows. Each gets one number, its key and then its row, which a cursor can hold."""

from bisect import bisect_left
from dataclasses import dataclass
from typing import Literal

import numpy as np

from terralabel.app.annotate.filters.pool_columns import PoolColumns
from terralabel.app.annotate.filters.query import FIELD
from terralabel.app.errors import Conflict, Problem
from terralabel.app.features.index import newest_index
from terralabel.app.learning.spaces import leading_index
from terralabel.app.pool.samples import find_sample, name_at_cursor
from terralabel.app.pool.tables import Content
from terralabel.models.arrays import Integers
from terralabel.models.neighbors.likeness import distance_ranks

# Keys are from 1 to below this. A row without one has 0, and comes last either way.
LAST = 999_999_999
ROW_BITS = 32
SORTS = {
    "name": "Name",
    "confidence": "Confidence",
    "added": "Time added",
    "labeled": "Time labeled",
}


def sorts_of(pool: PoolColumns) -> dict[str, str]:
    """Titles by key. Sorting by likeness needs a sample, so it is not among them."""
    usual = {key: title for key, title in SORTS.items() if pool.version or key != "confidence"}
    return usual | {FIELD + name: name for name in pool.fields}


@dataclass(frozen=True)
class SampleOrder:
    """Samples with equal keys go by name."""

    sort: str = ""
    order: Literal["", "asc", "desc"] = ""
    like: int | None = None

    def ranks(self, pool: PoolColumns, rows: Integers) -> Integers:
        """For each row a number, by which they are in this order."""
        keys = self._keys(pool, rows).astype(np.int64)
        if self.order == "desc":
            return (LAST - keys << ROW_BITS) + (len(pool.catalog) - 1 - rows)
        keys[keys == 0] = LAST
        return (keys << ROW_BITS) + rows

    def rows(self, pool: PoolColumns, ranks: Integers) -> Integers:
        rows = ranks & (1 << ROW_BITS) - 1
        return len(pool.catalog) - 1 - rows if self.order == "desc" else rows

    def rank_at(self, pool: PoolColumns, key: int, sample_id: int) -> int:
        """Where a cursor stands. `key` is the upper part of the rank that its sample had."""
        catalog, is_desc = pool.catalog, self.order == "desc"
        if len(found := catalog.rows_of([sample_id])):
            row = int(found[0])
            # An import renumbers a field's values. The other keys may have changed with a label.
            if self.sort.startswith(FIELD):
                key = int(self.ranks(pool, found)[0]) >> ROW_BITS
        else:

            def name(id_: int) -> tuple[str, int]:
                return name_at_cursor(pool.db, pool.project, int(id_)), int(id_)

            row = bisect_left(catalog.ids, name(sample_id), key=name) - (not is_desc)
        return (key << ROW_BITS) + (len(catalog) - 1 - row if is_desc else row)

    def _keys(self, pool: PoolColumns, rows: Integers) -> Integers:
        sort = self.sort or ("like" if self.like else "name")
        if sort == "name":
            return np.ones(len(rows), np.int64)
        if sort == "like":
            return _likeness(pool, self.like, rows)
        if sort == "confidence":
            return pool.confidence.take(rows)
        if sort == "added":
            return pool.catalog.ids.take(rows)
        if sort == "labeled":
            return pool.of_labels(pool.labels.events).take(rows)
        if sort in sorts_of(pool):
            return pool.fields[sort.removeprefix(FIELD)].codes.take(rows)
        known = ", ".join(["like", *list(sorts_of(pool))[:20]])
        raise Problem(f"Samples cannot be sorted by “{sort[:80]}”. Choose from: {known}.")


def first_ranks(ranks: Integers, count: int, after: int | None) -> Integers:
    """The lowest that are above `after`, in order."""
    later = ranks if after is None else ranks[ranks > after]
    return np.sort(np.partition(later, count)[:count] if len(later) > count else later)


def _likeness(pool: PoolColumns, sample_id: int | None, rows: Integers) -> Integers:
    if sample_id is None:
        raise Problem("To sort by likeness, give a sample's id as `like`.")
    db, record = pool.db, newest_index(pool.db, pool.project.id)
    example = db.get_one(Content, find_sample(db, pool.project, sample_id).content_id).ordinal
    if record is None or example >= record.size:
        raise Conflict("This sample is not indexed yet. Let its import finish.")
    ordinals, index = pool.catalog.ordinals.take(rows), leading_index(pool.workspace, record)
    if record.size == pool.project.content_count:
        return distance_ranks(index, example, ordinals)
    keys, indexed = np.zeros(len(rows), np.int64), ordinals < record.size
    keys[indexed] = distance_ranks(index, example, ordinals[indexed])
    return keys
