"""Stratified random points, and the error matrix that their answers give.

A point keeps the chance that it had of being drawn, and weighs its inverse (Hansen and Hurwitz,
1943). So points drawn from earlier maps still speak for today's, whose classes are the rows of the
matrix (Olofsson et al. 2014; Stehman 2014).
"""

from dataclasses import dataclass

import numpy as np

from terralabel.models.arrays import Integers
from terralabel.models.evaluation.areas import Doubles, estimate_areas
from terralabel.models.evaluation.audit import Estimate

# The stratum of pixels that do not count now, but may later. They get few draws, never none.
ASIDE, MOST_ASIDE = -1, 0.04
# In place of a true class, for a point that nobody could tell.
UNKNOWN = -1


@dataclass(frozen=True, eq=False)
class ErrorMatrix:
    """`shares` add up to 1, with a row for each mapped class and a column for each true one.

    The rest is by class, with 95% intervals. `draws` counts the answers in each row.
    """

    shares: Doubles
    areas: Doubles
    low: Doubles
    high: Doubles
    margins: Doubles
    draws: Integers
    overall: Estimate
    users: list[Estimate | None]
    producers: list[Estimate | None]


def draw_stratified(
    strata: Integers, count: int, rng: np.random.Generator
) -> tuple[Integers, Doubles]:
    """Places in `strata`, and the chance that any one draw had of picking each.

    Half the draws follow the strata's sizes, which suits the overall accuracy, and half go to all
    strata equally, which suits the rare ones. They are shuffled, so one may stop at any.
    """
    names, sizes = np.unique(strata, return_counts=True)
    counted = names != ASIDE
    shares = counted / max(counted.sum(), 1) + counted * sizes / max(sizes[counted].sum(), 1)
    shares = np.where(counted, shares / 2, np.minimum(sizes / sizes.sum(), MOST_ASIDE))
    shares /= shares.sum()
    evenly = (np.arange(count) + rng.random()) / count
    drawn = rng.permutation(np.searchsorted(shares.cumsum()[:-1], evenly, side="right"))
    places = np.zeros(count, np.int64)
    for each in np.unique(drawn):
        mine = drawn == each
        places[mine] = rng.choice(np.flatnonzero(strata == names[each]), mine.sum())
    return places, (shares / sizes)[drawn]


def error_matrix(
    mapped_areas: Doubles,
    mapped: Integers,
    true: Integers,
    weights: Doubles,
    units: Doubles | None = None,
    known_areas: Doubles | float = 0,
) -> ErrorMatrix:
    """The arguments are those of `estimate_areas`, and a true class may be `UNKNOWN`.

    Such points are taken to be like the others, except by the intervals of the overall and the
    user's accuracy, which allow for each being right or wrong. `known_areas` lie beside the mapped
    ones, and are taken as right.
    """
    count, known = len(mapped_areas), true != UNKNOWN
    found = estimate_areas(mapped_areas, mapped[known], true[known], weights[known], units)
    total = (mapped_areas + known_areas).sum() or 1
    sampled, extent = mapped_areas / total, (mapped_areas + known_areas) / total
    shares, below, above = (sampled[:, None] * x for x in (found.shares, found.below, found.above))
    draws, seen = (np.bincount(each[known], minlength=count) for each in (mapped, true))

    asked = np.bincount(mapped, weights, count)
    unknown = np.bincount(mapped, weights * ~known, count) / np.where(asked, asked, 1)
    may_lose, may_gain = unknown * shares.diagonal(), unknown * (sampled - shares.diagonal())
    shares += np.diag(extent - sampled)
    right, down, up = shares.diagonal(), below.diagonal(), above.diagonal()
    overall = _estimate(
        right.sum(),
        np.linalg.norm(down) + may_lose.sum(),
        np.linalg.norm(up) + may_gain.sum(),
        int(known.sum()),
    )
    users = [
        _estimate(hit / size, less / size, more / size, int(n)) if n and size else None
        for hit, less, more, size, n in zip(
            right, down + may_lose, up + may_gain, extent, draws, strict=True
        )
    ]
    producers = [
        _producers(k, shares, below, above, int(n)) if n and shares[:, k].any() else None
        for k, n in enumerate(seen)
    ]
    areas, low, high = (known_areas + each for each in (found.areas, found.low, found.high))
    return ErrorMatrix(shares, areas, low, high, found.margins, draws, overall, users, producers)


def _producers(k: int, shares: Doubles, below: Doubles, above: Doubles, count: int) -> Estimate:
    """Found over found and missed. Each moves to the ends of its interval, and their effects add
    in quadrature: the usual variance is zero when the sample happens to hold no missed point."""
    others = np.arange(len(shares)) != k
    found, missed = shares[k, k], shares[others, k].sum()
    fewer, more = (float(np.linalg.norm(each[others, k])) for each in (below, above))
    value = found / (found + missed)

    def shift(found: float, missed: float) -> float:
        return found / (found + missed) - value if found + missed > 0 else 1

    down = np.hypot(shift(found - below[k, k], missed), shift(found, missed + more))
    up = np.hypot(shift(found + above[k, k], missed), shift(found, missed - fewer))
    return _estimate(value, down, up, count)


def _estimate(value: float, down: float, up: float, count: int) -> Estimate:
    value, low, high = np.clip([value, value - down, value + up], 0, 1).tolist()
    return Estimate(value, low, high, int(count))
