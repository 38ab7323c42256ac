"""One snapshot of a project as columns, with a row for each of the catalog's."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sqlalchemy.orm import Session

from terralabel.app.annotate.filters.catalog import Catalog, Mask
from terralabel.app.annotate.filters.catalog_cache import catalog_state, load_catalog
from terralabel.app.annotate.filters.coded_columns import CodedColumn
from terralabel.app.annotate.filters.column_cache import ColumnCache
from terralabel.app.core.projects.access import Access
from terralabel.app.core.projects.classes import Classes, load_classes
from terralabel.app.core.projects.tables import Project
from terralabel.app.core.recent import Recent
from terralabel.app.core.workspace import Workspace
from terralabel.app.features.index import load_index, required_index
from terralabel.app.labels.columns import LabelColumns, label_columns, log_stamp, near_copy_columns
from terralabel.app.learning.predictions import Predictions, load_predictions
from terralabel.app.learning.tables import ModelVersion
from terralabel.app.learning.versions import served_version
from terralabel.app.pool.fields import field_names
from terralabel.models.arrays import Arrays, Integers
from terralabel.models.neighbors.near_copies import close_copies

# The stored labels may be this many events behind the log.
MOST_BEHIND = 1_000
# Confidence is shown with four decimals, and is filtered and sorted as it is shown.
STEPS = 10_000
# The bits of `copy_kinds`.
IDENTICAL, NEAR = 1, 2

_remaining_copies = Recent[Arrays](2)
_predicted = Recent[tuple[Predictions, Integers]](6)


@dataclass(frozen=True, eq=False)
class PoolColumns:
    """Each column is read when it is first used, so use it while `db` is open.

    Without a `viewer`, as on the command line, nothing is hidden.
    """

    workspace: Workspace
    db: Session
    project: Project
    version: ModelVersion | None
    catalog: Catalog
    present: Mask
    viewer: Access | None = None

    @cached_property
    def classes(self) -> Classes:
        return load_classes(self.db, self.project)

    @cached_property
    def fields(self) -> dict[str, CodedColumn]:
        return dict(zip(field_names(self.db, self.project), self.catalog.fields, strict=False))

    @cached_property
    def labels(self) -> LabelColumns:
        return current_labels(self.workspace, self.db, self.project)

    @cached_property
    def labeled(self) -> tuple[Integers, Integers]:
        """The rows that have a label or are unusable, and the place of each in `labels`."""
        places = np.full(self.project.content_count, -1, np.int32)
        places[self.labels.ordinals] = np.arange(len(self.labels.ordinals))
        places = places.take(self.catalog.ordinals)
        rows = np.flatnonzero(places >= 0)
        return rows, places[rows]

    def of_labels(self, column: Integers) -> Integers:
        """One of `labels`, by row, with 0 where there is no label."""
        by_row = np.zeros(len(self.catalog), column.dtype)
        by_row[self.labeled[0]] = column[self.labeled[1]]
        return by_row

    @cached_property
    def predictions(self) -> Predictions:
        """By ordinal."""
        return load_predictions(self.db, self.version, self.classes)

    @cached_property
    def guesses(self) -> Integers:
        """Class ids, with 0 for none."""
        return self._kept("guesses", lambda: self.by_row(self.predictions["class_id"]))

    @cached_property
    def confidence(self) -> Integers:
        """0 without a prediction, and else one more than the confidence in `STEPS`."""

        def find() -> Integers:
            steps = np.rint(np.multiply(self.predictions["confidence"], STEPS, dtype=np.float64))
            return self.by_row((steps.astype(np.uint16) + 1) * (self.predictions["class_id"] > 0))

        return self._kept("confidence", find)

    @property
    def confidence_totals(self) -> Integers:
        return self._kept("totals", lambda: np.bincount(self.confidence, minlength=STEPS + 2))

    def _kept(self, name: str, find: Callable[[], Integers]) -> Integers:
        """For what depends on the catalog and the predictions alone. Do not change the result."""
        # The entry holds the predictions, so their id is not reused while it lasts.
        key = self.catalog, id(self.predictions), name
        return _predicted.get(key, lambda: (self.predictions, find()))[1]

    @property
    def copy_sets(self) -> Integers:
        """0, or a number that the row shares with its identical and near copies."""
        return self._copies["sets"]

    @property
    def copy_kinds(self) -> Integers:
        return self._copies["kinds"]

    def by_row(self, by_ordinal: Integers) -> Integers:
        """Contents past its end get 0."""
        whole = np.zeros(self.project.content_count, by_ordinal.dtype)
        whole[: len(by_ordinal)] = by_ordinal
        return whole.take(self.catalog.ordinals)

    def by_ordinal(self, mask: Mask) -> Mask:
        """The contents that have one of these rows."""
        found = np.zeros(self.project.content_count, bool)
        found[self.catalog.ordinals[mask]] = True
        return found

    @cached_property
    def _copies(self) -> Arrays:
        # Catalogs that were read at different times have different rows.
        state = f"{self.catalog.digest.item():x}-{copies_state(self.db, self.project)}"
        found = ColumnCache(self.workspace, self.project, "copies").get(state, self._find_copies)
        if not (thinned := found["sets"][~self.present]).any():
            return found
        key = self.project.uid, self.project.pool_mark, state
        return _remaining_copies.get(key, lambda: self._without_removed(found, thinned))

    def _without_removed(self, found: Arrays, thinned: Integers) -> Arrays:
        """Only the `thinned` sets, which have lost a sample, are looked at again."""
        kinds, sets = found["kinds"].copy(), found["sets"].copy()
        is_thinned = np.zeros(self.project.content_count + 1, bool)
        is_thinned[thinned[thinned > 0]] = True
        rows = np.flatnonzero(is_thinned.take(sets))
        left = rows[self.present[rows]]
        kinds[rows] = 0
        kinds[left] = _kinds_of(self.catalog.ordinals[left], sets[left])
        sets[rows] *= kinds[rows] > 0
        return {"kinds": kinds, "sets": sets}

    def _find_copies(self) -> Arrays:
        """Among all the catalog's rows, so that it outlasts removals."""
        sets = np.arange(self.project.content_count, dtype=np.int32)
        if self.project.near_copies_to:
            cache = ColumnCache(self.workspace, self.project, "near")
            near = cache.get(_near_state(self.project), self._find_near_copies)
            sets[near["ordinals"]] = near["firsts"]
        kinds = _kinds_of(self.catalog.ordinals, of_rows := self.by_row(sets + 1))
        return {"kinds": kinds, "sets": of_rows * (kinds > 0)}

    def _find_near_copies(self) -> Arrays:
        ordinals, firsts = near_copy_columns(self.db, self.project)
        if len(ordinals):
            index = load_index(self.workspace, required_index(self.db, self.project.id))
            firsts = close_copies(index, ordinals, firsts)
        return {"ordinals": ordinals, "firsts": firsts}


