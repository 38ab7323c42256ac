"""Keep text from running as a spreadsheet formula, and take the guard off again."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

# A semicolon starts a new cell where Excel uses decimal commas. Text that already looks guarded
# is guarded once more, so that `original` is exact.
_FORMULA = r"'*(?:[\t\r\n]|\s*[=+\-@])"
UNGUARDED = re.compile(rf"(^|;)(?={_FORMULA})")
GUARDED = re.compile(rf"(^|;)'(?={_FORMULA})")
NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")
# In cells that each follow a semicolon.
_ANY_UNGUARDED = re.compile(rf";(?={_FORMULA})(?!{NUMBER.pattern}(;|\Z))")


def inert(cell: str) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    if (";" not in cell and not UNGUARDED.match(cell)) or NUMBER.fullmatch(cell):
        return cell
    return UNGUARDED.sub(r"\1'", cell)


def inert_cells(cells: Sequence[Any]) -> Sequence[Any]:
    """`inert` for the text among them. One search clears a whole row that needs no guard."""
    with suppress(TypeError):  # Not all are text.
        row = ";" + ";".join(cells)
        if row.count(";") == len(cells) and not _ANY_UNGUARDED.search(row):
            return cells
    return [inert(each) if isinstance(each, str) else each for each in cells]


def original(cell: str) -> str:
    return GUARDED.sub(r"\1", cell)
