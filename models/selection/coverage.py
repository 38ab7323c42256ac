"""Margin, density and diversity as one product, after uncertainty herding (arXiv 2412.20644)."""

import numpy as np

from terralabel.models.neighbors.arrays import Floats
from terralabel.models.neighbors.search import distance_to_nearest, squared_distances
from terralabel.models.selection.situation import Picks, Situation

CANDIDATES = 1000
WITNESSES = 2000
SHARPNESS = 3.0


def by_coverage(situation: Situation, count: int) -> Picks:
    """Greedily maximise doubt × density × diversity."""
    doubt = _doubt(situation)
    keys = np.log(doubt) * 2 + situation.rng.gumbel(size=len(doubt))
    drawn = np.argsort(-keys)[: max(WITNESSES, count)]
    rows, doubt = situation.free[drawn], doubt[drawn[: max(CANDIDATES, count)]]
    points = _unit(situation.index.smoothed[rows])
    likeness = np.exp(-SHARPNESS * squared_distances(points[: len(doubt)], points))
    asked = _unit(situation.index.smoothed[situation.asked])
    cover = np.exp(-SHARPNESS * distance_to_nearest(points, asked) ** 2)
    mass = likeness.sum(axis=1)
    gain = np.maximum(likeness - cover, 0).sum(axis=1) * doubt
    chosen, diversity = np.empty(count, np.int64), np.empty(count)
    for turn in range(count):
        # Gains only fall, so one that still leads after its own renewal leads them all.
        while True:
            best = gain.argmax()
            uncovered = np.maximum(likeness[best] - cover, 0).sum()
            gain[best] = uncovered * doubt[best]
            if gain.argmax() == best:
                break
        chosen[turn], diversity[turn], gain[best] = best, uncovered / mass[best], -1
        np.maximum(cover, likeness[best], out=cover)
    return Picks(
        rows[chosen], situation.margin_of(rows[chosen]), mass[chosen] / mass.max(), diversity
    )


def _doubt(situation: Situation) -> Floats:
    margin = situation.margin_of(situation.free)
    rank = np.searchsorted(np.sort(margin), margin) / len(margin)
    doubt: Floats = (1 - rank) ** min(
        12, len(situation.labeled) / 2 / max(situation.class_count, 1)
    )
    return doubt


def _unit(points: Floats) -> Floats:
    unit: Floats = points / np.maximum(np.linalg.norm(points, axis=1, keepdims=True), 1e-9)
    return unit
