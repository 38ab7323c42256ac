"""Local binary patterns (Ojala, Pietikäinen and Mäenpää 2002) on each pixel's eight neighbours."""

import numpy as np

from terralabel.models.features.colour_texture.filters import Floats, kernel


def _kind(code: int) -> int:
    """The count of ones, if they form one arc around the ring; else 9."""
    turned = (code >> 1) | ((code & 1) << 7)
    return code.bit_count() if (code ^ turned).bit_count() <= 2 else 9


KINDS = np.array([_kind(code) for code in range(256)], np.uint8)


@kernel
def binary_patterns(plane: Floats) -> Floats:
    """Shares of the ten rotation-invariant uniform patterns among the plane's inner pixels."""
    height, width = plane.shape[0] - 2, plane.shape[1] - 2
    codes = np.empty(width, np.uint8)
    counts = np.zeros(256, np.int32)
    for y in range(height):
        up, level, down = plane[y], plane[y + 1], plane[y + 2]
        for x in range(width):
            centre = level[x + 1]
            codes[x] = (
                (up[x] >= centre)
                | (up[x + 1] >= centre) << 1
                | (up[x + 2] >= centre) << 2
                | (level[x + 2] >= centre) << 3
                | (down[x + 2] >= centre) << 4
                | (down[x + 1] >= centre) << 5
                | (down[x] >= centre) << 6
                | (level[x] >= centre) << 7
            )
        for x in range(width):
            counts[codes[x]] += 1
    shares = np.zeros(10, np.float32)
    for code in range(256):
        shares[KINDS[code]] += counts[code] / (height * width)
    return shares
