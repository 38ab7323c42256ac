"""The rows of a CSV or TSV file."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from terralabel.app.errors import Problem

# On a tie the earlier one wins: commas inside cells are common, tabs and semicolons are not.
SEPARATORS = "\t;,|"
DECLARED = re.compile(r'"?sep=(.)"?[\t;,|]*[\r\n]', re.IGNORECASE)
CODE_FENCE = re.compile(r"```\w*")


def decode(name: str, data: bytes) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Problem(f"{name}, line {line}: this is not UTF-8 text. Save it as UTF-8.") from None


def delimited_rows(name: str, data: bytes) -> tuple[Iterator[tuple[int, list[str]]], str]:
    """Each row with the line it starts on, and the separator."""
    text = decode(name, data)
    if declared := DECLARED.match(text):
        return islice(_rows(name, text, declared[1]), 1, None), declared[1]
    separator = separator_of(text[:200_000])
    return _rows(name, text, separator), separator


def separator_of(start: str) -> str:
    """The one that cuts the most of a file's first rows alike."""
    separator = max(SEPARATORS, key=lambda each: _agreement(start, each))
    return separator if _agreement(start, separator) else ","


def _agreement(text: str, separator: str) -> int:
    """How many of the first rows this separator cuts into the same number of cells."""
    widths: Counter[int] = Counter()
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    with suppress(csv.Error):  # reading the file reports it, with its line
        widths.update(len(row) for row in islice(reader, 200) if len(row) > 1)
    return max(widths.values(), default=0)


def _rows(name: str, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True
    )
    line = 1
    try:
        for row in reader:
            if len(row) != 1 or not CODE_FENCE.fullmatch(row[0]):
                yield line, list(map(str.strip, row))
            line = reader.line_num + 1
    except csv.Error as error:
        raise Problem(
            f"{name}, line {line}: a quoted cell is not closed properly, or a cell is too long "
            f"({error})."
        ) from None
