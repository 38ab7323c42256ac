"""A worksheet's rows as XML. XlsxWriter takes several times as long, a cell at a time."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from xml.sax.saxutils import escape

# Excel's own limit.
LONGEST_CELL = 32_767
# A leading zero, or more digits than Excel keeps, marks a code.
MEASUREMENT = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d+)?([eE][+-]?\d{1,2})?", re.ASCII)
LARGEST_WHOLE = 10**15
# What XML cannot hold or would change, and text that only looks like Excel's code for those.
CODED = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9a-fA-F]{4})")

Cell = str | float | None


def row_xml(number: int, cells: Iterable[Cell], columns: Sequence[tuple[str, bool]]) -> str:
    """`columns` has each one's letters, and whether text in it may be a number."""
    row = str(number)
    filled = [
        f'<c r="{letters}{row}"{_content(cell, measured)}</c>'
        for cell, (letters, measured) in zip(cells, columns, strict=False)
        if cell is not None and cell != ""
    ]
    return f'<row r="{row}">{"".join(filled)}</row>'


def _content(cell: str | float, measured: bool) -> str:
    if isinstance(cell, str):
        return f"><v>{cell}</v>" if measured and MEASUREMENT.fullmatch(cell) else _text(cell)
    fits = abs(cell) < (LARGEST_WHOLE if isinstance(cell, int) else float("inf"))
    return f"><v>{float(cell):.16G}</v>" if fits else _text(str(cell))


@lru_cache(maxsize=256)
def _text(text: str) -> str:
    coded = CODED.sub(lambda found: f"_x{ord(found[0]):04X}_", fitted(text))
    return f' t="inlineStr"><is><t xml:space="preserve">{escape(coded)}</t></is>'


def fitted(text: str) -> str:
    """Text that is too long for a cell is cut, and says so. Excel counts in UTF-16."""
    if 2 * len(text) <= LONGEST_CELL or len(wide := text.encode("utf-16-le")) <= 2 * LONGEST_CELL:
        return text
    note = f"… [cut for Excel: the CSV has all {len(text):,} characters]"
    return wide[: 2 * (LONGEST_CELL - len(note))].decode("utf-16-le", "ignore") + note
