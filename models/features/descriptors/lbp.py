"""Rotation-invariant uniform local binary patterns (Ojala, Pietikäinen and Mäenpää)."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from terralabel.models.features.descriptors.grey import Floats, Pixels, grey_plane

RINGS = ((8, 1), (16, 2), (24, 3))


@njit(cache=True, nogil=True)
def _ring_codes(padded: Floats, margin: int, ring: NDArray[np.float64]) -> NDArray[np.uint8]:
    height, width = padded.shape[0] - 2 * margin, padded.shape[1] - 2 * margin
    codes = np.empty((height, width), np.uint8)
    # A whole row is taken at each point of the ring, so that the inner loop vectorises.
    for row in range(height):
        centre = padded[row + margin, margin:]
        ones, changes, last = np.zeros((3, width), np.int32)
        for point in range(len(ring)):
            y, x = ring[point, 0] + margin, ring[point, 1] + margin
            dy, dx = np.float32(y - int(y)), np.float32(x - int(x))
            above, below = padded[row + int(y), int(x) :], padded[row + int(y) + 1, int(x) :]
            for column in range(width):
                top = above[column] + dx * (above[column + 1] - above[column])
                bottom = below[column] + dx * (below[column + 1] - below[column])
                bit = np.int32(top + dy * (bottom - top) >= centre[column])
                ones[column] += bit
                changes[column] += (bit != last[column]) & (point > 0)
                last[column] = bit
        for column in range(width):
            codes[row, column] = ones[column] if changes[column] <= 2 else len(ring) + 1
    return codes


def uniform_codes(plane: Floats, points: int, radius: int) -> NDArray[np.uint8]:
    """For each pixel, how many ring points are at least as bright, or points + 1 if they do not
    form one arc. The image is mirrored at its edges."""
    angles = 2 * np.pi * np.arange(points) / points
    ring = np.round(radius * np.column_stack([-np.sin(angles), np.cos(angles)]), 5)
    return _ring_codes(np.pad(plane, radius + 1, mode="reflect"), radius + 1, ring)


def pattern_histograms(pixels: Pixels) -> Floats:
    """54 values: the share of pixels with each code, on each of three rings."""
    plane = grey_plane(pixels)
    histograms = [
        np.bincount(uniform_codes(plane, points, radius).ravel(), minlength=points + 2)
        for points, radius in RINGS
    ]
    return (np.concatenate(histograms) / plane.size).astype(np.float32)
