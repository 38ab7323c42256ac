"""Uncertainty, density and diversity, added up (Gu et al.)."""

import numpy as np

from terralabel.models.selection.criteria import distance_to_asked, min_max, sparseness
from terralabel.models.selection.state import Picks, SelectionState, Strategy

CANDIDATES = 5000


def by_three_criteria(
    state: SelectionState, count: int, weights: tuple[float, float, float] = (1, 1, 1)
) -> Picks:
    """Maximise (1 − margin) + density + diversity, each min-max scaled over the candidates.

    Diversity is renewed after every pick, or a batch would be copies of its best sample.
    """
    candidates = state.shuffled(max(CANDIDATES, count))
    points = state.index.points[candidates]
    margin = min_max(state.margin_of(candidates))
    density = 1 - min_max(sparseness(state, candidates))
    distance = distance_to_asked(state, candidates)
    base_gain = weights[0] * (1 - margin) + weights[1] * density
    chosen, diversities = np.empty(count, np.int64), np.empty(count)
    for turn in range(count):
        diversity = min_max(distance) if np.isfinite(distance[0]) else np.ones_like(distance)
        best = chosen[turn] = np.argmax(base_gain + weights[2] * diversity)
        diversities[turn] = diversity[best]
        base_gain[best] = -np.inf
        np.minimum(distance, np.linalg.norm(points - points[best], axis=1), out=distance)
    return Picks(candidates[chosen], margin[chosen], density[chosen], diversities)


THREE_CRITERIA = Strategy(
    "The plain method",
    "Adds up three scores: how close the vote is, how many look-alikes a sample has, and how "
    "far it is from any label.",
    by_three_criteria,
)
