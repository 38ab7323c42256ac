"""CSV and JSON Lines: a row for every sample."""

import csv
import io
import json
from collections.abc import Iterator

from terralabel.app.exports.rows import Snapshot
from terralabel.app.sheets.formulas import inert

COLUMNS = ("name", "class", "source", "confidence", "sample", "how", "model")


def write_csv(snapshot: Snapshot) -> Iterator[bytes]:
    model = snapshot.version and snapshot.version.number
    cells = {None: ""} | {each.name: inert(each.name) for each in snapshot.classes.live}
    yield ",".join(COLUMNS).encode() + b"\r\n"
    for batch in snapshot.batches():
        text = io.StringIO()
        csv.writer(text).writerows(
            (
                inert(name),
                cells[class_name],
                source,
                confidence,
                sample,
                how,
                model if source == "model" else None,
            )
            for sample, name, class_name, source, confidence, how in batch
        )
        yield text.getvalue().encode()


def write_json_lines(snapshot: Snapshot) -> Iterator[bytes]:
    model = snapshot.version and snapshot.version.number
    for batch in snapshot.batches():
        rows = (
            (
                name,
                class_name,
                source or None,
                confidence,
                sample,
                how,
                model if source == "model" else None,
            )
            for sample, name, class_name, source, confidence, how in batch
        )
        yield "".join(
            json.dumps(dict(zip(COLUMNS, row, strict=True))) + "\n" for row in rows
        ).encode()
