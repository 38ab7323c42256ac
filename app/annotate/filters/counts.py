"""Count a column's codes among some rows, and the shapes in which a facet reports them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from terralabel.app.annotate.filters.catalog import Mask
from terralabel.app.annotate.filters.coded_columns import Unit
from terralabel.app.core.web.shapes import Shape
from terralabel.models.arrays import Integers


class FacetValue(Shape):
    value: str
    title: str
    count: int
    chosen: bool
    color: str | None = None


class FacetBin(Shape):
    """Asking for the range from `low` to `high` gives exactly its samples."""

    low: float | str
    high: float | str
    count: int


class FacetOut(Shape):
    """Its counts are of the samples that pass all the other facets."""

    key: Annotated[str, Field(description="The key that chooses its values or its range")]
    title: str
    kind: Literal["values", "range"] = "values"
    field: str | None = None
    missing: Annotated[int | None, Field(description="Samples that lack this field")] = None
    values: list[FacetValue] = Field(default_factory=list)
    more: Annotated[int, Field(description="How many rarer values are left out")] = 0
    unit: Unit | None = None
    low: float | str | None = None
    high: float | str | None = None
    chosen: Annotated[str | None, Field(description="The range in the filter")] = None
    bins: list[FacetBin] = Field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Counted:
    """The rows to count. Of most of the pool, it is quicker to count the others and subtract."""

    mask: Mask

    @cached_property
    def _is_most(self) -> bool:
        return bool(2 * np.count_nonzero(self.mask) > len(self.mask))

    @cached_property
    def _fewer(self) -> Integers:
        return np.flatnonzero(~self.mask if self._is_most else self.mask)

    def of(self, codes: Integers, size: int, totals: Integers | None = None) -> Integers:
        """How many have each code below `size`. `totals` says so for all rows, if it is known."""
        if self._is_most and totals is None:
            totals = np.bincount(codes, minlength=size)
        counts = np.bincount(codes.take(self._fewer), minlength=size)[:size]
        return totals[:size] - counts if totals is not None and self._is_most else counts
