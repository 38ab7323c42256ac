"""Shape: Hu's moments of the brightness, and which way the edges run."""

import cv2
import numpy as np

from terralabel.models.features.descriptors.grey import Floats, Pixels, gradients, grey_plane

DIRECTIONS = 18
#: Each invariant's degree as a polynomial in the moments.
HU_DEGREES = np.array([1, 2, 2, 2, 4, 3, 4])


def hu_moments(plane: Floats) -> Floats:
    """Seven values unchanged by moving, turning or enlarging a figure on black."""
    moments = cv2.moments(plane.astype(np.float64) / max(float(plane.max()), 1.0))
    invariants = cv2.HuMoments(moments).ravel()
    # Roots bring them to one scale. The usual logarithm would leap wherever one crosses zero.
    return np.asarray(np.sign(invariants) * np.abs(invariants) ** (1 / HU_DEGREES), np.float32)


def edge_directions(plane: Floats) -> Floats:
    """The share of gradient strength in each 10° of direction; all zero on a flat image."""
    along_x, along_y = gradients(plane)
    sector = np.rint(np.arctan2(along_y, along_x) * (DIRECTIONS / np.pi)).astype(int) % DIRECTIONS
    strength = np.bincount(sector.ravel(), np.hypot(along_x, along_y).ravel(), DIRECTIONS)
    return np.asarray(strength / max(strength.sum(), 1.0), np.float32)


def shape_features(pixels: Pixels) -> Floats:
    """25 values."""
    plane = grey_plane(pixels)
    return np.concatenate([hu_moments(plane), edge_directions(plane)])
