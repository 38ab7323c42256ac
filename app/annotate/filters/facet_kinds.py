"""The kinds of facet. Each says which rows a term lets through, and counts its values."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from terralabel.app.annotate.filters.catalog import Mask
from terralabel.app.annotate.filters.coded_columns import CodedColumn, Unit, period
from terralabel.app.annotate.filters.counts import Counted, FacetBin, FacetOut, FacetValue
from terralabel.app.annotate.filters.query import FIELD, RANGE, Term
from terralabel.app.errors import Problem
from terralabel.models.arrays import Integers

BINS = 20
# A field with no more numbers than this, such as that of a camera, is listed and not binned.
FEW_NUMBERS = 12


class Passed(NamedTuple):
    """The rows that a term lets through, its value as it is spelt today, and that in words."""

    mask: Mask
    value: str
    words: str


@dataclass(frozen=True, eq=False)
class Facet:
    key: str
    title: str

    def passed(self, key: str, value: str) -> Passed:
        """Raises a `Problem` if the value means nothing in this project."""
        raise NotImplementedError

    def summary(self, among: Counted, chosen: Sequence[Term], most: int) -> FacetOut | None:
        """None if there is nothing to choose from."""
        return None


@dataclass(frozen=True, eq=False)
class TypedFacet(Facet):
    """Its values are typed or drawn, so there is no list of them."""

    test: Callable[[str], Passed]

    def passed(self, key: str, value: str) -> Passed:
        return self.test(value)


class FacetOption(NamedTuple):
    value: str
    title: str
    codes: Sequence[int]
    color: str | None = None


@dataclass(frozen=True, eq=False)
class OptionFacet(Facet):
    """A short list. Options may overlap, as a disputed sample is also a labeled one."""

    codes: Integers
    options: Sequence[FacetOption]
    # Gives an option's value for another spelling, or raises.
    respell: Callable[[str], str] | None = None
    # If it is given, all other rows have the code 0.
    marked: Integers | None = None
    is_listed: bool = True

    def passed(self, key: str, value: str) -> Passed:
        known = {option.value: option for option in self.options}
        if value not in known and self.respell is None:
            raise Problem(
                f"“{value[:80]}” is not a value of {key}. Choose from: {', '.join(known)}."
            )
        option = known[value if value in known or not self.respell else self.respell(value)]
        mask = np.zeros(len(self.codes), bool)
        for code in option.codes:
            mask |= self.codes == code
        return Passed(mask, option.value, option.title)

    def summary(self, among: Counted, chosen: Sequence[Term], most: int) -> FacetOut | None:
        if not (self.is_listed and self.options) and not chosen:
            return None
        size = max((code for option in self.options for code in option.codes), default=0) + 1
        totals = None
        if self.marked is not None:
            totals = np.bincount(self.codes[self.marked], minlength=size)
            totals[0] += len(self.codes) - len(self.marked)
        counts = among.of(self.codes, size, totals)
        wanted = {value: None for _, value in chosen}
        values = [
            FacetValue(
                value=value,
                title=title,
                count=int(counts[list(codes)].sum()),
                chosen=wanted.pop(value, False) is None,
                color=color,
            )
            for value, title, codes, color in self.options
        ]
        return FacetOut(key=self.key, title=self.title, values=values + _unknown(list(wanted)))


@dataclass(frozen=True, eq=False)
class ColumnFacet(Facet):
    """Any number of values. Numbers and dates also have ranges."""

    column: CodedColumn
    is_share: bool = False

    @property
    def unit(self) -> Unit:
        return "share" if self.is_share else self.column.unit

    @property
    def field(self) -> str | None:
        return self.key.removeprefix(FIELD) if self.key.startswith(FIELD) else None

    def passed(self, key: str, value: str) -> Passed:
        codes = self.column.codes
        if key == "missing":
            return Passed(codes == 0, value, "missing")
        if self.is_share or key.startswith(RANGE):
            return self._within(value)
        if (code := self.column.code(value)) is None:
            if self.field is None:
                raise Problem(f"This project has no {self.key} “{value[:80]}”.")
            return Passed(np.zeros(len(codes), bool), value, value)
        return Passed(codes == code, self.column.text(code), self.column.text(code))

    def summary(self, among: Counted, chosen: Sequence[Term], most: int) -> FacetOut | None:
        totals = self.column.totals
        # One value that all samples share, such as the only source, divides nothing.
        if not chosen and not self.field and not self.is_share and np.count_nonzero(totals) < 2:
            return None
        counts = among.of(self.column.codes, len(totals), totals)
        out = FacetOut(key=self.key, title=self.title, field=self.field)
        out.missing = int(counts[0]) if self.field else None
        ranges = [value for key, value in chosen if self.is_share or key.startswith(RANGE)]
        texts = [value for key, value in chosen if key == self.key and not self.is_share]
        is_few = self.unit == "number" and len(totals) - 1 <= FEW_NUMBERS and not ranges
        if self.unit == "text" or texts or is_few:
            out.values, out.more = self._commonest(counts, texts, most)
        else:
            out.key = RANGE + self.field if self.field else self.key
            out.kind, out.unit, out.chosen = "range", self.unit, next(iter(ranges), None)
            out.bins = self._bins(counts)
            out.low, out.high = out.bins[0].low, out.bins[-1].high
        return out

    def _within(self, text: str) -> Passed:
        numbers, codes = self.column.numbers, self.column.codes
        if numbers is None:
            raise Problem(f"The field “{self.field}” holds text, so it has no range.")
        low, high = text.split("..", 1) if ".." in text else (text, text)
        try:
            least = self._ends(low)[0] if low else -math.inf
            most = self._ends(high)[1] if high else math.inf
            if not least <= most:
                raise ValueError(text)
        except (ValueError, OverflowError):
            example = {"share": "0.2..0.8", "date": "2024-05-01..2024-05-31"}.get(self.unit, "1..5")
            raise Problem(
                f"“{text[:80]}” is not a range of {self.title.lower()}. "
                f"Give the lower end first, as in {example}."
            ) from None
        below, last = int(numbers.searchsorted(least)), int(numbers.searchsorted(most, "right"))
        low, high = (f"{100 * float(x):g}%" if x and self.is_share else x for x in (low, high))
        words = " ".join([f"from {low}"] * bool(low) + [f"up to {high}"] * bool(high))
        return Passed((codes > below) & (codes <= last), text, words or "any")

    def _ends(self, text: str) -> tuple[float, float]:
        if self.unit == "date":
            return period(text)
        if self.is_share and not 0 <= float(text) <= 1:
            raise ValueError(text)
        return float(text), float(text)

    def _commonest(
        self, counts: Integers, chosen: Sequence[str], most: int
    ) -> tuple[list[FacetValue], int]:
        found = np.flatnonzero(counts[1:] > 0) + 1
        top = found
        if len(found) > most:
            ranks = found - (counts[found].astype(np.int64) << 32)
            top = np.partition(ranks, most)[:most] & 0xFFFFFFFF
        wanted = {value: self.column.code(value) for value in chosen}
        shown = sorted({*top.tolist(), *filter(None, wanted.values())})
        if self.unit == "text":
            shown.sort(key=lambda code: -counts[code])
        values = [
            FacetValue(value=text, title=text, count=counts[code], chosen=text in wanted)
            for code, text in zip(shown, map(self.column.text, shown), strict=True)
        ]
        unknown = _unknown([value for value, code in wanted.items() if code is None])
        return values + unknown, len(found) - int(np.count_nonzero(counts[shown]))

    def _bins(self, counts: Integers) -> list[FacetBin]:
        """Of equal widths over the whole pool, so that they stay put as the filter changes."""
        numbers = self.column.numbers
        assert numbers is not None
        # Not `linspace`: the distance between two floats can be too large for one.
        shares = np.arange(BINS + 1) / BINS if len(numbers) > 1 else np.arange(2)
        edges = numbers[0] * (1 - shares) + numbers[-1] * shares
        cuts = [0, *numbers.searchsorted(edges[1:-1]).tolist(), len(numbers)]
        bins = []
        for first, stop, edge in zip(cuts, cuts[1:], edges, strict=False):
            if first < stop:
                low, high = self._shown(first + 1), self._shown(stop)
            elif self.unit == "date":
                low = high = str(np.datetime64(int(edge), "ms"))
            else:
                low = high = float(edge)
            count = int(counts[first + 1 : stop + 1].sum())
            bins.append(FacetBin(low=low, high=high, count=count))
        return bins

    def _shown(self, code: int) -> float | str:
        text = self.column.text(code)
        return text if self.unit == "date" else float(text)


def _unknown(values: Sequence[str]) -> list[FacetValue]:
    """They are listed, so that they can be unticked."""
    return [FacetValue(value=value, title=value, count=0, chosen=True) for value in values]
