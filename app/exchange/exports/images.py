"""A sample as files that a training program reads as the annotator saw it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from terralabel.app.readers.images.encoders import is_plain, plain_file, tiff_file
from terralabel.app.readers.images.pictures import Radiometry, decode, is_lossy, plain_media_type
from terralabel.app.readers.kinds.contract import SampleFile

SUFFIXES = {"image/jpeg": ".jpg", "image/png": ".png"}
LOSSLESS_PIXELS = 1_000_000


class TrainingImage(NamedTuple):
    """`bands` is a TIFF with every band and value, where 8-bit colour cannot hold them."""

    data: bytes
    suffix: str
    bands: bytes | None = None


def exported_image(file: SampleFile, scale: Radiometry) -> TrainingImage:
    """The file itself if it is a plain JPEG or PNG, else an upright 8-bit PNG.

    torchvision ignores EXIF orientation, clips deep values and cannot open many bands. A large
    photograph that was lossy already becomes a JPEG: as a PNG it would be seven times the size.
    """
    photograph = False
    if file.kind.is_image_file or file.image:
        data = file.read()
        # A row's image was not checked at import, as a sample's own file was.
        if media_type := decode(data, 16).media_type if file.image else plain_media_type(data):
            return TrainingImage(data, SUFFIXES[media_type])
        picture = scale.fitted(decode(data))
        photograph = is_lossy(data) and picture.values[:, :, 0].size > LOSSLESS_PIXELS
    else:
        picture = file.picture()
    # The mask is for learning. An export shows the whole picture, as a plain file does.
    pixels = replace(scale, mask=()).pixels(picture)
    if is_plain(pixels) and photograph:
        return TrainingImage(plain_file(pixels, "JPEG"), ".jpg")
    if is_plain(pixels):
        return TrainingImage(plain_file(pixels, "PNG"), ".png")
    shown = pixels[:, :, : 3 if pixels.shape[2] > 2 else 1].clip(0, 255).round().astype(np.uint8)
    bands = picture.values.take(scale.order_of(picture), 2)
    return TrainingImage(plain_file(shown, "PNG"), ".png", tiff_file(bands))
