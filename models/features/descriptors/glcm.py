"""Grey-level co-occurrence (Haralick): how often two levels lie a fixed step apart."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from terralabel.models.features.descriptors.grey import Floats, Pixels, grey_plane

LEVELS = 32
DISTANCES = (1, 2, 4)
ANGLES = tuple(np.pi / 4 * np.arange(4))
PROPERTIES = ("contrast", "dissimilarity", "homogeneity", "ASM", "energy", "correlation")
STEPS = np.array(
    [(round(d * np.sin(angle)), round(d * np.cos(angle))) for d in DISTANCES for angle in ANGLES]
)


@njit(cache=True, nogil=True)
def _count_pairs(levels: NDArray[np.uint8], steps: NDArray[np.int64]) -> NDArray[np.float64]:
    height, width = levels.shape
    counts = np.zeros((len(steps), LEVELS, LEVELS))
    for step in range(len(steps)):
        down, right = steps[step, 0], steps[step, 1]
        for row in range(height - down):
            for column in range(max(0, -right), min(width, width - right)):
                counts[step, levels[row, column], levels[row + down, column + right]] += 1
    return counts


def properties_by_angle(levels: NDArray[np.uint8]) -> NDArray[np.float64]:
    """The six properties of the symmetric matrices, as (property, distance, angle)."""
    counts = _count_pairs(levels, STEPS)
    p = (counts + counts.transpose(0, 2, 1)).reshape(len(STEPS), -1)
    p /= np.maximum(p.sum(axis=1, keepdims=True), 1)
    i, j = np.indices((LEVELS, LEVELS), float).reshape(2, -1)
    contrast = p @ (i - j) ** 2
    variance = p @ i**2 - (p @ i) ** 2
    second_moment = (p**2).sum(axis=1)
    values = [
        contrast,
        p @ np.abs(i - j),
        p @ (1 / (1 + (i - j) ** 2)),
        second_moment,
        np.sqrt(second_moment),
        # contrast = 2 (variance − covariance), and a flat image counts as fully correlated.
        1 - contrast / np.maximum(2 * variance, 1e-12),
    ]
    return np.reshape(values, (len(PROPERTIES), len(DISTANCES), len(ANGLES)))


def cooccurrence_properties(pixels: Pixels) -> Floats:
    """36 values: the mean, then the range, over angles of each property at each distance."""
    values = properties_by_angle((grey_plane(pixels) * (LEVELS / 256)).astype(np.uint8))
    return np.concatenate([values.mean(axis=2), np.ptp(values, axis=2)], None, dtype=np.float32)
