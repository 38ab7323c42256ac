"""An ordinary image, read like a scene. It is decoded whole, and upright."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from terralabel.app.readers.images.pictures import RAW, Picture, Pixels, decode
from terralabel.app.readers.images.tiff import Mask
from terralabel.app.readers.recordings.stills import Still, read_still
from terralabel.app.readers.scenes.layout import Layout, Part, Window
from terralabel.app.readers.storage.places import CHANGED, Place, Unreadable


def photo_layout(place: Place, part: Part) -> Layout:
    stamp = place.stamp_of(part.name)
    picture = _decoded(place, part.name, part.still, stamp)
    height, width, bands = picture.values.shape
    parts = (replace(part, stamp=stamp, is_photo=True),)
    grid = Layout(parts, width, height, None, (1, 0, 0, 0, 1, 0), False, bands, picture.band_names)
    return replace(grid, sensor="", notes=picture.notes)


def read_photo(
    place: Place, part: Part, window: Window, shape: tuple[int, int]
) -> tuple[Pixels, Mask]:
    whole = _decoded(place, part.name, part.still, place.stamp_of(part.name)).values
    x, y, width, height = window
    values = whole[y : y + height, x : x + width]
    if values.shape[:2] != (height, width):
        raise Unreadable(CHANGED)
    if shape != (height, width):
        for axis, count in enumerate(shape):
            middles = (np.arange(count) + 0.5) * values.shape[axis] / count
            values = values.take(middles.astype(int), axis)
    is_fill = np.isin(values, part.fills) if part.fills else np.isnan(values)
    return values, np.asarray(is_fill.all(2))


@lru_cache(maxsize=2)
def _decoded(place: Place, name: str, still: Still | None, _version: str) -> Picture:
    picture = decode(read_still(place, name, still) if still else place.read(name))
    if picture.is_preview:
        raise Unreadable(RAW)
    return picture
