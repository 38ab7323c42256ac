"""A column as a code for each sample, and the distinct values that the codes stand for."""

import math
import re
from bisect import bisect_left
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, takewhile
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from terralabel.app.annotate.filters.texts import Texts, packed
from terralabel.models.arrays import Floats, Integers, Storable

# An ISO day, or a time on it. A zone is ignored, so that a day is the day that is written.
# What is finer than a millisecond is ignored too.
DATE = re.compile(
    r"(\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,3})?)?)?)(?:(?<=\.\d{3})\d+)?"
    r"(?:Z|[-+]\d\d:?\d\d)?"
)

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

    @classmethod
    def without_values(cls, length: int) -> "CodedColumn":
        return cls(np.zeros(length, np.uint8), np.array([length], np.int32), Texts.joined([]))

    @property
    def unit(self) -> Unit:
        return "text" if self.numbers is None else "date" if len(self.texts) else "number"

    def text(self, code: int) -> str:
        if self.numbers is None or len(self.texts):
            return self.texts[code - 1]
        return repr(float(self.numbers[code - 1])).removesuffix(".0")

    def code(self, text: str) -> int | None:
        first, stop = 0, len(self.texts)
        if self.numbers is not None:
            try:
                number = period(text)[0] if self.unit == "date" else float(text)
            except (ValueError, OverflowError):
                return None
            first = int(self.numbers.searchsorted(number))
            stop = int(self.numbers.searchsorted(number, "right"))
            if self.unit == "number":
                return first + 1 if first < stop else None
        at = bisect_left(self.texts, text, first, stop)
        return at + 1 if at < stop and self.texts[at] == text else None

    def inserted(self, rows: Integers, more: "CodedColumn") -> "CodedColumn | None":
        """With each row of `more` before one of its `rows`. None if their units differ."""
        own, others = len(self.totals) - 1, len(more.totals) - 1
        if own and others:
            if self.unit != more.unit:
                return None
            places, is_new = self._places_of(more)
            new, texts, numbers = np.flatnonzero(is_new), self.texts, self.numbers
            if len(texts):
                new_texts = Texts.joined([packed(more.texts[at] for at in new.tolist())])
                texts = texts.inserted(places[new], new_texts)
            if numbers is not None and more.numbers is not None:
                numbers = np.insert(numbers, places[new], more.numbers[new])
        else:
            places, is_new = np.zeros(others, np.int64), np.ones(others, bool)
            texts, numbers = (self.texts, self.numbers) if own else (more.texts, more.numbers)
        size = own + np.count_nonzero(is_new)
        # Each value moves up by the number of new ones below it.
        own_ranks = np.arange(own) + np.bincount(places[is_new], minlength=own).cumsum()[:own]
        own_codes, other_codes = (
            np.append(0, ranks + 1).astype(np.min_scalar_type(size))
            for ranks in (own_ranks, places + is_new.cumsum() - is_new)
        )
        totals = np.zeros(size + 1, np.int32)
        totals[own_codes] = self.totals
        totals[other_codes] += more.totals
        codes = np.insert(own_codes.take(self.codes), rows, other_codes.take(more.codes))
        return CodedColumn(codes, totals, texts, numbers)

    def _places_of(self, more: "CodedColumn") -> tuple[Integers, NDArray[np.bool_]]:
        """For each of its values: how many of these are smaller, and whether none is equal."""
        firsts: Integers = np.zeros(len(more.texts), np.int64)
        stops = firsts + len(self.texts)
        if self.numbers is not None and more.numbers is not None:
            firsts = self.numbers.searchsorted(more.numbers)
            stops = self.numbers.searchsorted(more.numbers, "right")
        is_new = firsts == stops
        for at, text in enumerate(more.texts):
            firsts[at] = place = bisect_left(self.texts, text, firsts[at], stops[at])
            is_new[at] = place == stops[at] or self.texts[place] != text
        return firsts, is_new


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
        values, texts = list(given), Texts.joined([])
        numbers: Floats | None
        if values and not any(isinstance(value, str) for value in values):
            numbers, ranks = np.unique(np.array(values, np.float64), return_inverse=True)
        else:
            values = list(map(str, values))
            distinct = sorted(set(values))
            if (numbers := _milliseconds(distinct)) is not None:
                by_time = np.argsort(numbers, kind="stable")
                distinct, numbers = [distinct[at] for at in by_time.tolist()], numbers[by_time]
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


def _milliseconds(texts: list[str]) -> Floats | None:
    """None unless all are dates."""
    with suppress(ValueError):  # such as a thirteenth month
        times = [found[1] for found in takewhile(bool, map(DATE.fullmatch, texts)) if found]
        if len(times) == len(texts) > 0:
            return np.array(times, "datetime64[ms]").astype(np.float64)
    return None


def period(date: str) -> tuple[float, float]:
    """The first and last millisecond of an ISO year, month, day or time."""
    if not (found := DATE.fullmatch(date) or re.fullmatch(r"(\d{4}(?:-\d\d)?)", date)):
        raise ValueError(date)
    start: Any = np.datetime64(found[1])
    unit: Any = np.datetime_data(start.dtype)[0]
    step = np.timedelta64(1, unit)
    first, after = np.array([start, start + step]).astype("datetime64[ms]").astype(np.float64)
    return first, max(first, after - 1)
