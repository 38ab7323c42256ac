"""The built-in features: colour, texture and layout statistics that need no download."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from terralabel.models.features.colour_texture import colour, regions
from terralabel.models.features.colour_texture.filters import (
    BLUR,
    DERIVATIVES,
    Floats,
    correlate,
    flat,
    halve,
)
from terralabel.models.features.colour_texture.patterns import binary_patterns
from terralabel.models.features.colour_texture.texture import (
    analyse,
    modulation,
    statistics,
)

VERSION = "colour-texture-2"
SIDE = 128
LEAST_SIDE = 32
# Far outside the 0..255 scale, yet low enough that no product of derivatives overflows float32.
LIMIT = 1e5

# glibc hands freed memory back to the system beyond twice the largest block it has seen freed.
# Without this one, every image's scratch arrays are faulted in afresh, which doubles the time.
np.empty(8 << 20, np.uint8)


def describe(pixels: NDArray[Any]) -> Floats:
    """Describe an (H, W, B) image on a 0..255 scale; the length depends on max(B, 3) alone."""
    planes = _planes(pixels)
    halved = halve(planes)
    rgb = halved[:3]
    full, half = colour.opponents(planes[:3]), colour.opponents(rgb)
    quarter = halve(np.concatenate([correlate(plane, BLUR) for plane in half]))

    fine, soft = analyse(full[0], 4), analyse(correlate(full[0], BLUR)[0], 3)
    medium, coarse = analyse(half[0], 3), analyse(quarter[0], 2)
    red_green, yellow_blue = analyse(half[1], 1), analyse(half[2], 1)

    gradients = [
        (fine.derivatives, *(correlate(plane, DERIVATIVES[:2]) for plane in full[1:])),
        (medium.derivatives, red_green.derivatives, yellow_blue.derivatives),
        (coarse.derivatives, *(correlate(plane, DERIVATIVES[:2]) for plane in quarter[1:])),
    ]
    moments = np.array([colour.gradient_moments(*map(flat, level)) for level in gradients])
    parts: list[NDArray[np.floating]] = [
        colour.distribution(rgb, half),
        regions.log_euclidean(moments, 0.025),
        regions.region_covariance(quarter, fine, medium, red_green, yellow_blue),
        np.sqrt(binary_patterns(full[0])),
    ]
    for scale in fine, soft, medium, coarse, red_green, yellow_blue:
        parts += statistics(scale)
    parts += map(modulation, [*fine.fields[1:4], *medium.fields[1:3], coarse.fields[1]])
    parts += regions.layout(quarter[0], medium.fields[1])
    for band in halved[3:]:
        parts += [colour.band_distribution(band, rgb), *statistics(analyse(band, 1))]
    # Rounding makes a constant feature, such as colour in a grey pool, exactly constant. Otherwise
    # standardising would blow its rounding errors up to the size of a real feature.
    return np.concatenate(parts).round(5).astype(np.float32)


def _planes(pixels: NDArray[Any]) -> Floats:
    """At least three (H, W) planes, with sides from LEAST_SIDE to SIDE that divide by four."""
    height, width, bands = pixels.shape
    shrink = min(1, SIDE / max(height, width))
    rows, columns = (max(LEAST_SIDE, round(side * shrink)) for side in (height, width))
    # The last few pixels are cropped, since resampling by so little would blur fine texture.
    planes = np.empty((max(bands, 3), rows - rows % 4, columns - columns % 4), np.float32)
    for band in range(bands):
        plane = pixels[:, :, band]
        if pixels.dtype != np.uint8:
            plane = plane.clip(-LIMIT, LIMIT)
        if (rows, columns) != (height, width):
            plane = plane.astype(np.float32)
            plane = cv2.resize(plane, (columns, rows), interpolation=cv2.INTER_AREA)
        planes[band] = plane[: planes.shape[1], : planes.shape[2]]
    planes[bands:] = planes[0]
    return planes
