"""Margin, density and diversity as one product, after uncertainty herding (arXiv 2412.20644).

Uncertain free samples are drawn as references. A candidate's density is its similarity summed over
them, and its diversity the share of that sum which no labeled, pending or picked sample covers.
"""

import numpy as np

from terralabel.models.arrays import Floats, Integers, chunks
from terralabel.models.neighbors.search import distance_to_nearest, squared_distances
from terralabel.models.selection.state import Picks, SelectionState, Strategy

CANDIDATES = 1000
REFERENCES = 2000
# Similarity is exp(−γ·distance²).
GAMMA = 4.0
LABELS_PER_POWER = 6
HIGHEST_POWER = 20
# The mean confidences between which the search for rare classes sets in.
MASTERED = 0.65, 0.85
# Density then loses this much of its power, so that a small cluster unlike all labels outranks
# one more corner of a large class.
DENSITY_FADE = 0.75
# Added to each class's predicted size, so that a class of one sample does not take every pick.
SIZE_PRIOR = 5


def by_coverage(
    state: SelectionState, count: int, weights: tuple[float, float, float] = (1, 1, 1)
) -> Picks:
    """Greedily maximise uncertainty × density × diversity, each raised to its weight."""
    mastery = _mastery(state)
    uncertainty = (_uncertainty(state) * _rarity(state) ** mastery) ** weights[0]
    drawn = np.argsort(
        np.log(state.rng.exponential(size=len(uncertainty))) - 2 * np.log(uncertainty)
    )
    rows = state.free[drawn[: max(REFERENCES, count)]]
    uncertainty = uncertainty[drawn[: max(CANDIDATES, count)]]
    references = _directions(state, rows)
    asked = _directions(state, state.asked)
    similarity = np.exp(-GAMMA * squared_distances(references[: len(uncertainty)], references))
    cover = np.exp(-GAMMA * distance_to_nearest(references, asked) ** 2)
    mass = similarity.sum(axis=1)
    density = mass / mass.max()
    base_gain = uncertainty * density ** (weights[1] * (1 - DENSITY_FADE * mastery))

    def diversity_of(candidates: slice) -> Floats:
        share: Floats = np.maximum(similarity[candidates] - cover, 0).sum(axis=1) / mass[candidates]
        return share.clip(max=1)

    gain = base_gain * diversity_of(slice(None)) ** weights[2]
    chosen, diversity = np.empty(count, np.int64), np.empty(count)
    for turn in range(count):
        # Lazy greedy search: gains only fall, so a leader that still leads when updated is best.
        best = -1
        while (leader := int(gain.argmax())) != best:
            best = leader
            diversity[turn] = diversity_of(slice(best, best + 1))[0]
            gain[best] = base_gain[best] * diversity[turn] ** weights[2]
        chosen[turn], gain[best] = best, -1
        np.maximum(cover, similarity[best], out=cover)
    return Picks(rows[chosen], state.margin_of(rows[chosen]), density[chosen], diversity)


def _uncertainty(state: SelectionState) -> Floats:
    """The share of free samples with a margin at least as large, to a power that grows with labels.

    So the first picks map the pool, and later ones follow the margin.
    """
    margin = state.margin_of(state.free)
    share: Floats = 1 - np.searchsorted(np.sort(margin), margin) / len(margin)
    labels_per_class = len(state.labeled) / max(state.class_count, 1)
    return share ** min(HIGHEST_POWER, labels_per_class / LABELS_PER_POWER)


def _mastery(state: SelectionState) -> float:
    """From 0 to 1: how well the common classes are learnt, so that rare ones are worth a search."""
    if state.probabilities is None or state.class_count < 2:
        # Pretrained features tend to keep the common classes apart from the start.
        return float(state.index.features.learned is not None)
    return float(np.interp(state.probabilities.max(axis=1).mean(), MASTERED, (0, 1)))


def _rarity(state: SelectionState) -> Floats:
    """For each free sample, how many times smaller than usual its two likeliest classes are.

    A rare class has few uncertain samples, so by margin alone it would get few labels.
    """
    rarity = np.ones(len(state.free))
    if state.probabilities is not None and state.class_count > 1:
        winners = state.probabilities.argmax(axis=1)
        sizes = SIZE_PRIOR + np.bincount(winners, minlength=state.class_count)
        by_class = np.maximum(np.median(sizes) / sizes, 1)
        for part in chunks(len(rarity), state.class_count):
            others, first = state.probabilities[state.free[part]], winners[state.free[part]]
            others[np.arange(len(first)), first] = -1
            rarity[part] = np.maximum(by_class[first], by_class[others.argmax(axis=1)])
    return rarity


def _directions(state: SelectionState, rows: Integers) -> Floats:
    """Unit vectors whose squared distance is the weighted mean of that in each space."""
    parts = []
    for space, weight in state.spaces or [(state.index, 1.0)]:
        points = space.smoothed[rows]
        parts.append(
            weight**0.5 * points / np.linalg.norm(points, axis=1, keepdims=True).clip(1e-9)
        )
    return np.hstack(parts)


COVERAGE = Strategy(
    "Doubtful and new",
    "Asks about samples that the model doubts, that stand for many others, and that are unlike "
    "any with a label. It needs the fewest labels.",
    by_coverage,
)
