"""The audit is a random sample of the pool, so its samples in one part are one of that part."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Annotated

import numpy as np
from pydantic import Field

from terralabel.app.annotate.filters.catalog import Mask
from terralabel.app.annotate.filters.facet_kinds import FEW_NUMBERS, ColumnFacet
from terralabel.app.annotate.filters.facets import facet_named
from terralabel.app.annotate.filters.pool_columns import PoolColumns
from terralabel.app.annotate.filters.query import FIELD, RANGE, Filter, Term
from terralabel.app.core.web.shapes import Shape
from terralabel.app.errors import Conflict, Problem
from terralabel.app.quality.audit.accuracy import LEAST_ANSWERS
from terralabel.app.quality.audit.evidence import Evidence, gather_evidence
from terralabel.app.quality.audit.offers import audits_points
from terralabel.models.evaluation.audit import Estimate, weighted_accuracy

MOST_VALUES = 20
# Numbers and dates are cut into this many ranges, with about as many samples in each.
RANGES = 4


class PartAccuracy(Shape):
    title: str
    filter: Annotated[str | None, Field(description="Lists its samples")]
    samples: int
    remainder: Annotated[int, Field(description="Its distinct samples that have only a prediction")]
    answered: Annotated[int, Field(description="Its audit labels")]
    model: Annotated[Estimate | None, Field(description="Null below ten audit labels")]


class SplitAccuracy(Shape):
    by: str
    parts: list[PartAccuracy]


def split_choices(pool: PoolColumns) -> dict[str, str]:
    """Titles by key, of the columns that divide this pool."""
    if audits_points(pool.db, pool.project):
        return {}
    columns = {("source", "Source"): pool.catalog.sources, ("group", "Group"): pool.catalog.groups}
    columns |= {(FIELD + name, name): column for name, column in pool.fields.items()}
    return dict(key for key, column in columns.items() if np.count_nonzero(column.totals) > 1)


def split_accuracy(pool: PoolColumns, by: str) -> SplitAccuracy:
    if audits_points(pool.db, pool.project):
        raise Conflict(
            "A project of regions is audited by points of its map, which have no fields."
        )
    if by not in ("source", "group") and not by.startswith(FIELD):
        raise Problem(f"Accuracy is split by source, group or {FIELD}NAME, not by “{by[:80]}”.")
    facet = facet_named(pool, by)
    evidence = gather_evidence(pool.db, pool.project, decided=pool.labels.ordinals)
    assert isinstance(facet, ColumnFacet)
    parts = [
        _measured(pool, evidence, title, term, rows & pool.present)
        for title, term, rows in _parts(facet, pool.present)
    ]
    return SplitAccuracy(by=by, parts=[part for part in parts if part.samples])


def _parts(facet: ColumnFacet, present: Mask) -> Iterator[tuple[str, Term | None, Mask]]:
    codes, text = facet.column.codes, facet.column.text
    counts = np.bincount(codes[present], minlength=1)[1:]
    found = np.flatnonzero(counts) + 1
    if facet.unit != "text" and len(found) > FEW_NUMBERS:
        shares = np.arange(1, RANGES) * counts.sum() / RANGES
        cuts = np.unique([0, *np.searchsorted(counts[found - 1].cumsum(), shares) + 1, len(found)])
        for first, stop in pairwise(cuts):
            low, high = int(found[first]), int(found[stop - 1])
            term = f"{RANGE}{facet.field}", f"{text(low)}..{text(high)}"
            title = f"{text(low)} to {text(high)}".replace("T", " ")
            yield title, term, (codes >= low) & (codes <= high)
    else:
        common = np.sort(found[np.argsort(-counts[found - 1], kind="stable")[:MOST_VALUES]])
        for code in common.tolist():
            yield text(code), (facet.key, text(code)), codes == code
        yield f"{len(found) - len(common):,} others", None, ~np.isin(codes, [0, *common])
    yield "None given", ("missing", facet.field) if facet.field else None, codes == 0


def _measured(
    pool: PoolColumns, evidence: Evidence, title: str, term: Term | None, rows: Mask
) -> PartAccuracy:
    inside = pool.by_ordinal(rows)
    drawn = inside[evidence.audited]
    own = replace(
        evidence,
        remainder=evidence.remainder[inside[evidence.remainder]],
        audited=evidence.audited[drawn],
        truth=evidence.truth[drawn],
    )
    answered, model = int(own.answered.sum()), None
    if answered >= LEAST_ANSWERS and len(own.remainder):
        model = weighted_accuracy(own.guesses == own.truth, own.answered, own.weights)
    return PartAccuracy(
        title=title,
        filter=str(Filter((term,))) if term else None,
        samples=int(np.count_nonzero(rows)),
        remainder=len(own.remainder),
        answered=answered,
        model=model,
    )
