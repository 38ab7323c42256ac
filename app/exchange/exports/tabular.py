"""CSV and JSON Lines: a row for every sample."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import starmap
from operator import itemgetter
from typing import Any

from terralabel.app.exchange.exports.formats import ExportFormat
from terralabel.app.exchange.exports.rows import COLUMNS, Snapshot
from terralabel.app.learning.predictions import Answer
from terralabel.app.pool.fields import named
from terralabel.app.readers.sheets.formulas import inert, inert_cells


def write_csv(snapshot: Snapshot) -> Iterator[bytes]:
    own = snapshot.own_columns
    yield _lines([[*snapshot.columns, *map(inert, distinct_titles(own, snapshot.columns))]])
    for rows in row_batches(snapshot, inert):
        yield _lines(
            (*row, *_cells(fields or (), len(own))) if own else row for row, fields in rows
        )


def write_json_lines(snapshot: Snapshot) -> Iterator[bytes]:
    columns, own = snapshot.columns, snapshot.own_columns

    def line(row: Sequence[Any], fields: Sequence[Any] | None) -> str:
        record = dict(zip(columns, row, strict=True))
        return json.dumps(record | {"fields": named(own, fields)} if own else record) + "\n"

    for rows in row_batches(snapshot, str):
        yield "".join(starmap(line, rows)).encode()


def _lines(rows: Iterable[Sequence[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


def _cells(fields: Sequence[Any], count: int) -> list[Any]:
    return [*inert_cells(fields), *[None] * (count - len(fields))]


def distinct_titles(own: Sequence[str], ours: Sequence[str]) -> Iterator[str]:
    """A column of the user's that has the name of one of ours gets `field_` before it."""
    for title in own:
        distinct = title
        while distinct.strip().casefold() in ours or (distinct != title and distinct in own):
            distinct = f"field_{distinct}"
        yield distinct


def row_batches(snapshot: Snapshot, cell: Callable[[str], str]) -> Iterator[Iterator[Any]]:
    """Rows of the snapshot's columns, each with its fields. Users' text goes through `cell`."""
    chosen = itemgetter(*map(COLUMNS.index, snapshot.columns))
    model, repeated = snapshot.model, cache(cell)

    def row(answer: Answer) -> tuple[Any, Any]:
        sample, name, class_name, source, confidence, how, source_name, fields = answer
        said = class_name and repeated(class_name), source or None, confidence
        by = model if source == "model" else None
        return chosen((cell(name), *said, sample, how, by, repeated(source_name))), fields

    return (map(row, batch) for batch in snapshot.batches())


CSV = ExportFormat(
    name="csv",
    title="CSV",
    description="A row for every sample, as plain text that any tool reads.",
    suffix=".csv",
    media_type="text/csv",
    write=write_csv,
    takes_filter=True,
)
JSON_LINES = ExportFormat(
    name="jsonl",
    title="JSON Lines",
    description="The same rows, for programs.",
    suffix=".jsonl",
    media_type="application/x-ndjson",
    write=write_json_lines,
    takes_filter=True,
)
