"""Per-plane statistics behind the built-in features.

Each takes contiguous float32 planes. Inner loops run along one row, counting up from zero, which
is the shape that LLVM turns into vector instructions.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float32]

LEVELS = (0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.98)
BINS = 256


def _pattern_kind(code: int) -> int:
    turned = (code >> 1) | ((code & 1) << 7)
    return code.bit_count() if (code ^ turned).bit_count() <= 2 else 9


PATTERN_KINDS = np.array([_pattern_kind(code) for code in range(256)], np.uint8)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def quantiles(rows: Floats, lows: Floats, highs: Floats) -> Floats:
    """The LEVELS quantiles of each row, to within 1/BINS of the range from its low to its high."""
    out = np.empty((rows.shape[0], len(LEVELS)), np.float32)
    bins = np.empty(rows.shape[1], np.uint8)
    counts = np.empty(BINS, np.int32)
    for r in range(rows.shape[0]):
        row, low, span = rows[r], lows[r], highs[r] - lows[r]
        scale = np.float32((BINS - 1) / max(span, 1e-6))
        for i in range(len(row)):
            bins[i] = np.int32((row[i] - low) * scale + np.float32(0.5))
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
            out[r, q] = low + (b - 0.5 + (rank - below) / counts[b]) / scale
    return out


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def binary_patterns(plane: Floats, radius: int) -> Floats:
    """Shares of the ten rotation-invariant uniform patterns on a square ring of eight pixels."""
    height, width = plane.shape[0] - 2 * radius, plane.shape[1] - 2 * radius
    codes = np.empty(width, np.uint8)
    counts = np.zeros(256, np.int32)
    for y in range(height):
        up, level, down = plane[y], plane[y + radius], plane[y + 2 * radius]
        north, centre, south = up[radius:], level[radius:], down[radius:]
        north_east, east, south_east = up[2 * radius :], level[2 * radius :], down[2 * radius :]
        for x in range(width):
            c = centre[x]
            codes[x] = (
                (up[x] >= c)
                | (north[x] >= c) << 1
                | (north_east[x] >= c) << 2
                | (east[x] >= c) << 3
                | (south_east[x] >= c) << 4
                | (south[x] >= c) << 5
                | (down[x] >= c) << 6
                | (level[x] >= c) << 7
            )
        for x in range(width):
            counts[codes[x]] += 1
    shares = np.zeros(10, np.float32)
    for code in range(256):
        shares[PATTERN_KINDS[code]] += counts[code] / (height * width)
    return shares


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def structure(plane: Floats) -> Floats:
    """Strength, sparseness and directedness of a plane's edges and spots."""
    height, width = plane.shape[0] - 2, plane.shape[1] - 2
    two, four = np.float32(2), np.float32(4)
    root = size = energy = spot = spot2 = spot3 = np.float32(0)
    cos2 = sin2 = cos4 = sin4 = np.float32(0)
    for y in range(height):
        up, level, down = plane[y], plane[y + 1], plane[y + 2]
        for x in range(width):
            dx, dy = level[x + 2] - level[x], down[x + 1] - up[x + 1]
            lap = level[x + 2] + level[x] + down[x + 1] + up[x + 1] - four * level[x + 1]
            e = dx * dx + dy * dy + np.float32(0.01)
            c, s, m = dx * dx - dy * dy, two * dx * dy, np.sqrt(e)
            root += np.sqrt(m)
            size += m
            energy += e
            spot += abs(lap)
            spot2 += lap * lap
            spot3 += lap * lap * lap
            cos2 += c
            sin2 += s
            cos4 += (c * c - s * s) / e
            sin4 += two * c * s / e
    n = height * width
    spot_rms = np.sqrt(spot2 / n) + 0.05
    out = np.empty(10, np.float32)
    out[0] = np.log(size / n)
    out[1] = 2 * np.log(root / n)
    out[2] = np.log(energy * n / (size * size))
    out[3] = np.log(size * n / (root * root))
    out[4] = np.log(spot_rms)
    out[5] = out[4] - out[0]
    out[6] = spot / n / spot_rms
    out[7] = np.arcsinh(spot3 / n / (spot_rms * spot_rms * spot_rms))
    out[8] = np.sqrt(cos2 * cos2 + sin2 * sin2) / energy
    out[9] = np.sqrt(cos4 * cos4 + sin4 * sin4) / energy
    return out
