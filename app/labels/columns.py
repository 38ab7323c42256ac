"""Every current label as columns, brought up to date from the log."""

from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from terralabel.app.core.database import in_batches
from terralabel.app.core.projects.tables import Project
from terralabel.app.labels.conditions import IS_DISPUTED, Condition
from terralabel.app.labels.current import UNUSABLE
from terralabel.app.labels.tables import Label, LabelEvent, NearCopy
from terralabel.app.pool.tables import Content
from terralabel.models.arrays import Integers, Storable

# After more events than this, reading all labels is the quicker way.
MOST_FOLLOWED = 20_000


@dataclass(frozen=True, eq=False)
class LabelColumns(Storable):
    """In no order. It includes the labels that are set aside while their content has no sample."""

    ordinals: Integers
    class_ids: Integers
    user_ids: Integers
    events: Integers
    disputed: Integers
    held_out: Integers

    def among(self, is_in_pool: NDArray[np.bool_]) -> Integers:
        """As `label_arrays` gives them, for the contents that are marked by ordinal."""
        table = np.array([self.ordinals, self.class_ids, self.held_out])
        table = table.compress(self.ordinals < len(is_in_pool), axis=1)
        return table.compress(is_in_pool[table[0]], axis=1)


def log_stamp(db: Session, project: Project, number: int) -> str:
    """Names the log up to an event. Once a backup is restored, another may get its number."""
    when = select(LabelEvent.created_at).filter_by(project_id=project.id, number=number)
    return f"{number}-{db.scalar(when) or 0}"


def label_columns(
    db: Session, project: Project, earlier: LabelColumns | None = None, since: int = 0
) -> LabelColumns:
    """`earlier` are the columns as they were at the event numbered `since`."""
    if earlier is None or project.event_count - since > MOST_FOLLOWED:
        return LabelColumns(*_read(db, Label.project_id == project.id))
    later = select(Content.ordinal, Content.id).select_from(LabelEvent).outerjoin(Content)
    later = later.where(LabelEvent.project_id == project.id, LabelEvent.number > since)
    changed = dict(db.connection().execute(later).all())
    if None in changed:  # An event without a content, such as a merge, can change any label.
        return label_columns(db, project)
    is_unchanged = np.ones(project.content_count, bool)
    is_unchanged[list(changed)] = False
    kept = is_unchanged[earlier.ordinals]
    fresh = [_read(db, Label.content_id.in_(ids)) for ids in in_batches(list(changed.values()))]
    old = np.array([column[kept] for column in vars(earlier).values()])
    return LabelColumns(*np.hstack([old, *fresh]))


def near_copy_columns(db: Session, project: Project) -> Integers:
    """The ordinals that have near-copies, and for each the ordinal that stands for its family."""
    query = select(Content.ordinal, NearCopy.family).join(NearCopy)
    found = db.connection().execute(query.where(NearCopy.project_id == project.id))
    return np.fromiter(chain.from_iterable(found.all()), np.int32).reshape(-1, 2).T


def _read(db: Session, which: Condition) -> Integers:
    classes = func.coalesce(Label.class_id, UNUSABLE)
    query = select(Content.ordinal, classes, Label.user_id, Label.event_number, IS_DISPUTED)
    found = db.connection().execute(query.add_columns(Label.held_out).join(Label).where(which))
    return np.fromiter(chain.from_iterable(found.all()), np.int32).reshape(-1, 6).T.copy()
