"""Read a catalog from the database: all of it, or what has been added to an earlier one."""

import json
from collections.abc import Iterator
from itertools import starmap, zip_longest
from typing import Any

import numpy as np
from sqlalchemy import Select, String, select, type_coerce
from sqlalchemy.orm import Session

from terralabel.app.annotate.filters.catalog import Catalog, digest_of
from terralabel.app.annotate.filters.coded_columns import ColumnBuilder
from terralabel.app.annotate.filters.texts import Texts, packed
from terralabel.app.core.projects.tables import Project
from terralabel.app.pool.copies import edit_mark
from terralabel.app.pool.fields import field_names
from terralabel.app.pool.groups.membership import UNGROUPED, are_independent, load_groups
from terralabel.app.pool.samples import name_at_cursor
from terralabel.app.pool.source_names import TABLE, source_names, with_table
from terralabel.app.pool.tables import Content, Sample
from terralabel.models.arrays import Integers


def with_additions(db: Session, project: Project, earlier: Catalog) -> Catalog | None:
    """None unless the samples that it has are as they were."""
    if not set(earlier.premises) <= set(_premises(db, project, earlier.last_id)):
        return None
    added = read_catalog(db, project, earlier.last_id)
    if not are_independent(db, project, earlier.groups.texts, added.groups.texts):
        return None
    return earlier.with_added(added)


def read_catalog(db: Session, project: Project, after: int = 0) -> Catalog:
    """Of the samples whose id is above `after`."""
    sources, groups = ColumnBuilder(), ColumnBuilder()
    fields = [ColumnBuilder() for _ in field_names(db, project)]
    named, keys = source_names(db, project), [np.empty((2, 0), np.int32)]
    names, folded_names = [], []
    query = select(Sample.id, Sample.content_id, Sample.name, Sample.source_id, TABLE)
    # Decoding a batch's JSON at once takes a fifth of the time.
    query = query.add_columns(type_coerce(Sample.field_values, String))
    query = query.filter_by(project_id=project.id).order_by(Sample.name, Sample.id)
    for *both, texts, source_ids, tables, values in _in_parts(db, query.where(Sample.id > after)):
        keys.append(np.array(both, np.int32))
        names.append(packed(texts))
        folded_names.append(packed(map(str.casefold, texts)))
        sources.add(
            starmap(with_table, zip(map(named.__getitem__, source_ids), tables, strict=True))
        )
        if fields:
            rows = json.loads(f"[{','.join(each or 'null' for each in values)}]")
            columns = zip_longest(fields, *(row or () for row in rows))
            for builder, *column in columns:
                builder.add(column)
    ids, content_ids = np.hstack(keys)
    by_id, ordinals = np.argsort(ids).astype(np.int32), _ordinals_of(db, project, content_ids)
    in_groups = np.full(len(ids), UNGROUPED)
    if found := load_groups(db, project, after):
        in_groups[by_id] = found.ids
    groups.add(map([*(found.names if found else ()), None].__getitem__, in_groups.tolist()))
    return Catalog(
        ids,
        ordinals,
        by_id,
        ids[by_id],
        digest_of(ids, ordinals),
        Texts.joined([packed(_premises(db, project, int(ids.max(initial=after))))]),
        Texts.joined(names),
        Texts.joined(folded_names),
        sources.build(),
        groups.build(),
        tuple(builder.build() for builder in fields),
    )


def _premises(db: Session, project: Project, last_id: int) -> list[str]:
    """A new source may rename another, and a database that is set back gives out its ids again."""
    return [
        f"edit {edit_mark(project)}",
        f"sample {last_id} {name_at_cursor(db, project, last_id)}",
        *(f"source {id_} {name}" for id_, name in source_names(db, project).items()),
    ]


def _ordinals_of(db: Session, project: Project, content_ids: Integers) -> Integers:
    """This runs along an index, which is much quicker than a join in name order."""
    query = select(Content.id, Content.ordinal).filter_by(project_id=project.id)
    query = query.where(Content.id >= int(content_ids.min(initial=np.iinfo(np.int32).max)))
    parts = [np.array(columns, np.int64) for columns in _in_parts(db, query)]
    ids, ordinals = np.hstack([np.empty((2, 0), np.int64), *parts])
    order = np.argsort(ids)
    return np.asarray(ordinals[order[np.searchsorted(ids[order], content_ids)]])


def _in_parts(db: Session, query: Select[*tuple[Any, ...]]) -> Iterator[list[Any]]:
    for rows in db.connection().execute(query.execution_options(yield_per=2_000)).partitions():
        yield list(zip(*rows, strict=True))
