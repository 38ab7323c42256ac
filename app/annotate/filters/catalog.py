"""What only an import changes about each sample, as columns in name order.

A removal does not make it out of date: the removed rows are masked, so an undo is as quick.
"""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import starmap, zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Select, String, select, type_coerce
from sqlalchemy.orm import Session

from terralabel.app.annotate.filters.coded_columns import CodedColumn, ColumnBuilder
from terralabel.app.annotate.filters.column_cache import ColumnCache
from terralabel.app.annotate.filters.texts import Texts, packed
from terralabel.app.core.jobs.tables import ACTIVE, Job
from terralabel.app.core.projects.actions import IMPORT
from terralabel.app.core.projects.tables import Project
from terralabel.app.core.recent import Recent
from terralabel.app.core.workspace import Workspace
from terralabel.app.pool.copies import import_mark, sample_count
from terralabel.app.pool.fields import field_names
from terralabel.app.pool.groups.membership import UNGROUPED, load_groups
from terralabel.app.pool.groups.tables import Grouping
from terralabel.app.pool.source_names import TABLE, source_names, with_table
from terralabel.app.pool.tables import Content, RemovedSample, Sample
from terralabel.models.arrays import Arrays, Integers, Storable
from terralabel.models.neighbors.index import is_large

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
    # Without their letter case.
    names: Texts
    sources: CodedColumn
    groups: CodedColumn
    # In the order of `field_names`.
    fields: tuple[CodedColumn, ...] = ()

    def __len__(self) -> int:
        return len(self.ids)

    def rows_of(self, sample_ids: Any) -> Integers:
        """Ids that it lacks are left out."""
        return self.by_id[_places(self.rising_ids, sample_ids)]


_opened = Recent[tuple[Arrays, Catalog]](3)


def load_catalog(
    workspace: Workspace, db: Session, project: Project, *, may_lag: bool = False
) -> tuple[Catalog, Mask]:
    """The catalog, and which of its rows are in the pool.

    While an import changes a large pool by the second, one that `may_lag` is read again only
    each time the pool doubles.
    """
    cache, size = ColumnCache(workspace, project, "catalog"), sample_count(db, project)
    removed = ColumnCache(workspace, project, "removed").get(
        project.pool_mark, lambda: {"ids": _removed_ids(db, project)}
    )["ids"]

    def is_whole(arrays: Arrays) -> bool:
        """It is not, once samples come back that were away when it was read."""
        return len(arrays["ids"]) - len(_places(arrays["rising_ids"], removed)) == size

    state, lags = catalog_state(db, project), False
    if may_lag and is_large(size) and is_importing(db, project):
        for older in cache.states():
            if (found := cache.read(older)) and 2 * len(found["ids"]) > size:
                state, lags = older, True
    fits = bool if lags else is_whole
    arrays = cache.get(state, lambda: _read_catalog(db, project).to_arrays(), fits)
    # The entry holds the arrays, so their id is not reused while it lasts.
    _, catalog = _opened.get(id(arrays), lambda: (arrays, Catalog.from_arrays(arrays)))
    present = np.ones(len(catalog), bool)
    present[catalog.rows_of(removed)] = False
    return catalog, present


def catalog_state(db: Session, project: Project) -> str:
    """A sheet's names may come to mean other samples when some are removed."""
    by_sheet = (rule := db.get(Grouping, project.id)) and rule.by == "sheet"
    return f"{project.pool_mark if by_sheet else import_mark(project)}-{project.content_count}"


def is_importing(db: Session, project: Project) -> bool:
    imports = select(Job.id).filter_by(project_id=project.id, kind=IMPORT)
    return db.scalar(imports.where(Job.state.in_(ACTIVE)).limit(1)) is not None


def _places(rising: Integers, wanted: Any) -> Integers:
    wanted = np.asarray(wanted, rising.dtype)
    places = np.searchsorted(rising, wanted)
    inside = places < len(rising)
    return np.asarray(places[inside][rising[places[inside]] == wanted[inside]])


def _removed_ids(db: Session, project: Project) -> Integers:
    query = select(RemovedSample.id).filter_by(project_id=project.id)
    return np.sort(np.array(db.connection().scalars(query).all(), np.int32))


def _read_catalog(db: Session, project: Project) -> Catalog:
    sources, groups = ColumnBuilder(), ColumnBuilder()
    fields = [ColumnBuilder() for _ in field_names(db, project)]
    named, names, keys = source_names(db, project), [], [np.empty((2, 0), np.int32)]
    query = select(Sample.id, Sample.content_id, Sample.name, Sample.source_id, TABLE)
    # Decoding a batch's JSON at once takes a fifth of the time.
    query = query.add_columns(type_coerce(Sample.field_values, String))
    query = query.filter_by(project_id=project.id).order_by(Sample.name, Sample.id)
    for *both, texts, source_ids, tables, values in _in_parts(db, query):
        keys.append(np.array(both, np.int32))
        names.append(packed(map(str.casefold, texts)))
        sources.add(
            starmap(with_table, zip(map(named.__getitem__, source_ids), tables, strict=True))
        )
        if fields:
            rows = json.loads(f"[{','.join(each or 'null' for each in values)}]")
            columns = zip_longest(fields, *(row or () for row in rows))
            for builder, *column in columns:
                builder.add(column)
    ids, content_ids = np.hstack(keys)
    by_id = np.argsort(ids).astype(np.int32)
    in_groups = np.full(len(ids), UNGROUPED)
    if found := load_groups(db, project):
        in_groups[by_id] = found.ids
    groups.add(map([*(found.names if found else ()), None].__getitem__, in_groups.tolist()))
    digest = hashlib.sha256(ids.tobytes() + content_ids.tobytes()).digest()[:8]
    return Catalog(
        ids,
        _ordinals_of(db, project, content_ids),
        by_id,
        ids[by_id],
        np.frombuffer(digest, np.uint64),
        Texts.joined(names),
        sources.build(),
        groups.build(),
        tuple(builder.build() for builder in fields),
    )


def _ordinals_of(db: Session, project: Project, content_ids: Integers) -> Integers:
    """This runs along an index, which is much quicker than a join in name order."""
    query = select(Content.id, Content.ordinal).filter_by(project_id=project.id)
    parts = [np.array(columns, np.int64) for columns in _in_parts(db, query)]
    ids, ordinals = np.hstack([np.empty((2, 0), np.int64), *parts])
    order = np.argsort(ids)
    return np.asarray(ordinals[order[np.searchsorted(ids[order], content_ids)]])


def _in_parts(db: Session, query: Select[*tuple[Any, ...]]) -> Iterator[list[Any]]:
    for rows in db.connection().execute(query.execution_options(yield_per=2_000)).partitions():
        yield list(zip(*rows, strict=True))
