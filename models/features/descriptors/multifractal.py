"""The multifractal spectrum (Xu, Ji and Fermüller): pixels are sorted by how fast a measure grows
around them, and each sort is described by its fractal dimension."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from terralabel.models.features.descriptors.grey import Floats, Pixels, gradients, grey_plane

WINDOWS = np.arange(1, 9)
BINS = 26
LOWEST, HIGHEST = 1.0, 4.0
BOX_DOUBLINGS = 3


def _slope_weights(x: NDArray[Any]) -> NDArray[np.float64]:
    """Weights w such that w @ y is the least-squares slope of y against x."""
    centred = x - x.mean()
    return np.asarray(centred / max(centred @ centred, 1e-12))


def local_exponents(measure: Floats) -> Floats:
    """For each pixel, the slope of log measure against log window size: 2 where it is even."""
    # One grey level is added so that empty windows have a logarithm.
    positive = measure + 1
    exponents = np.full(measure.shape, 2, np.float32)
    for size, weight in zip(WINDOWS.tolist(), _slope_weights(np.log(WINDOWS)), strict=True):
        # An even window stays centred by taking half of each pixel on its rim.
        side = (size / 2 + 0.5 - np.abs(np.arange(-(size // 2), size // 2 + 1))).clip(0, 1) / size
        exponents += float(weight) * np.log(cv2.sepFilter2D(positive, cv2.CV_32F, side, side))
    return exponents


def box_dimensions(bins: NDArray[Any]) -> NDArray[np.float64]:
    """The box-counting dimension of the pixels in each bin; 0 for an empty bin."""
    # A box is one word with a bit for each bin it touches, so all bins are counted at once.
    boxes = np.left_shift(1, bins.astype("<u4"), dtype="<u4")
    counts, boxes_a_side = [], []
    for _ in range(BOX_DOUBLINGS + 1):
        bits = np.unpackbits(boxes.ravel().view(np.uint8), bitorder="little")
        counts.append(bits.reshape(-1, 32).sum(axis=0, dtype=np.uint32)[:BINS])
        boxes_a_side.append(np.sqrt(boxes.size))
        for axis in (0, 1):
            boxes = np.bitwise_or.reduceat(boxes, np.arange(0, boxes.shape[axis], 2), axis)
    return np.asarray(_slope_weights(np.log(boxes_a_side)) @ np.log(np.maximum(counts, 1)))


def multifractal_spectrum(pixels: Pixels) -> Floats:
    """78 values: 26 dimensions each for intensity, gradient and Laplacian."""
    plane = grey_plane(pixels)
    # At one contrast and with pixel noise smoothed away, lighting matters less than the surface.
    plane = (128 + 64 * (plane - plane.mean()) / (plane.std() + 1)).clip(0, 255)
    smooth = np.asarray(cv2.GaussianBlur(plane, (0, 0), 1), np.float32)
    laplacian = np.abs(cv2.Laplacian(smooth, cv2.CV_32F)).astype(np.float32)
    spectra = []
    for measure in (plane, np.hypot(*gradients(smooth)), laplacian):
        bins = (local_exponents(measure) - LOWEST) * (BINS / (HIGHEST - LOWEST))
        spectra.append(box_dimensions(bins.clip(0, BINS - 1)))
    return np.concatenate(spectra, dtype=np.float32)
