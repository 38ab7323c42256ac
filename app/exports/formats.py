"""The export formats. The page, the route and the command all read this table.

Another feature adds its own as `FORMATS` in a module `export_formats`.
"""

from collections.abc import Iterator
from itertools import chain

from terralabel.app.assembly import parts
from terralabel.app.errors import Problem
from terralabel.app.exports.rows import Format, snapshot
from terralabel.app.exports.tabular import write_csv, write_json_lines
from terralabel.app.workspace import Workspace

FORMATS: dict[str, Format] = {
    "csv": Format(
        "CSV", "A row for every sample, for spreadsheets.", ".csv", "text/csv", write_csv
    ),
    "jsonl": Format(
        "JSON Lines",
        "The same rows, for programs.",
        ".jsonl",
        "application/x-ndjson",
        write_json_lines,
    ),
    **{name: each for part in parts("export_formats") for name, each in part.FORMATS.items()},
}


def format_named(name: str) -> Format:
    if name.lower() not in FORMATS:
        raise Problem(f"There is no export format “{name}”. Choose from: {', '.join(FORMATS)}.")
    return FORMATS[name.lower()]


def export(
    workspace: Workspace, project_id: int, chosen: Format, model: int | None
) -> Iterator[bytes]:
    """The file in pieces. The first is made at once, so that a refusal comes before any output."""

    def pieces() -> Iterator[bytes]:
        with snapshot(workspace, project_id, model) as frozen:
            if not chosen.applies(frozen.db, frozen.project):
                raise Problem(f"This project has nothing to export as {chosen.title}.")
            yield from chosen.write(frozen)

    rest = pieces()
    return chain([next(rest, b"")], rest)
