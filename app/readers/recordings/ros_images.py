"""The pixels of ROS's messages Image and CompressedImage."""

from typing import Any

import numpy as np

from terralabel.app.readers.images.pictures import Pixels, decode
from terralabel.app.readers.storage.places import Unreadable

# Where red, green and blue lie in a pixel, and how many values it has.
CHANNELS = {
    **dict.fromkeys(("rgb8", "rgb16"), ([0, 1, 2], 3)),
    **dict.fromkeys(("bgr8", "bgr16", "8uc3"), ([2, 1, 0], 3)),
    **dict.fromkeys(("rgba8", "rgba16"), ([0, 1, 2], 4)),
    **dict.fromkeys(("bgra8", "bgra16", "8uc4"), ([2, 1, 0], 4)),
    **dict.fromkeys(("mono8", "mono16", "8uc1"), ([0, 0, 0], 1)),
}
# OpenCV's conversion, and the values in a pixel. It names a Bayer pattern from its second row.
CONVERSIONS = {
    **dict.fromkeys(("yuv422", "uyvy"), ("YUV2RGB_UYVY", 2)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), ("YUV2RGB_YUY2", 2)),
    **{
        f"bayer_{pattern}{bits}": (f"Bayer{name}2RGB", 1)
        for pattern, name in {"rggb": "BG", "bggr": "RG", "gbrg": "GR", "grbg": "GB"}.items()
        for bits in (8, 16)
    },
}
PLANAR = {"nv12": "YUV2RGB_NV12", "nv21": "YUV2RGB_NV21"}


def pixels_of(message: Any) -> Pixels:
    """(height, width, 3) in 8 bits."""
    if not hasattr(message, "encoding"):
        return _decompressed(message)
    encoding = message.encoding.lower()
    if encoding in CHANNELS:
        order, count = CHANNELS[encoding]
        return _values(message, message.height, count).take(order, 2)
    if encoding in CONVERSIONS:
        conversion, count = CONVERSIONS[encoding]
        return _converted(_values(message, message.height, count), conversion)
    if encoding in PLANAR:
        return _converted(_values(message, message.height * 3 // 2, 1), PLANAR[encoding])
    raise Unreadable(f"its images are encoded as “{encoding[:40]}”, which is no camera's picture")


def _decompressed(message: Any) -> Pixels:
    if "depth" in message.format.lower():
        raise Unreadable("its images are depths, and no camera's pictures")
    values = decode(message.data.tobytes()).values
    values = values if values.dtype == np.uint8 else (np.nan_to_num(values) / 256).astype(np.uint8)
    if (encoding := message.format.partition(";")[0].lower()).startswith("bayer_"):
        return _converted(values[:, :, :1], CONVERSIONS[encoding][0])
    return values.take([0, 1, 2] if values.shape[2] >= 3 else [0, 0, 0], 2)


def _values(message: Any, rows: int, count: int) -> Pixels:
    """Rows may be padded. Of 16 bits, the upper 8 are kept."""
    size = 2 if message.encoding.endswith("16") else 1
    data = message.data[: rows * message.step].reshape(rows, message.step)
    upper = data[:, (size - 1) * (not message.is_bigendian) :: size]
    return np.asarray(upper[:, : message.width * count].reshape(rows, message.width, count))


def _converted(values: Pixels, conversion: str) -> Pixels:
    import cv2

    return cv2.cvtColor(np.ascontiguousarray(values), getattr(cv2, f"COLOR_{conversion}"))
