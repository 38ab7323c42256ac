"""A sample's metadata, such as when a photo was taken. Names are stored once for the project."""

from collections.abc import Mapping, Sequence
from itertools import zip_longest

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from terralabel.app.core.database import in_batches
from terralabel.app.core.projects.tables import Project
from terralabel.app.pool.copies import Change, mark_changed
from terralabel.app.pool.forms import form_to_settle
from terralabel.app.pool.tables import PoolForm, Sample

FieldValue = str | int | float | None
Fields = Mapping[str, FieldValue]


def field_names(db: Session, project: Project) -> list[str]:
    return db.scalar(select(PoolForm.field_names).filter_by(project_id=project.id)) or []


def named(names: Sequence[str], values: Sequence[FieldValue] | None) -> dict[str, FieldValue]:
    """The fields that a sample has, from its `field_values`."""
    return {name: value for name, value in zip_longest(names, values or ()) if value is not None}


def field_column(db: Session, project: Project, name: str, after: int = 0) -> list[FieldValue]:
    """One field of every sample whose id is above `after`, oldest first."""
    at = field_names(db, project).index(name)
    query = select(Sample.field_values).filter_by(project_id=project.id).order_by(Sample.id)
    rows = db.connection().scalars(query.where(Sample.id > after))
    return [values[at] if values and at < len(values) else None for values in rows]


def as_values(
    db: Session, project: Project, samples: Sequence[Fields]
) -> list[list[FieldValue] | None]:
    """The `field_values` of each sample. Names that are new to the project are added to it."""
    if not any(samples):
        return [None] * len(samples)
    form = form_to_settle(db, project)
    given = (name for fields in samples for name in fields)
    names = form.field_names = list(dict.fromkeys([*(form.field_names or ()), *given]))
    return [[fields.get(name) for name in names] if fields else None for fields in samples]


def set_fields(
    db: Session, project: Project, given: Mapping[int, Fields], change: Change = "edited"
) -> int:
    """Set fields by sample id, and keep the others. Returns how many samples changed."""
    names, changed = field_names(db, project), dict[int, Fields]()
    for ids in in_batches(list(given)):
        for id_, values in db.execute(
            select(Sample.id, Sample.field_values).where(Sample.id.in_(ids))
        ):
            old = named(names, values)
            if any(old.get(name) != value for name, value in given[id_].items()):
                changed[id_] = {**old, **given[id_]}
    if changed:
        rows = zip(changed, as_values(db, project, list(changed.values())), strict=True)
        db.execute(update(Sample), [{"id": id_, "field_values": values} for id_, values in rows])
        mark_changed(project, change)
    return len(changed)
