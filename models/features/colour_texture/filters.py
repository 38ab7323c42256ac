"""Filtering and shrinking of float32 planes.

Inner loops in this package run along one contiguous row, counting up from zero, which is the shape
that LLVM turns into vector instructions.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float32]
# A bare Python float would promote a kernel's arithmetic to float64 and halve its speed.
f32 = np.float32

kernel = njit(cache=True, nogil=True, fastmath=True, error_model="numpy")

_SLOPE, _BEND = np.array([-1, 0, 1]), np.array([1, -2, 1])
# Smoothing across each derivative, by these weights, makes it nearly the same in all directions.
_ACROSS_SLOPE, _ACROSS_BEND = np.array([3, 10, 3]) / 16, np.array([1, 10, 1]) / 12
_DX, _DXX = np.outer(_ACROSS_SLOPE, _SLOPE), np.outer(_ACROSS_BEND, _BEND)

# dx, dy, the Laplacian dxx + dyy, and the Hessian's directed part: dxx − dyy and 2 dxy.
DERIVATIVES = np.array(
    [_DX, _DX.T, _DXX + _DXX.T, _DXX - _DXX.T, np.outer(_SLOPE, _SLOPE) / 2], np.float32
)
BLUR = np.array([np.outer([1, 2, 1], [1, 2, 1]) / 16], np.float32)


@kernel
def correlate(plane: Floats, stencils: Floats) -> Floats:
    """An (H, W) plane under K 3 × 3 stencils, as (K, H, W). Edge pixels repeat outwards."""
    height, width = plane.shape
    stride = width + 2
    padded = np.empty((height + 2) * stride, np.float32)
    for y in range(height + 2):
        source, target = plane[min(max(y - 1, 0), height - 1)], padded[y * stride :]
        target[0], target[width + 1] = source[0], source[width - 1]
        for x in range(width):
            target[x + 1] = source[x]
    # The padded plane is filtered as one long row; the values that straddle two rows are dropped.
    up, level, down = padded, padded[stride:], padded[2 * stride :]
    row = np.empty(height * stride - 2, np.float32)
    out = np.empty((len(stencils), height, width), np.float32)
    for k in range(len(stencils)):
        a, b, c = stencils[k, 0]
        d, e, f = stencils[k, 1]
        g, h, j = stencils[k, 2]
        for i in range(len(row)):
            row[i] = (
                (a * up[i] + b * up[i + 1] + c * up[i + 2])
                + (d * level[i] + e * level[i + 1] + f * level[i + 2])
                + (g * down[i] + h * down[i + 1] + j * down[i + 2])
            )
        for y in range(height):
            source, target = row[y * stride :], out[k, y]
            for x in range(width):
                target[x] = source[x]
    return out


@kernel
def halve(maps: Floats) -> Floats:
    """Means of 2 × 2 blocks in each of (K, H, W) maps; an odd last row or column is dropped."""
    count, height, width = maps.shape
    out = np.empty((count, height // 2, width // 2), np.float32)
    for k in range(count):
        for y in range(height // 2):
            upper, lower, target = maps[k, 2 * y], maps[k, 2 * y + 1], out[k, y]
            for x in range(width // 2):
                block = upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1]
                target[x] = f32(0.25) * block
    return out


def flat(maps: Floats) -> Floats:
    """(K, H, W) maps seen as K rows."""
    return maps.reshape(len(maps), -1)
