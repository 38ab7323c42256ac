"""A sample as an image that a browser shows correctly."""

import io

import numpy as np
from PIL import Image

from terralabel.app.pool.pictures import BACKGROUND, Picture, Pixels, Radiometry, decode, stretch
from terralabel.app.pool.samples import SampleFile

LOSSLESS_SIDE = 512


def browser_image(file: SampleFile, radiometry: Radiometry, side: int) -> tuple[bytes, str]:
    """The bytes and media type of the sample, at most `side` pixels long."""
    data = file.read()
    picture = decode(data, side)
    if picture.media_type and picture.whole and max(picture.values.shape[:2]) <= side:
        return data, picture.media_type
    shown = visible(picture, radiometry)
    image = Image.fromarray(shown[:, :, 0] if shown.shape[2] == 1 else shown)
    image.thumbnail((side, side))
    encoded = io.BytesIO()
    if max(image.size) <= LOSSLESS_SIDE:
        image.save(encoded, "PNG", compress_level=1)
        return encoded.getvalue(), "image/png"
    image.save(encoded, "JPEG", quality=90)
    return encoded.getvalue(), "image/jpeg"


def visible(picture: Picture, radiometry: Radiometry) -> Pixels:
    """The first three bands in 8 bits, on the project's scale unless that would hide the image."""
    values = picture.values[:, :, :3]
    own = picture.value_range()
    if own is None:
        return values
    low, high = radiometry.low or 0, radiometry.high or 0
    if (
        min(own[1], high) - max(own[0], low) < 0.1 * max(high - low, own[1] - own[0])
        and own[1] > own[0]
    ):
        low, high = own
    shown = stretch(values, low, high).clip(0, 255).round().astype(np.uint8)
    shown[np.isnan(values)] = BACKGROUND
    return shown
