"""Read a user's embeddings from an NPZ or CSV file."""

import csv
import math
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from statistics import mode
from typing import IO
from zipfile import BadZipFile, ZipFile

import numpy as np

from terralabel.app.errors import Problem, TooLarge
from terralabel.app.sheets.delimited import separator_of
from terralabel.models.neighbors.arrays import Floats

MOST_VALUES = 4096
MOST_GB = 2
LARGEST_VALUE = 1e12
# Headings of the column of names, best first. None of these columns ever becomes a feature.
NAME_HEADINGS = ("name", "filename", "file_name", "file", "path", "image", "sample", "id")
OTHER_HEADINGS = ("", "index", "unnamed: 0", "class", "label")
PREVIEW_LINES = 50

Row = tuple[int, list[str]]


@dataclass(frozen=True, eq=False)
class NamedVectors:
    names: Sequence[str]
    vectors: Floats


def read_embeddings(path: Path) -> NamedVectors:
    """The kind of file is told by its first bytes, whatever it is called."""
    _check_size(path.stat().st_size)
    with path.open("rb") as file:
        start = file.read(6)
    if start == b"\x93NUMPY":
        raise Problem("An NPY file has no names. Use np.savez(file, names=…, embeddings=…).")
    # A value too large for float32 becomes infinite, and is refused below.
    with np.errstate(over="ignore"):
        found = _read_npz(path) if start.startswith(b"PK\x03\x04") else _read_csv(path)
    if found.vectors.size == 0:
        raise Problem("The file holds no embeddings: each needs a sample's name and some numbers.")
    usable = (np.abs(found.vectors) < LARGEST_VALUE).all(axis=1)
    if not usable.all():
        name = found.names[int(usable.argmin())]
        raise Problem(f"The embedding of “{name}” holds NaN, or a value beyond ±{LARGEST_VALUE:g}.")
    return found


def _check_size(size: int) -> None:
    if size > MOST_GB << 30:
        raise TooLarge(f"A file of embeddings may hold at most {MOST_GB} GB.")


def _check_width(width: int) -> None:
    if width > MOST_VALUES:
        raise TooLarge(f"An embedding may have {MOST_VALUES:,} values; these have {width:,}.")


def _read_npz(path: Path) -> NamedVectors:
    try:
        with ZipFile(path) as packed:
            _check_size(sum(member.file_size for member in packed.infolist()))
        with np.load(path, allow_pickle=False) as archive:
            wanted = [key for key in ("names", "embeddings") if key in archive]
            arrays = [np.asarray(archive[key]) for key in (wanted if wanted[1:] else archive)]
            keys = ", ".join(islice(archive, 5))
    except (BadZipFile, zlib.error, EOFError, ValueError, MemoryError) as error:
        if "allow_pickle" in str(error):
            raise Problem(
                "The file holds Python objects, which are unsafe to load. "
                "Save the names as np.array(names, dtype=str)."
            ) from None
        raise Problem(f"The NPZ file is damaged ({error}).") from None
    texts = [array for array in arrays if array.ndim == 1 and array.dtype.kind == "U"]
    tables = [array for array in arrays if array.ndim == 2 and array.dtype.kind in "fiu"]
    if len(texts) != 1 or len(tables) != 1:
        raise Problem(
            "An NPZ file needs a list of text, `names`, and a 2-D array of numbers, "
            f"`embeddings`. This one holds: {keys}."
        )
    (names,), (vectors,) = texts, tables
    if len(names) != len(vectors):
        raise Problem(f"The file has {len(names):,} names but {len(vectors):,} embeddings.")
    _check_width(vectors.shape[1])
    return NamedVectors(names.tolist(), vectors.astype(np.float32, copy=False))


def _read_csv(path: Path) -> NamedVectors:
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            return _parse(file)
    except UnicodeDecodeError:
        raise Problem("The file is neither NPZ nor CSV in UTF-8. Save it as CSV UTF-8.") from None
    except csv.Error as error:
        raise Problem(f"The file cannot be read as CSV: {error}.") from None


def _parse(file: IO[str]) -> NamedVectors:
    lines = list(islice(file, PREVIEW_LINES))
    separator = separator_of("".join(lines))
    rows = _without_title(_rows(chain(lines, file), separator))
    if (first := next(rows, None)) is None:
        return NamedVectors([], np.empty((0, 0), np.float32))
    headings = [cell.strip().lower() for cell in first[1]]
    if _is_header(headings):
        name_at = next((headings.index(each) for each in NAME_HEADINGS if each in headings), 0)
        skipped = NAME_HEADINGS + OTHER_HEADINGS
        columns = [at for at, each in enumerate(headings) if at != name_at and each not in skipped]
    else:
        name_at, columns, rows = 0, list(range(1, len(headings))), chain([first], rows)
    preview = list(islice(rows, PREVIEW_LINES))
    # A column of notes has no number at all; a stray word among numbers is an error below.
    columns = [at for at in columns if any(_has_number(cells[at : at + 1]) for _, cells in preview)]
    _check_width(len(columns))
    names, vectors = [], []
    for line, cells in chain(preview, rows):
        if len(cells) > len(headings):
            raise Problem(f"Line {line} has {len(cells)} cells; the first row has {len(headings)}.")
        cells += [""] * (len(headings) - len(cells))
        names.append(cells[name_at])
        vectors.append(_numbers(line, cells, columns, decimal_comma=separator != ","))
    return NamedVectors(names, np.array(vectors, np.float32).reshape(len(names), len(columns)))


def _rows(lines: Iterator[str], separator: str) -> Iterator[Row]:
    """Rows that are not blank, with their line numbers and without empty cells at the end."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for cells in reader:
        while cells and not cells[-1].strip():
            cells.pop()
        if cells:
            yield reader.line_num, cells


def _without_title(rows: Iterator[Row]) -> Iterator[Row]:
    """A title or a note above the table has too few cells to be a row of it."""
    first = list(islice(rows, PREVIEW_LINES))
    width = mode([len(cells) for _, cells in reversed(first)] or [0])
    while first and len(first[0][1]) <= max(1, width // 2):
        first.pop(0)
    return chain(first, rows)


def _is_header(cells: list[str]) -> bool:
    # pandas heads unnamed columns 0, 1, 2 and so on.
    counted = cells[1:] == [str(number) for number in range(len(cells) - 1)]
    known = any(cell in NAME_HEADINGS for cell in cells)
    return known or counted or not _has_number(cells)


def _has_number(cells: list[str]) -> bool:
    return any(not math.isnan(_number(cell, decimal_comma=True)) for cell in cells)


def _numbers(line: int, cells: list[str], columns: list[int], *, decimal_comma: bool) -> Floats:
    values = np.array([_number(cells[at], decimal_comma) for at in columns], np.float32)
    if np.isnan(values).any():
        at = columns[np.isnan(values).argmax()]
        found = f"“{cells[at][:40]}” is not a number" if cells[at].strip() else "a value is missing"
        raise Problem(f"Line {line}, column {at + 1}: {found}.")
    return values


def _number(cell: str, decimal_comma: bool) -> float:
    try:
        return float(cell.replace(",", ".") if decimal_comma else cell)
    except ValueError:
        return math.nan
