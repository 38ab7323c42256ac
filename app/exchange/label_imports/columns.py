"""Labels in rows: a spreadsheet, terralabel's exports, and Label Studio's CSV and JSON-MIN."""

import io
import json
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from terralabel.app.errors import Problem
from terralabel.app.exchange.exports.our_workbooks import is_our_workbook
from terralabel.app.exchange.label_imports import column_choice, studio_columns
from terralabel.app.exchange.label_imports.claims import (
    GUESSED,
    NO_CLASS,
    Claim,
    Claims,
    LabelFile,
    LabelReader,
)
from terralabel.app.exchange.label_imports.column_choice import (
    CLASS_COLUMNS,
    NAME_COLUMNS,
    Table,
    key_of,
    listed,
    text_of,
    titled,
)
from terralabel.app.readers.rows.class_cells import class_name, hot_classes
from terralabel.app.readers.sheets.first_row import is_header
from terralabel.app.readers.sheets.formulas import original
from terralabel.app.readers.sheets.sheet import SHEET_SUFFIXES, read_sheet, sheet_rows

# How terralabel's own exports begin. A table's own columns may follow, under any name.
OUR_COLUMNS = ["name", "class", "source", "confidence"]
JSON_START = re.compile(r'[\[{][ {]*"')


def read_table(file: LabelFile) -> Claims:
    chosen = [name.lower() for name in (file.name_column, file.class_column) if name]
    expect = {*CLASS_COLUMNS, *NAME_COLUMNS, *chosen}
    sheet = read_sheet(file.name, file.data, expect, file.encoding, _has_header(file, expect))
    table = {title: [row[at] for row in sheet.rows] for at, title in enumerate(sheet.header)}
    name, classes = _columns(file, table, [])
    if len(classes) > 1 and not sheet.has_header:
        raise Problem(f"{file.name} has a column for each class, but no header that names them.")
    places = [f"line {line}" for line in sheet.lines]
    return claims_in(file, table, name, classes, places, guarded=not is_our_workbook(file.data))


def read_records(file: LabelFile, records: Sequence[Mapping[str, Any]]) -> Claims:
    orders = dict.fromkeys(map(tuple, records))
    header = dict.fromkeys(key for keys in orders for key in keys)
    if len(header) > 1_000:
        raise Problem(f"{file.name} has more than 1,000 different fields, so it is no label list.")
    table = {key: [record.get(key) for record in records] for key in header}
    name, classes = _columns(file, table, list(map(list, orders)))
    return claims_in(file, table, name, classes, [f"entry {n + 1}" for n in range(len(records))])


def _has_header(file: LabelFile, expect: Collection[str]) -> bool:
    """A first row is no header if it names a sample, in a column where the rows below do too."""
    with sheet_rows(file.name, io.BytesIO(file.data), file.encoding, expect) as (rows, _):
        first, *below = (row for _, row in islice(rows, 50))
    if any(key_of(cell) in (*CLASS_COLUMNS, *NAME_COLUMNS) for cell in first) or not first[0]:
        return True
    for top, *cells in zip(first, *below, strict=False):
        names = {cell for cell in cells if file.pool.content_of(cell)}
        if file.pool.content_of(top) and 2 * len(names) >= len(cells):
            return False
    return is_header(first, below, expect) is not False


def _columns(file: LabelFile, table: Table, orders: list[list[str]]) -> tuple[str, list[str]]:
    """The column of names, and the column or columns of classes."""
    classes = column_choice.chosen_classes(file, table)
    if [*table][: len(OUR_COLUMNS)] == OUR_COLUMNS:
        return column_choice.name_column(file, table, ["name"]), classes or ["class"]
    titles = [t for t in table if t not in classes and key_of(t) not in ("source", "sourcename")]
    if studio_columns.is_from_studio(table):
        name = column_choice.name_column(file, table, studio_columns.inputs_and_answers(titles))
        return name, classes or [studio_columns.answer_column(file, table, name, orders)]
    name = column_choice.name_column(file, table, titles)
    # A row number or a second name is no class.
    others = [t for t in titles if t != name and key_of(t) not in NAME_COLUMNS]
    return name, classes or column_choice.class_columns(file, table, others)


def claims_in(
    file: LabelFile,
    table: Table,
    name: str | None,
    classes: list[str],
    places: Sequence[str],
    *,
    guarded: bool = False,
) -> Claims:
    """Without a `name` column, a claim's sample is its row's index.

    `guarded`: our exports in this format put an apostrophe before formulas, to take off here.
    """
    is_studio = studio_columns.is_from_studio(table)
    unanswered = studio_columns.unanswered_rows(table) if is_studio else ()
    # In our exports `source` says who gave the class. In Label Studio's it is an input.
    giver = None if is_studio else titled(table, "source")
    source = titled(table, "sourcename")
    restore = original if guarded and giver else str
    answers: Sequence[Any] = table[classes[0]]
    if len(classes) > 1:
        marked = hot_classes({t: list(map(text_of, table[t])) for t in classes}, classes)
        # Roboflow has a column for the images without a class.
        answers = [[each for each in row if each != "Unlabeled"] for row in marked]
    reading = Claims(notes=[_understood(name, classes)])
    for row, where in enumerate(places):
        sample = row if name is None else _name(file, restore(text_of(table[name][row])))
        source_name = restore(text_of(table[source][row])) if source else ""
        given_by = text_of(table[giver][row]).lower() if giver else ""
        if given_by == "model":
            reading.passed_over[GUESSED] += 1
        elif row not in unanswered and (said := _choices(answers[row], f"{file.name}, {where}")):
            reading.claims.extend(Claim(sample, restore(each), where, source_name) for each in said)
        elif given_by == "unusable":
            reading.claims.append(Claim(sample, None, where, source_name))
        else:
            reading.passed_over[NO_CLASS] += 1
    return reading


def _understood(name: str | None, classes: list[str]) -> str:
    names = f"Names are read from “{name}”. " if name else ""
    where = f"the 0/1 columns {listed(classes)}" if classes[1:] else f"“{classes[0]}”"
    return f"{names}Classes are read from {where}."


def _name(file: LabelFile, cell: str) -> str:
    """pandas writes the id 17 as `17.0` in a column with gaps."""
    return class_name(cell) if cell.endswith(".0") and not file.pool.content_of(cell) else cell


def _choices(cell: Any, where: str) -> list[str]:
    """Label Studio writes several choices as an object, and in CSV as that object's JSON."""
    if isinstance(cell, str) and JSON_START.match(cell):
        with suppress(ValueError, RecursionError):
            cell = json.loads(cell)
    values = cell.get("choices", [cell]) if isinstance(cell, dict) else cell
    values = values if isinstance(values, list) else [values]
    if any(isinstance(value, dict | list) for value in values):
        raise Problem(f"{where}: this holds regions or other structure, not a sample's class.")
    return list(filter(None, map(text_of, values)))


SHEET = LabelReader("CSV or Excel", SHEET_SUFFIXES, read_table)
