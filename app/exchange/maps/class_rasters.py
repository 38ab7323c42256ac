"""A class map on its way to a file. It is made a block at a time, and needs no database."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from terralabel.app.readers.scenes.layout import Layout, Window
from terralabel.models.arrays import Floats, Integers

BLOCK = 512
THREADS = 2
# So many windows are held at a time.
AHEAD = 8
DRAFT = {"tiled": True, "blockxsize": BLOCK, "blockysize": BLOCK, "compress": "packbits"}
COG = {"compress": "deflate", "level": 4, "bigtiff": "if_safer", "num_threads": THREADS}

# Class numbers from 1, and confidence in percent. Both are 0 where there is no class.
Bands = tuple[Integers, Integers]
T = TypeVar("T")


class MapClass(NamedTuple):
    name: str
    color: str


@dataclass(frozen=True)
class ClassRaster:
    """The number n stands for `classes[n - 1]`. Several threads call `read` at once."""

    layout: Layout
    classes: Sequence[MapClass]
    read: Callable[[Window], Bands]
    windows: Sequence[Window]


class Draft(NamedTuple):
    """A raster's two bands as temporary GeoTIFFs, from which GDAL makes the other formats."""

    layout: Layout
    legend: Sequence[MapClass]
    classes: Path
    confidence: Path


def bands_of(numbers: Integers, confidence: Floats, by_person: NDArray[np.bool_]) -> Bands:
    """Only a person is 100% sure."""
    percent = np.where(by_person, 100, (100 * confidence).round().clip(1, 99))
    return numbers, percent.astype(np.uint8) * (numbers > 0)


def windows_of(layout: Layout, side: int = 2 * BLOCK) -> list[Window]:
    return [
        Window(x, y, min(side, layout.width - x), min(side, layout.height - y))
        for y in range(0, layout.height, side)
        for x in range(0, layout.width, side)
    ]


def read_each(read: Callable[[Window], T], windows: Sequence[Window]) -> Iterator[tuple[Window, T]]:
    """In order, though several threads read."""
    with ThreadPoolExecutor(THREADS) as threads:
        for start in range(0, len(windows), AHEAD):
            some = windows[start : start + AHEAD]
            yield from zip(some, threads.map(read, some), strict=True)


def open_band(path: Path, mode: str = "r", **profile: Any) -> Any:
    import rasterio

    with warnings.catch_warnings(action="ignore", category=rasterio.errors.NotGeoreferencedWarning):
        return rasterio.open(path, mode, "GTiff", **profile)


def new_band(path: Path, layout: Layout, dtype: Any, placed: bool = True) -> Any:
    """An empty file of the layout's size. Unless `placed`, its coordinates are pixels."""
    from affine import Affine

    transform = Affine(*layout.transform)
    grid = {"crs": layout.crs} | ({} if transform.is_identity else {"transform": transform})
    size = {"width": layout.width, "height": layout.height, "count": 1, "bigtiff": "if_safer"}
    return open_band(path, "w+", dtype=dtype, nodata=0, **size, **(grid if placed else {}), **DRAFT)


@contextmanager
def drafted(raster: ClassRaster) -> Iterator[Draft]:
    with TemporaryDirectory() as folder:
        paths = Path(folder, "classes.tif"), Path(folder, "confidence.tif")
        _write_bands(raster, *paths)
        yield Draft(raster.layout, raster.classes, *paths)


def _write_bands(raster: ClassRaster, *paths: Path) -> None:
    numbered = dict(enumerate(raster.classes, 1))
    with (
        new_band(paths[0], raster.layout, np.min_scalar_type(len(numbered))) as classes,
        new_band(paths[1], raster.layout, np.uint8) as confidence,
    ):
        colours = {n: (*bytes.fromhex(each.color[1:]), 255) for n, each in numbered.items()}
        classes.write_colormap(1, {0: (0, 0, 0, 0), **colours})
        classes.update_tags(1, **{f"CLASS_{n}": each.name for n, each in numbered.items()})
        classes.descriptions, confidence.descriptions = ("class",), ("confidence",)
        confidence.units = ("percent",)
        for window, bands in read_each(raster.read, raster.windows):
            for file, values in zip((classes, confidence), bands, strict=True):
                file.write(values.astype(file.dtypes[0]), 1, window=spans(window))


def spans(window: Window) -> tuple[tuple[int, int], tuple[int, int]]:
    """A window as rasterio takes it: its rows, then its columns."""
    return (window.y, window.y + window.height), (window.x, window.x + window.width)


def write_cog(band: Path, path: Path) -> None:
    """Overviews pick pixels, since the mean of two class numbers would be a third class."""
    from rasterio.shutil import copy

    with open_band(band) as source:
        copy(source, path, driver="COG", resampling="nearest", **COG)