def columns_for(access: Access, db: Session, model: int | None = None) -> PoolColumns:
    """For a request. The predictions are those of version `model`, or of the served one."""
    workspace, project = access.workspace, access.project
    rows = load_catalog(workspace, db, project, may_lag=True)
    return PoolColumns(workspace, db, project, served_version(db, project, model), *rows, access)


def whole_columns(
    workspace: Workspace, db: Session, project: Project, version: ModelVersion | None
) -> PoolColumns:
    """With every sample, even of an import that is running."""
    return PoolColumns(workspace, db, project, version, *load_catalog(workspace, db, project))


def copies_state(db: Session, project: Project) -> str:
    return f"{catalog_state(db, project)}-{_near_state(project)}"


def _kinds_of(ordinals: Integers, sets: Integers) -> Integers:
    """For rows that make up whole sets."""
    identical, in_set = np.bincount(ordinals).take(ordinals), np.bincount(sets).take(sets)
    return np.asarray(IDENTICAL * (identical > 1) + NEAR * (in_set > identical), np.uint8)


def _near_state(project: Project) -> str:
    return f"{project.near_copies_of}-{project.near_copies_to}"


def current_labels(workspace: Workspace, db: Session, project: Project) -> LabelColumns:
    """The stored columns, with what the log says has changed since."""
    cache = ColumnCache(workspace, project, "labels")
    now = log_stamp(db, project, project.event_count)

    def load() -> Arrays:
        since, state = stored_labels(cache, db)
        stored = cache.read(state) if since else None
        earlier = LabelColumns.from_arrays(stored) if stored else None
        labels = label_columns(db, project, earlier, since)
        is_due = not stored or project.event_count - since > MOST_BEHIND
        return cache.store(now, labels.to_arrays()) if is_due else labels.to_arrays()

    return LabelColumns.from_arrays(cache.remembered(now, load))


def stored_labels(cache: ColumnCache, db: Session) -> tuple[int, str]:
    """The last event and the state of the newest file that this log leads on from, or 0."""
    stored = ((int(state.partition("-")[0]), state) for state in cache.states())
    valid = (each for each in stored if log_stamp(db, cache.project, each[0]) == each[1])
    return max(valid, default=(0, ""))
