"""Which colours an image has, and which colours change together at its edges."""

import numpy as np

from terralabel.models.features.colour_texture.filters import Floats, f32, flat, kernel

LEVELS = (0.02, 0.1, 0.5, 0.9, 0.98)
BINS = 256


@kernel
def opponents(rgb: Floats) -> Floats:
    """Brightness, red against green, and yellow against blue. Grey gives exact zeros."""
    out = np.empty((3, rgb.shape[1], rgb.shape[2]), np.float32)
    for y in range(rgb.shape[1]):
        for x in range(rgb.shape[2]):
            red, green, blue = rgb[0, y, x], rgb[1, y, x], rgb[2, y, x]
            out[0, y, x] = (red + green + blue) / f32(3)
            out[1, y, x] = red - green
            out[2, y, x] = (red + green) * f32(0.5) - blue
    return out


def log_light(values: Floats) -> Floats:
    """Logarithm of intensity, offset so that noise in the shadows does not blow up."""
    return np.log(np.maximum(values + 16, 1))


def distribution(rgb: Floats, opponent: Floats) -> Floats:
    """Quantiles of brightness, of colour differences and of colour ratios, which shade spares."""
    red, green, blue = log_light(rgb)
    ratios = red - green, green - blue, red - blue, (green - red) + (green - blue)
    planes = np.array([log_light(opponent[0]), opponent[1], opponent[2], *ratios])
    return quantiles(flat(planes)).ravel()


def band_distribution(band: Floats, rgb: Floats) -> Floats:
    """Quantiles of a further band and of its ratio to each displayed one, as in NDVI."""
    light = log_light(band)
    return quantiles(flat(np.array([light, *(light - log_light(rgb))]))).ravel()


def quantiles(rows: Floats) -> Floats:
    """The LEVELS quantiles of each row, to within one of BINS steps across its range."""
    return _quantiles(rows, rows.min(1), rows.max(1))


@kernel
def _quantiles(rows: Floats, lows: Floats, highs: Floats) -> Floats:
    out = np.empty((rows.shape[0], len(LEVELS)), np.float32)
    bins = np.empty(rows.shape[1], np.uint8)
    counts = np.empty(BINS, np.int32)
    for r in range(rows.shape[0]):
        row, low, step = rows[r], lows[r], (highs[r] - lows[r]) / (BINS - 1)
        scale = f32(1 / max(step, 1e-12))
        for i in range(len(row)):
            bins[i] = np.int32((row[i] - low) * scale + f32(0.5))
        for b in range(BINS):
            counts[b] = 0
        for i in range(len(row)):
            counts[bins[i]] += 1
        b, below = 0, 0
        for q in range(len(LEVELS)):
            rank = LEVELS[q] * len(row)
            while below + counts[b] < rank:
                below += counts[b]
                b += 1
            out[r, q] = low + (b - 0.5 + (rank - below) / counts[b]) * step
    return out


@kernel
def gradient_moments(first: Floats, second: Floats, third: Floats) -> Floats:
    """Mean products of three planes' gradients, each plane given as rows dx, dy, as (2, 3, 3).

    The first matrix divides each pixel's products by the strength of its edge and the second by
    the square of it, so that faint texture is heard beside a few strong edges.
    """
    out = np.empty((2, 3, 3), np.float32)
    count = first.shape[1]
    for power in range(2):
        s00 = s01 = s02 = s11 = s12 = s22 = f32(0)
        for i in range(count):
            x0, x1, x2 = first[0, i], second[0, i], third[0, i]
            y0, y1, y2 = first[1, i], second[1, i], third[1, i]
            p00, p11, p22 = x0 * x0 + y0 * y0, x1 * x1 + y1 * y1, x2 * x2 + y2 * y2
            weight = f32(1) / (np.sqrt(p00 + p11 + p22) + f32(0.8))
            weight = weight * weight * f32(8) if power else weight
            s00 += weight * p00
            s11 += weight * p11
            s22 += weight * p22
            s01 += weight * (x0 * x1 + y0 * y1)
            s02 += weight * (x0 * x2 + y0 * y2)
            s12 += weight * (x1 * x2 + y1 * y2)
        for k, total in enumerate((s00, s01, s02, s01, s11, s12, s02, s12, s22)):
            out[power, k // 3, k % 3] = total / count
    return out
