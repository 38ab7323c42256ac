"""The samples of a project of tables, as their files had them."""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from terralabel.app.core.database import in_batches
from terralabel.app.core.projects.tables import Project
from terralabel.app.labels.current import scan_samples
from terralabel.app.pool.table_cells import stored_parts, table_columns
from terralabel.app.pool.tables import Sample


def scan_rows(db: Session, project: Project) -> Iterator[list[Any]]:
    """As `scan_samples`, but in each table's order, and with its cells in place of fields."""
    columns, done = table_columns(db, project), set[int]()
    named = select(Sample.name, Sample.id, Sample.source_id, Sample.sheet)
    for source_id, sheet, header, cells in stored_parts(db, project):
        found = named.where(Sample.project_id == project.id, Sample.name.in_(list(cells)))
        ids = {
            name: id_
            for name, id_, *table in db.connection().execute(found)
            if table == [source_id, sheet]
        }
        in_order = [ids[name] for name in cells if name in ids]
        done.update(in_order)
        if header != columns:
            places = [header.index(title) if title in header else None for title in columns]
            cells = {name: _at(places, row) for name, row in cells.items()}
        yield [(*row[:5], cells[row.name], *row[6:]) for row in _rows(db, project, in_order)]
    # Tables whose cells were not kept. Their rows got their ids in the table's order.
    everyone = db.connection().scalars(select(Sample.id).filter_by(project_id=project.id))
    for rest in in_batches(sorted(id_ for id_ in everyone if id_ not in done)):
        yield _rows(db, project, rest)


def _at(places: list[int | None], row: list[str]) -> list[Any]:
    return [None if at is None else row[at] for at in places]


def _rows(db: Session, project: Project, ids: list[int]) -> list[Any]:
    batches = scan_samples(db, project, among=Sample.id.in_(ids), batch=len(ids) + 1)
    by_id = {row.id: row for row in next(batches, ())}
    return [by_id[id_] for id_ in ids]
