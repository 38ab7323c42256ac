"""Decode TIFF and 16-bit PNG with GDAL, which keeps every band and every bit."""

import io
import warnings
from typing import Any

import numpy as np
from rasterio.enums import ColorInterp, Resampling
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.io import MemoryFile
from tifffile import TiffFile

from terralabel.app import limits
from terralabel.app.pool.pictures import BACKGROUND, Picture, Pixels, check_dimensions, upright
from terralabel.app.pool.sources import Unreadable

warnings.filterwarnings("ignore", category=NotGeoreferencedWarning)


def decode_deep(data: bytes, driver: str, side: int | None) -> Picture:
    try:
        with MemoryFile(data) as file, file.open(driver=driver) as dataset:
            values = _read(dataset, side)
            whole = values.shape[:2] == dataset.shape
    except RasterioError:
        raise Unreadable("the image is damaged or cut short") from None
    if driver == "GTiff":
        with TiffFile(io.BytesIO(data)) as tiff:
            values = upright(values, tiff.pages.first.tags.valueof("Orientation"))
    return Picture(np.ascontiguousarray(values), whole)


def _read(dataset: Any, side: int | None) -> Pixels:
    check_dimensions(dataset.width, dataset.height)
    if "complex" in dataset.dtypes[0]:
        raise Unreadable("its pixels are complex numbers")
    step = max(1, min(dataset.shape) // (2 * side)) if side else 1
    shape = (dataset.count, dataset.height // step, dataset.width // step)
    if 4 * np.prod(shape, dtype=float) > limits.DECODED_BYTES:
        raise Unreadable(f"it would take more than {limits.DECODED_BYTES // limits.MB} MB decoded")
    if dataset.colorinterp[0] == ColorInterp.palette:
        colors = dataset.colormap(1)
        palette = np.array([colors[entry][:3] for entry in range(len(colors))], np.uint8)
        return np.asarray(palette.take(dataset.read(1, out_shape=shape[1:]), 0, mode="clip"))

    stored = np.moveaxis(dataset.read(out_shape=shape, resampling=Resampling.average), 0, 2)
    missing = np.zeros(stored.shape[:2], bool)
    # Near-infrared is often tagged as alpha; real alpha is mostly clear or solid.
    if dataset.colorinterp[-1] == ColorInterp.alpha and dataset.count in (2, 4):
        alpha = stored[:, :, -1]
        if dataset.driver == "PNG" or np.isin(alpha, (0, alpha.max())).mean() > 0.8:
            stored, missing = stored[:, :, :-1], alpha == 0
    if dataset.nodata is not None:
        missing |= (stored == dataset.nodata).all(axis=2)
    if (missing | ~np.isfinite(stored).any(axis=2)).all():
        raise Unreadable("every pixel is marked as no data")
    if stored.shape[2] == 2:
        stored = stored[:, :, [0, 1, 1]]
    if stored.dtype == np.uint8:
        bits = int(dataset.tags(1, "IMAGE_STRUCTURE").get("NBITS", 8))
        return np.where(missing[:, :, None], BACKGROUND, stored * np.uint8(255 // (2**bits - 1)))
    return np.where(missing[:, :, None], np.float32(np.nan), stored.astype(np.float32))
