"""Keep an imported table's own cells, so that an export has them even when the file is gone."""

import json
import zlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import delete, exists, func, insert, select
from sqlalchemy.orm import Session

from terralabel.app.core.database import in_batches
from terralabel.app.core.projects.tables import Project
from terralabel.app.pool.tables import Sample, Source, TableCells

PART_ROWS = 5_000
_IN_ORDER = (TableCells.source_id, TableCells.sheet, TableCells.position)


class RowRun(NamedTuple):
    """Consecutive rows of one table, by their samples' names."""

    source_id: int
    sheet: str
    header: list[str]
    rows: dict[str, list[str]]


def pack_cells(names: Sequence[str], rows: Sequence[Sequence[str]]) -> list[bytes]:
    """`names` are those of the rows' samples."""
    parts = zip(in_batches(names, PART_ROWS), in_batches(rows, PART_ROWS), strict=True)
    return [zlib.compress(json.dumps(part).encode(), 1) for part in parts]


def store_cells(
    db: Session,
    source_id: int,
    sheet: str,
    header: Sequence[str],
    parts: Sequence[bytes],
) -> None:
    """`parts` come from `pack_cells`. It replaces what was stored of this table."""
    table = {"source_id": source_id, "sheet": sheet}
    db.execute(delete(TableCells).filter_by(**table))
    for position, data in enumerate(parts):
        db.execute(insert(TableCells).values(**table, position=position, header=header, data=data))


def table_columns(db: Session, project: Project) -> list[str]:
    """The columns of all tables that have samples, each once."""
    used = exists().where(Sample.source_id == Source.id, Sample.sheet == TableCells.sheet)
    query = select(TableCells.header).join(Source).where(Source.project_id == project.id)
    headers = db.scalars(query.where(TableCells.position == 0, used).order_by(*_IN_ORDER))
    return list(dict.fromkeys(title for header in headers for title in header))


def stored_parts(db: Session, project: Project) -> Iterator[RowRun]:
    """Table by table, in the order of import."""
    keys = select(*_IN_ORDER).join(Source).where(Source.project_id == project.id)
    for source_id, sheet, position in db.execute(keys.order_by(*_IN_ORDER)).all():
        yield _part(db, source_id, sheet, position)


def parts_holding(db: Session, rows: Sequence[Sample]) -> Iterator[RowRun]:
    """The parts that hold some rows of one table, without reading the rest of it."""
    source_id, sheet = rows[0].source_id, rows[0].sheet or ""
    table = {"source_id": source_id, "sheet": sheet}
    unread = set(db.scalars(select(TableCells.position).filter_by(**table)))
    first = db.scalar(select(func.min(Sample.id)).filter_by(**table)) or 0
    # Rows get their ids in order, so an id tells the part unless the table has since changed.
    likely = {row.name: (row.id - first) // PART_ROWS for row in rows}
    while likely and unread:
        guess = next(iter(likely.values()))
        _, position = min((abs(each - guess), each) for each in unread)
        unread.remove(position)
        part = _part(db, source_id, sheet, position)
        if held := likely.keys() & part.rows.keys():
            likely = {name: each for name, each in likely.items() if name not in held}
            yield part


def _part(db: Session, source_id: int, sheet: str, position: int) -> RowRun:
    query = select(TableCells.header, TableCells.data)
    query = query.filter_by(source_id=source_id, sheet=sheet, position=position)
    header, data = db.execute(query).one()
    names, rows = json.loads(zlib.decompress(data))
    return RowRun(source_id, sheet, header, dict(zip(names, rows, strict=True)))
