"""Apply a filter to a pool's columns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from sqlalchemy.orm import Session

from terralabel.app.annotate.filters.catalog import Mask
from terralabel.app.annotate.filters.counts import Counted, FacetOut
from terralabel.app.annotate.filters.facet_kinds import Facet
from terralabel.app.annotate.filters.facets import facet_named
from terralabel.app.annotate.filters.pool_columns import PoolColumns, columns_for, whole_columns
from terralabel.app.annotate.filters.query import Filter, Term
from terralabel.app.core.projects.access import Access
from terralabel.app.core.projects.tables import Project
from terralabel.app.core.workspace import Workspace
from terralabel.app.errors import Problem
from terralabel.app.learning.tables import ModelVersion
from terralabel.models.arrays import Integers


@dataclass(frozen=True, eq=False)
class Restriction:
    """What a filter says of one facet."""

    facet: Facet | None
    mask: Mask
    terms: list[Term] = field(default_factory=list)
    words: list[str] = field(default_factory=list)


class Matches:
    """A term that means nothing here, such as a deleted class, matches nothing and is a problem."""

    def __init__(self, pool: PoolColumns, only: Filter) -> None:
        self.pool, self.problems = pool, list[Problem]()
        self._layout = only.last("layout")
        self._parts = {key: self._restrict(key, terms) for key, terms in only.by_facet().items()}

    def checked(self) -> "Matches":
        if self.problems:
            raise self.problems[0]
        return self

    @cached_property
    def mask(self) -> Mask:
        """By row of the catalog."""
        return self._passing()

    @property
    def count(self) -> int:
        return int(np.count_nonzero(self.mask))

    def ids(self) -> Integers:
        return self.pool.catalog.ids[self.mask]

    def by_ordinal(self) -> Mask:
        """The contents that have a matching sample."""
        return self.pool.by_ordinal(self.mask)

    def ordinals(self) -> Integers:
        return np.flatnonzero(self.by_ordinal())

    @property
    def filter(self) -> Filter:
        """With today's names."""
        terms = [term for part in self._parts.values() for term in part.terms]
        layout = [("layout", self._layout)] if self._layout and "area" in self._parts else []
        return Filter.in_query(terms + layout)

    @property
    def description(self) -> str:
        return "; ".join(
            f"{part.facet.title if part.facet else key}: {' or '.join(dict.fromkeys(part.words))}"
            for key, part in self._parts.items()
        )

    def summaries(self, keys: Sequence[str], most: int) -> list[FacetOut]:
        """Each facet's counts, among the samples that pass all the others."""
        matching, found = Counted(self.mask), []
        for key in keys:
            if part := self._parts.get(key):
                among = Counted(self._passing(but=part))
                found.append(part.facet.summary(among, part.terms, most) if part.facet else None)
            else:
                found.append(facet_named(self.pool, key).summary(matching, (), most))
        return list(filter(None, found))

    def _passing(self, but: Restriction | None = None) -> Mask:
        mask = self.pool.present.copy()
        for part in self._parts.values():
            if part is not but:
                mask &= part.mask
        return mask

    def _restrict(self, facet_key: str, terms: list[Term]) -> Restriction:
        mask = np.zeros(len(self.pool.catalog), bool)
        try:
            part = Restriction(facet := facet_named(self.pool, facet_key, self._layout), mask)
        except Problem as problem:
            self.problems.append(problem)
            return Restriction(None, mask, terms, [value for _, value in terms])
        for key, value in terms:
            try:
                passed, spelt, words = facet.passed(key, value)
                mask |= passed
            except Problem as problem:
                self.problems.append(problem)
                spelt, words = value, value[:80]
            part.terms.append((key, spelt))
            part.words.append(words)
        return part


def matches_for(access: Access, db: Session, only: Filter | str) -> Matches:
    """Raises if a term means nothing."""
    parsed = Filter.parse(only) if isinstance(only, str) else only
    return Matches(columns_for(access, db), parsed).checked()


def exported_ids(
    workspace: Workspace, db: Session, project: Project, version: ModelVersion | None, only: Filter
) -> Integers:
    """In name order, and by the predictions of the version that is exported."""
    return Matches(whole_columns(workspace, db, project, version), only).checked().ids()
