"""The one plane of brightness that every descriptor reads."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[Any]
Floats = NDArray[np.float32]

LONGEST_SIDE = 256
LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def grey_plane(pixels: Pixels) -> Floats:
    """Brightness from 0 to 255, shrunk if need be so that a descriptor's cost is bounded."""
    if pixels.ndim != 3 or pixels.size == 0:
        raise ValueError(f"pixels must have shape (height, width, bands), not {pixels.shape}")
    values = np.nan_to_num(pixels.astype(np.float32), copy=False).clip(0, 255)
    # Weighing differences from green keeps a grey image saved as RGB exactly as it was.
    if values.shape[2] == 3:
        plane = values[..., 1] + (values - values[..., 1:2]) @ LUMA
    else:
        plane = values.mean(axis=2)
    scale = LONGEST_SIDE / max(plane.shape)
    if scale < 1:
        height, width = (max(1, round(side * scale)) for side in plane.shape)
        plane = cv2.resize(plane, (width, height), interpolation=cv2.INTER_AREA)
    return np.ascontiguousarray(plane.clip(0, 255), np.float32)


def gradients(plane: Floats) -> tuple[Floats, Floats]:
    """Sobel slopes along x and y, in grey levels a pixel."""
    along_x = cv2.Sobel(plane, cv2.CV_32F, 1, 0, scale=1 / 8)
    along_y = cv2.Sobel(plane, cv2.CV_32F, 0, 1, scale=1 / 8)
    return np.asarray(along_x, np.float32), np.asarray(along_y, np.float32)
