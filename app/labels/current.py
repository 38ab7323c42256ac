"""Read the current labels. Other folders use these queries with `conditions`, not the tables."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import (
    ColumnElement,
    Select,
    Subquery,
    bindparam,
    exists,
    func,
    null,
    select,
    tuple_,
)
from sqlalchemy.orm import Session

from terralabel.app.core.database import in_batches
from terralabel.app.core.projects.tables import Project
from terralabel.app.labels.conditions import HAS_CLASS, IS_DISPUTED, Condition, Number
from terralabel.app.labels.origin import BULK_ORIGINS
from terralabel.app.labels.tables import Label
from terralabel.app.pool.fields import field_names
from terralabel.app.pool.samples import name_at_cursor
from terralabel.app.pool.source_names import TABLE
from terralabel.app.pool.tables import Content, Copies, Sample
from terralabel.app.readers.storage.places import digest_of
from terralabel.models.arrays import Integers
from terralabel.models.learning.labels import Labels

UNUSABLE = -1
_IS_BULK = Label.how.in_(BULK_ORIGINS)
# A label is set aside while its content has no sample: all were removed, or their files replaced.
_IN_POOL = ~exists().where(Copies.content_id == Label.content_id, Copies.samples == 0)


class CurrentLabel(NamedTuple):
    """No class means unusable. `how` is its `Origin`, unless it is disputed."""

    class_id: int | None
    user_id: int
    event_number: int
    how: str


_LABELS_OF = select(Label.content_id, *Label.__table__.c[CurrentLabel._fields]).where(
    Label.content_id.in_(bindparam("ids"))
)


def labels_of(db: Session, content_ids: Collection[int]) -> dict[int, CurrentLabel]:
    """By content id, for those of the contents that have one."""
    return {
        id_: CurrentLabel(*label)
        for ids in in_batches(list(content_ids))
        for id_, *label in db.connection().execute(_LABELS_OF, {"ids": ids})
    }


def labels_where(project: Project, *conditions: Condition) -> Subquery:
    """The project's labels, to select from or join. Both databases plan it as the table itself."""
    columns = select(Label.content_id, Label.class_id, Label.user_id, Label.event_number)
    return columns.where(Label.project_id == project.id, _IN_POOL, *conditions).subquery()


def count_labels(db: Session, project: Project, *conditions: Condition) -> int:
    return db.scalar(select(func.count()).select_from(labels_where(project, *conditions))) or 0


def with_label(query: Select[*tuple[Any, ...]], content_id: Number) -> Select[*tuple[Any, ...]]:
    """Adds the columns `class_id` and `how`. `how` is None where there is no label."""
    labeled = query.outerjoin(Label, Label.content_id == content_id)
    return labeled.add_columns(Label.class_id, Label.how)


def label_arrays(db: Session, project: Project, size: int, *conditions: Condition) -> Integers:
    """For the first `size` contents: ordinals, class ids or `UNUSABLE`, and 1 where held out."""
    query = select(Content.ordinal, func.coalesce(Label.class_id, UNUSABLE), Label.held_out)
    return _arrays(db, project, size, query.where(*conditions))


def training_labels(db: Session, project: Project, size: int) -> Labels:
    """What a learner sees of the first `size` contents: nothing audited, disputed or unusable."""
    query = select(Content.ordinal, Label.class_id, _IS_BULK).order_by(Label.event_number)
    query = query.where(HAS_CLASS, ~Label.held_out, ~IS_DISPUTED)
    rows, classes, bulk = _arrays(db, project, size, query)
    return Labels(rows, classes, bulk.astype(bool))


def _arrays(db: Session, project: Project, size: int, query: Select[int, Any, bool]) -> Integers:
    labeled = query.join(Label).where(Label.project_id == project.id, _IN_POOL)
    found = db.connection().execute(labeled)
    table = np.fromiter(chain.from_iterable(found.all()), np.int64).reshape(-1, 3)
    return table[table[:, 0] < size].T


def label_digest(labels: Labels) -> str:
    """Equal for whatever learnt from the same labels."""
    return digest_of(labels.rows.tobytes(), labels.classes.tobytes(), labels.bulk.tobytes())


def decided_ordinals(db: Session, project: Project) -> Integers:
    """Contents that are labeled or unusable."""
    return ordinals(db, select(Content.ordinal).join(Label).where(Label.project_id == project.id))


def ordinals(db: Session, query: Select[int]) -> Integers:
    return np.array(db.connection().scalars(query).all(), np.int64)


def class_counts(db: Session, project: Project) -> dict[int | None, int]:
    """Samples by class id; None counts the unusable ones."""
    labels = select(Label.class_id, func.count()).where(Label.project_id == project.id)
    copies = (
        select(Label.class_id, func.sum(Copies.samples - 1))
        .join(Copies, Copies.content_id == Label.content_id)
        .where(Copies.project_id == project.id)
    )
    counts: Counter[int | None] = Counter()
    for query in labels, copies:
        counts.update(dict(db.execute(query.group_by(Label.class_id)).all()))
    return dict(+counts)


def scan_samples(
    db: Session,
    project: Project,
    *conditions: Condition,
    after: int = 0,
    batch: int = 5_000,
    among: ColumnElement[bool] | None = None,
) -> Iterator[Sequence[Any]]:
    """Batches of rows in name order, past sample `after`, which may have been removed since.

    A row has `id`, `name`, `ordinal`, `source_id`, `table_name`, `field_values`, `class_id`, `how`.
    A late batch costs no more than the first. `among` picks a few of the project's samples, since
    sorting those is quicker than walking past all the others.
    """
    whose = Sample.project_id == project.id if among is None else among
    samples = select(Sample.id, Sample.name, Content.ordinal).join_from(Sample, Content)
    # Decoding a null for every sample would slow the many pools that have no fields.
    fields = Sample.field_values if field_names(db, project) else null().label("field_values")
    samples = samples.add_columns(Sample.source_id, TABLE, fields)
    query = with_label(samples, Sample.content_id).where(whose, *conditions)
    query = query.order_by(Sample.name, Sample.id).limit(batch)
    name = name_at_cursor(db, project, after)
    while (
        rows := db.connection()
        .execute(query.where(tuple_(Sample.name, Sample.id) > (name, after)))
        .all()
    ):
        yield rows
        after, name = rows[-1][:2]
