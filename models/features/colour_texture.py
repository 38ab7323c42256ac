"""The built-in features: colour and texture statistics that need no download."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from terralabel.models.features.kernels import Floats, binary_patterns, quantiles, structure

VERSION = "colour-texture-0"
SIDE = 128
LEAST_SIDE = 32
# Far outside the 0..255 scale, yet low enough that sums of fourth powers stay within float32.
LIMIT = 1e4


def describe(pixels: NDArray[Any]) -> Floats:
    """Describe an (H, W, B) image on a 0..255 scale; the length depends on max(B, 3) alone."""
    planes = _planes(pixels)
    red, green, blue = planes[:3]
    chroma = [red - green, (red + green) / 2 - blue]
    pyramid = [(red + green + blue) / 3]
    for _ in range(3):
        pyramid.append(_halve(pyramid[-1]))
    parts = [_distribution(np.stack([red, green, blue, *chroma]))]
    for level, radius in (0, 1), (0, 2), (1, 2), (2, 2):
        parts.append(np.sqrt(binary_patterns(pyramid[level], radius)))
    parts += [structure(plane) for plane in (*pyramid, *map(_halve, chroma))]
    for band in planes[3:]:
        parts += [_distribution(np.stack([band, band - pyramid[0]])), structure(band)]
    return np.concatenate(parts)


def _planes(pixels: NDArray[Any]) -> Floats:
    height, width, bands = pixels.shape
    shrink = min(1, SIDE / max(height, width))
    size = max(LEAST_SIDE, round(width * shrink)), max(LEAST_SIDE, round(height * shrink))
    planes = np.empty((max(bands, 3), size[1], size[0]), np.float32)
    for band in range(bands):
        plane = pixels[:, :, band].astype(np.float32).clip(-LIMIT, LIMIT)
        planes[band] = cv2.resize(plane, size, interpolation=cv2.INTER_AREA)
    planes[bands:] = planes[0]
    return planes


def _halve(plane: Floats) -> Floats:
    size = plane.shape[1] // 2, plane.shape[0] // 2
    return np.asarray(cv2.resize(plane, size, interpolation=cv2.INTER_AREA), np.float32)


def _distribution(planes: Floats) -> Floats:
    rows = planes.reshape(len(planes), -1)
    levels = quantiles(rows, rows.min(1), rows.max(1))
    spreads = np.log(0.5 + levels[:, [4, 6]] - levels[:, [2, 0]])
    return np.concatenate([levels.ravel(), spreads.ravel()])
