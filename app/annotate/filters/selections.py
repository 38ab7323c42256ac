"""Samples to act on: some by their ids, or all that match a filter."""

from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from terralabel.app.annotate.filters.matches import matches_for
from terralabel.app.annotate.filters.query import FilterText
from terralabel.app.core.projects.access import Access
from terralabel.app.core.web.shapes import Body, Id
from terralabel.app.errors import Conflict, TooLarge

MOST_CHOSEN = 100_000


class ManySamples(Body):
    samples: Annotated[list[Id] | None, Field(min_length=1, max_length=MOST_CHOSEN)] = None
    filter: FilterText | None = None
    count: Annotated[
        int | None,
        Field(ge=1, description="With `filter`: how many you mean. 409 if that is no longer so"),
    ] = None
    without: Annotated[
        list[Id], Field(max_length=MOST_CHOSEN, description="With `filter`: samples to leave out")
    ] = Field(default_factory=list)

    @model_validator(mode="after")
    def counts_its_matches(self) -> Self:
        if (self.filter is None) != (self.count is None) or (self.without and not self.count):
            raise ValueError("give filter together with count, the number of samples that you mean")
        return self


def chosen_ids(access: Access, chosen: ManySamples) -> list[int]:
    """Call it outside any transaction. What matches is settled here, before anything is written."""
    if chosen.filter is None:
        return chosen.samples or []
    with access.read() as db:
        ids = matches_for(access, db, chosen.filter).ids()
    ids = ids[~np.isin(ids, chosen.without)]
    if len(ids) != chosen.count:
        raise Conflict(
            f"{len(ids):,} samples match now, not {chosen.count:,}. "
            "Nothing was changed. Look at them again."
        )
    if len(ids) > MOST_CHOSEN:
        raise TooLarge(
            f"At most {MOST_CHOSEN:,} samples can be changed at once. Narrow the filter."
        )
    return list(ids.tolist())
