"""An Excel workbook with the rows of the CSV, in which text stays text."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from terralabel.app.core.limits import MB
from terralabel.app.errors import Problem
from terralabel.app.exchange.exports.formats import ExportFormat
from terralabel.app.exchange.exports.our_workbooks import AUTHOR
from terralabel.app.exchange.exports.rows import Snapshot
from terralabel.app.exchange.exports.tabular import distinct_titles, row_batches
from terralabel.app.pool.forms import reading_of

# Excel's own limits. The first row holds the titles.
MOST_ROWS, MOST_COLUMNS, LONGEST_CELL = 1_048_575, 16_384, 32_767
# A leading zero, or more digits than Excel keeps, marks a code.
MEASUREMENT = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?([eE][+-]?\d{1,2})?", re.ASCII)
LARGEST_WHOLE = 10**15
WIDTHS = {"name": 44, "class": 24, "source_name": 20}


def too_many_rows(count: int) -> str | None:
    """A second sheet would be overlooked, by people and by programs that read the first."""
    if count <= MOST_ROWS:
        return None
    return (
        f"An Excel sheet holds {MOST_ROWS:,} samples, and this export has {count:,}. "
        "Choose CSV, or export a part of the pool by a filter."
    )


def write_workbook(snapshot: Snapshot) -> Iterator[bytes]:
    """Rows go to a temporary file as they come, so memory stays flat."""
    from xlsxwriter import Workbook

    if cause := too_many_rows(snapshot.count()):
        raise Problem(cause)
    titles = [*snapshot.columns, *distinct_titles(snapshot.own_columns, snapshot.columns)]
    if len(titles) > MOST_COLUMNS:
        raise Problem(f"Excel holds {MOST_COLUMNS:,} columns, not {len(titles):,}. Choose CSV.")
    with TemporaryDirectory() as folder:
        path = Path(folder, "labels.xlsx")
        with Workbook(path, {"constant_memory": True, "tmpdir": folder, "use_zip64": True}) as book:
            # A fixed date, so that a certified download is the same file every time.
            book.set_properties({"author": AUTHOR, "created": datetime(2000, 1, 1, tzinfo=UTC)})
            _fill(book, titles, snapshot)
        with path.open("rb") as file:
            yield from iter(lambda: file.read(MB), b"")


def _fill(book: Any, titles: Sequence[str], snapshot: Snapshot) -> None:
    sheet, bold = book.add_worksheet("Labels"), book.add_format({"bold": True})
    sheet.freeze_panes(1, 0)
    for column, title in enumerate(titles):
        sheet.set_column(column, column, WIDTHS.get(title, 14))
        sheet.write_string(0, column, _fitted(title), bold)
    # A table's cells are kept as text. Those of a column that is read as numbers become numbers.
    categories = reading_of(snapshot.db, snapshot.project).columns
    own = enumerate(snapshot.own_columns, len(snapshot.columns))
    measured = {column for column, title in own if categories.get(title) == []}
    number = 0
    for rows in row_batches(snapshot, str):
        for row, fields in rows:
            number += 1
            for column, cell in enumerate((*row, *(fields or ()))):
                if cell is None or cell == "":
                    continue
                if _is_number(cell, column in measured):
                    sheet.write_number(number, column, float(cell))
                else:
                    sheet.write_string(number, column, _fitted(str(cell)))
    sheet.autofilter(0, 0, number, len(titles) - 1)


def _is_number(cell: str | float, measured: bool) -> bool:
    if isinstance(cell, str):
        return measured and bool(MEASUREMENT.fullmatch(cell))
    return abs(cell) < (LARGEST_WHOLE if isinstance(cell, int) else float("inf"))


def _fitted(text: str) -> str:
    """Text that is too long for a cell is cut, and says so. Excel counts in UTF-16."""
    if 2 * len(text) <= LONGEST_CELL or len(wide := text.encode("utf-16-le")) <= 2 * LONGEST_CELL:
        return text
    note = f"… [cut for Excel: the CSV has all {len(text):,} characters]"
    return wide[: 2 * (LONGEST_CELL - len(note))].decode("utf-16-le", "ignore") + note


EXCEL = ExportFormat(
    name="xlsx",
    title="Excel",
    description="A row for every sample, with its class and who gave it.",
    suffix=".xlsx",
    media_type="application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    write=write_workbook,
    takes_filter=True,
)
