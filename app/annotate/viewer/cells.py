"""A table's row as text: the cells that a person may see while labeling it."""

from collections.abc import Sequence
from itertools import groupby

from sqlalchemy import select
from sqlalchemy.orm import Session

from terralabel.app.core.projects.tables import Project
from terralabel.app.core.web.shapes import Shape
from terralabel.app.pool.forms import reading_of
from terralabel.app.pool.table_cells import RowRun, parts_holding
from terralabel.app.pool.tables import Sample, Source
from terralabel.app.readers.rows.class_cells import Columns
from terralabel.app.readers.rows.label_columns import candidates
from terralabel.app.readers.rows.roles import NOT_MEASURED
from terralabel.app.readers.rows.titles import own_titles, words


class RowOut(Shape):
    """`name` is the row's id in its table. Each cell is a column's title and its text."""

    name: str
    cells: list[tuple[str, str]]


def rows_as_text(db: Session, project: Project, sample_ids: Sequence[int]) -> dict[int, RowOut]:
    """By sample id. Samples that are not rows of this project are left out."""
    query = select(Sample).where(Sample.id.in_(sample_ids), Sample.kind == "row")
    samples = [each for each in db.scalars(query) if each.project_id == project.id]
    features = reading_of(db, project).columns
    found = {each.id: RowOut(name=each.name, cells=[]) for each in samples}
    for (source_id, _), group in groupby(sorted(samples, key=_table), _table):
        rows, source = list(group), db.get_one(Source, source_id)
        for part in parts_holding(db, rows):
            shown = _shown(part, features, source)
            for row in rows:
                if cells := part.rows.get(row.name):
                    found[row.id].cells = [(part.header[at], cells[at]) for at in shown]
    return found


def _table(sample: Sample) -> tuple[int, str]:
    return sample.source_id, sample.sheet or ""


def _shown(part: RowRun, features: Columns, source: Source) -> list[int]:
    """The features, and the other columns unless they could give the class away.

    A check that is asked blind would otherwise come with its answer.
    """
    learned = set(own_titles(features, part.header).values())
    others = {
        title: [cells[at] for cells in part.rows.values()]
        for at, title in enumerate(part.header)
        if title not in learned
    }
    roles = (source.options or {}).get("columns", {})
    labels = {title.casefold() for title, role in roles.items() if role == "label"}
    hidden = {title for run in candidates(others) for title in run}
    hidden |= {t for t in others if t.casefold() in labels or NOT_MEASURED.fullmatch(words(t))}
    return [at for at, title in enumerate(part.header) if title not in hidden]
