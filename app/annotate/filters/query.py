"""A filter, as it is written in an address: values of one facet are OR, and facets are AND."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Self
from urllib.parse import parse_qsl, urlencode

from pydantic import Field

from terralabel.app.errors import Problem

KEYS = {
    "status": "labeled, unlabeled, unusable, disputed, or differs from the prediction",
    "label": "A class's name",
    "prediction": "A class's name",
    "confidence": "A range, such as 0.2..0.8 or ..0.5",
    "source": "A `source_name`",
    "group": "A group's name",
    "annotator": "Who gave the label. Below the reviewer's role, only your own name",
    "copies": "identical, near or any",
    "copies_of": "A sample's id",
    "name": "Part of the sample's name",
    "missing": "A field that has no value. See also field.NAME=VALUE and range.NAME=LOW..HIGH",
    "area": "The corners of a lasso on the plot, as x,y,x,y,…",
    "layout": "The id of the layout that the area was drawn on",
    "samples": "Sample ids, as 1,2,3",
}
# The rest of a list's address, which may be passed along with its filter.
LIST_KEYS = ("sort", "order", "like", "cursor", "limit")
FIELD, RANGE = "field.", "range."
MOST_TERMS = 300

FilterText = Annotated[
    str, Field(max_length=20_000, description="A filter's query string, as `samples` takes it")
]
Term = tuple[str, str]


@dataclass(frozen=True)
class Filter:
    terms: tuple[Term, ...] = ()

    @classmethod
    def in_query(cls, pairs: Iterable[Term]) -> Self:
        """From an address that may say other things too. Forms send empty values, for "any"."""
        terms = dict.fromkeys((key, value) for key, value in pairs if value and _is_key(key))
        if len(terms) > MOST_TERMS:
            raise Problem(f"A filter can have at most {MOST_TERMS} values.")
        return cls(tuple(terms))

    @classmethod
    def parse(cls, text: str) -> Self:
        """From a text that is nothing but a filter. Here a misspelt key would let all through."""
        pairs = parse_qsl(text.removeprefix("?"), keep_blank_values=True)
        for key, _ in pairs:
            if not _is_key(key) and key not in LIST_KEYS:
                known = ", ".join([*KEYS, f"{FIELD}NAME", f"{RANGE}NAME"])
                raise Problem(f"A filter has no key “{key[:80]}”. The keys are: {known}.")
        return cls.in_query(pairs)

    def __str__(self) -> str:
        return urlencode(self.terms, safe=",/:", errors="replace")

    def last(self, key: str) -> str | None:
        return dict(self.terms).get(key)

    def by_facet(self) -> dict[str, list[Term]]:
        facets: dict[str, list[Term]] = {}
        for key, value in self.terms:
            if key != "layout":  # it only says how to read `area`
                facets.setdefault(facet_of(key, value), []).append((key, value))
        return facets

    @property
    def reads_predictions(self) -> bool:
        keys = {key for key, _ in self.terms}
        return bool(keys & {"prediction", "confidence"}) or ("status", "differs") in self.terms


def facet_of(key: str, value: str = "") -> str:
    """A field's values, its ranges and its absence are one facet, `field.NAME`."""
    if key == "missing":
        return FIELD + value
    return FIELD + key.removeprefix(RANGE) if key.startswith(RANGE) else key


def whole_number(text: str, meaning: str) -> int:
    if not (text.isascii() and text.isdecimal() and 0 < len(text) < 10 and int(text)):
        raise Problem(f"“{text[:80]}” is not {meaning}.")
    return int(text)


def _is_key(key: str) -> bool:
    return key in KEYS or key.startswith((FIELD, RANGE))
