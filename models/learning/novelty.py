"""Novelty detection, on two signs: a sample lies apart from the pool, and no class scores high.

A new class often lies between known ones, where it is not isolated but its scores are weak.
"""

import numpy as np
from numpy.typing import NDArray

from terralabel.models.arrays import Floats
from terralabel.models.neighbors.index import UNFAMILIAR_SHARE
from terralabel.models.neighbors.search import squared_norms

# Keeps a sign that hardly varies over the pool from being magnified.
LEAST_RANGE = 0.02
# Strong scores do not excuse isolation: a darkened image may well score high for some class.
ISOLATION_ALONE = 1.5


def weakness(scores: Floats) -> Floats:
    """0 where one class takes the whole score, and more the more classes share it."""
    return 1 - np.sqrt(squared_norms(scores))


def fit_novelty(isolation: Floats, weak: Floats, share: float = UNFAMILIAR_SHARE) -> Floats:
    """Each sign's median, then each one's range, then the limit that `share` of them exceed."""
    usual, rare = np.quantile([isolation, weak], [0.5, 1 - share], axis=1)
    scales = np.append(usual, np.maximum(rare - usual, LEAST_RANGE))
    return np.append(scales, np.quantile(_novelty_score(scales, isolation, weak), 1 - share))


def is_novel(novelty: Floats, isolation: Floats, weak: Floats) -> NDArray[np.bool_]:
    return np.asarray(_novelty_score(novelty[:4], isolation, weak) > novelty[4])


def _novelty_score(scales: Floats, isolation: Floats, weak: Floats) -> Floats:
    apart, unclaimed = (np.stack([isolation, weak]) - scales[:2, None]) / scales[2:, None]
    score: Floats = np.maximum(apart + unclaimed, ISOLATION_ALONE * apart)
    return score
