"""A column as a code for each sample, and the distinct values that the codes stand for."""

import math
import re
from bisect import bisect_left
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from typing import Any, Literal

import numpy as np

from terralabel.app.annotate.filters.texts import Texts, packed
from terralabel.models.arrays import Floats, Integers, Storable

# An ISO day, or a time on it. A zone is ignored, so that a day is the day that is written.
DATE = re.compile(r"(\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?)(?:Z|[-+]\d\d:?\d\d)?")

Unit = Literal["text", "number", "date", "share"]


@dataclass(frozen=True, eq=False)
class CodedColumn(Storable):
    """Code 0 is no value, and code `n` the `n`th smallest. `totals` counts each code.

    Text has `texts`, numbers have `numbers`, and dates both, with the numbers in milliseconds.
    """

    codes: Integers
    totals: Integers
    texts: Texts
    numbers: Floats | None = None

    @property
    def unit(self) -> Unit:
        return "text" if self.numbers is None else "date" if len(self.texts) else "number"

    def text(self, code: int) -> str:
        if self.numbers is None or len(self.texts):
            return self.texts[code - 1]
        return repr(float(self.numbers[code - 1])).removesuffix(".0")

    def code(self, text: str) -> int | None:
        if self.numbers is not None and not len(self.texts):
            with suppress(ValueError):
                at = int(np.searchsorted(self.numbers, float(text)))
                return at + 1 if float(text) in self.numbers[at : at + 1] else None
            return None
        order = _date_order if self.unit == "date" else str
        at = bisect_left(range(len(self.texts)), order(text), key=lambda n: order(self.text(n + 1)))
        return at + 1 if at < len(self.texts) and self.texts[at] == text else None


class ColumnBuilder:
    """Takes a column in parts, and keeps each distinct value once."""

    def __init__(self) -> None:
        self.seen: dict[Any, int] = {}
        self.turns = count()
        self.parts = [np.empty(0, np.int32)]

    def add(self, values: Iterable[Any]) -> None:
        self.parts.append(np.fromiter(map(self.seen.setdefault, values, self.turns), np.int32))

    def build(self) -> CodedColumn:
        turns = np.hstack(self.parts)
        given = {value: turn for value, turn in self.seen.items() if _is_given(value)}
        values, texts, numbers = list(given), Texts.joined([]), None
        if values and not any(isinstance(value, str) for value in values):
            numbers, ranks = np.unique(np.array(values, np.float64), return_inverse=True)
        else:
            values = list(map(str, values))
            distinct = sorted(set(values))
            if distinct and all(map(DATE.fullmatch, distinct)):
                with suppress(ValueError):  # such as a thirteenth month
                    by_time = sorted(distinct, key=_date_order)
                    distinct, numbers = by_time, _milliseconds(by_time)
            texts = Texts.joined([packed(distinct)])
            rank_of = dict(zip(distinct, count()))
            ranks = np.fromiter(map(rank_of.__getitem__, values), np.int64)
        size = int(ranks.max(initial=-1)) + 1
        code_of = np.zeros(len(turns), np.min_scalar_type(size))
        code_of[list(given.values())] = ranks + 1
        codes = code_of[turns]
        totals = np.bincount(codes, minlength=size + 1).astype(np.int32)
        return CodedColumn(codes, totals, texts, numbers)


def _is_given(value: Any) -> bool:
    return math.isfinite(value) if isinstance(value, float) else value not in (None, "")


def _local_time(date: str) -> str:
    return found[1].replace(" ", "T") if (found := DATE.fullmatch(date)) else date


def _date_order(date: str) -> str:
    return f"{_local_time(date)} {date}"


def _milliseconds(dates: list[str]) -> Floats:
    return np.array(list(map(_local_time, dates)), "datetime64[ms]").astype(np.float64)


def period(date: str) -> tuple[float, float]:
    """The first and last millisecond of an ISO year, month, day or time."""
    if not (DATE.fullmatch(date) or re.fullmatch(r"\d{4}(-\d\d)?", date)):
        raise ValueError(date)
    start: Any = np.datetime64(_local_time(date))
    first, after = np.array([start, start + 1]).astype("datetime64[ms]").astype(np.float64)
    return first, max(first, after - 1)
