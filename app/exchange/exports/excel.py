"""An Excel workbook with the rows of the CSV, in which text stays text."""

import io
import re
import shutil
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from terralabel.app.core.limits import MB
from terralabel.app.errors import Problem
from terralabel.app.exchange.exports.formats import ExportFormat
from terralabel.app.exchange.exports.our_workbooks import AUTHOR
from terralabel.app.exchange.exports.rows import Snapshot
from terralabel.app.exchange.exports.sheet_xml import fitted, row_xml
from terralabel.app.exchange.exports.tabular import distinct_titles, row_batches
from terralabel.app.pool.forms import reading_of

# Excel's own limits. The first row holds the titles.
MOST_ROWS, MOST_COLUMNS = 1_048_575, 16_384
SHEET = "xl/worksheets/sheet1.xml"
# Some readers stop at the last row that a sheet declares.
EXTENT = re.compile(rb'(<dimension ref="A1:[A-Z]+)1')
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
    if cause := too_many_rows(snapshot.count()):
        raise Problem(cause)
    titles = [*snapshot.columns, *distinct_titles(snapshot.own_columns, snapshot.columns)]
    if len(titles) > MOST_COLUMNS:
        raise Problem(f"Excel holds {MOST_COLUMNS:,} columns, not {len(titles):,}. Choose CSV.")
    with TemporaryDirectory() as folder:
        sheet, path = Path(folder, "sheet.xml"), Path(folder, "labels.xlsx")
        empty = _without_rows(titles, snapshot.count())
        before, end, after = empty.read(SHEET).partition(b"</sheetData>")
        before = EXTENT.sub(rb"\g<1>%d" % (snapshot.count() + 1), before)
        with sheet.open("wb") as file:
            file.writelines(chain([before], _rows(snapshot, len(titles)), [end, after]))
        # Excel is choosy about zips, so this one is not streamed, and Zip64 only if it must be.
        with ZipFile(path, "w") as book:
            for entry in empty.infolist():
                if entry.filename == SHEET:
                    with sheet.open("rb") as rows:
                        entry.file_size = sheet.stat().st_size
                        with book.open(entry, "w") as packed:
                            shutil.copyfileobj(rows, packed, MB)
                else:
                    book.writestr(entry, empty.read(entry))
        with path.open("rb") as file:
            yield from iter(lambda: file.read(MB), b"")


def _without_rows(titles: Sequence[str], count: int) -> ZipFile:
    """The workbook with its titles, and with a filter over the rows to come."""
    from xlsxwriter import Workbook

    with Workbook(data := io.BytesIO(), {"in_memory": True}) as book:
        # A fixed date, so that a certified download is the same file every time.
        book.set_properties({"author": AUTHOR, "created": datetime(2000, 1, 1, tzinfo=UTC)})
        sheet, bold = book.add_worksheet("Labels"), book.add_format({"bold": True})
        sheet.freeze_panes(1, 0)
        for column, title in enumerate(titles):
            sheet.set_column(column, column, WIDTHS.get(title, 14))
            sheet.write_string(0, column, fitted(title), bold)
        sheet.autofilter(0, 0, count, len(titles) - 1)
    return ZipFile(data)


def _rows(snapshot: Snapshot, width: int) -> Iterator[bytes]:
    from xlsxwriter.utility import xl_col_to_name

    # A table's cells are kept as text. Those of a column that is read as numbers become numbers.
    categories = reading_of(snapshot.db, snapshot.project).columns
    own = enumerate(snapshot.own_columns, len(snapshot.columns))
    measured = {column for column, title in own if categories.get(title) == []}
    columns = [(xl_col_to_name(column), column in measured) for column in range(width)]
    rows = chain.from_iterable(row_batches(snapshot, str))
    for number, (row, fields) in enumerate(rows, 2):
        yield row_xml(number, (*row, *(fields or ())), columns).encode()


EXCEL = ExportFormat(
    name="xlsx",
    title="Excel",
    description="A row for every sample, with its class and who gave it.",
    suffix=".xlsx",
    media_type="application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    write=write_workbook,
    takes_filter=True,
)
