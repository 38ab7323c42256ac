"""What only an import changes about each sample, as columns in name order."""

import hashlib
from bisect import bisect_right
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

from terralabel.app.annotate.filters.coded_columns import CodedColumn
from terralabel.app.annotate.filters.texts import Texts
from terralabel.models.arrays import Integers, Storable

Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Catalog(Storable):
    """A row for each sample. `by_id` lists the rows in the order of `rising_ids`."""

    ids: Integers
    ordinals: Integers
    by_id: Integers
    rising_ids: Integers
    # One number, which is equal for catalogs with the same samples and contents.
    digest: Integers
    # While all of these hold of the project, its rows are as the database has them.
    premises: Texts
    names: Texts
    # Without their letter case.
    folded_names: Texts
    sources: CodedColumn
    groups: CodedColumn
    # In the order of `field_names`.
    fields: tuple[CodedColumn, ...] = ()

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def last_id(self) -> int:
        return int(self.rising_ids[-1]) if len(self) else 0

    def rows_of(self, sample_ids: Any) -> Integers:
        """Ids that it lacks are left out."""
        return self.by_id[places_in(self.rising_ids, sample_ids)]

    def with_added(self, added: "Catalog") -> "Catalog | None":
        """With samples of higher ids. None if they turn a column into another kind."""
        places = np.fromiter((bisect_right(self.names, name) for name in added.names), np.int64)
        pairs = zip_longest(
            (self.sources, self.groups, *self.fields),
            (added.sources, added.groups, *added.fields),
            fillvalue=CodedColumn.without_values(len(self)),
        )
        columns = [column.inserted(places, more) for column, more in pairs]
        if None in columns:
            return None
        sources, groups, *fields = filter(None, columns)
        ids = np.insert(self.ids, places, added.ids)
        ordinals = np.insert(self.ordinals, places, added.ordinals)
        is_added = ids > self.last_id
        by_id = [np.flatnonzero(~is_added)[self.by_id], np.flatnonzero(is_added)[added.by_id]]
        return Catalog(
            ids,
            ordinals,
            np.hstack(by_id).astype(np.int32),
            np.append(self.rising_ids, added.rising_ids),
            digest_of(ids, ordinals),
            added.premises,
            self.names.inserted(places, added.names),
            self.folded_names.inserted(places, added.folded_names),
            sources,
            groups,
            tuple(fields),
        )


def digest_of(ids: Integers, ordinals: Integers) -> Integers:
    return np.frombuffer(hashlib.sha256(ids.tobytes() + ordinals.tobytes()).digest()[:8], np.uint64)


def places_in(rising: Integers, wanted: Any) -> Integers:
    """Of those that it has."""
    wanted = np.asarray(wanted, rising.dtype)
    places = np.searchsorted(rising, wanted)
    inside = places < len(rising)
    return np.asarray(places[inside][rising[places[inside]] == wanted[inside]])
