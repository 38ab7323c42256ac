"""Class rasters as GeoTIFFs and PNG masks, for a project's exports and for `predict` alike."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from terralabel.app.core.limits import MB
from terralabel.app.core.zip_stream import Member, zip_stream
from terralabel.app.errors import Problem
from terralabel.app.exchange.maps.class_rasters import (
    ClassRaster,
    MapClass,
    drafted,
    new_band,
    read_each,
    spans,
    write_cog,
)

MOST_MASK_CLASSES = 255
# What would lead out of the folder that a zip is unpacked in: a root, a drive, or `..`.
ESCAPE = re.compile(r"^[/\\]|(?<=^[A-Za-z]):|(?<![^/\\])\.\.(?![^/\\])")


class Bundle:
    """Temporary files for one zip. All are made first, so a refusal comes before any output."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._paths = folder, dict[str, Path]()

    def add(self, name: str) -> Path:
        """Where to write the file that the zip will hold under this name."""
        self._paths[name] = self._folder / f"{len(self._paths)}{Path(name).suffix}"
        return self._paths[name]

    def zipped(self) -> Iterator[bytes]:
        return zip_stream(
            Member(name, _pieces(path), compress=path.suffix not in (".tif", ".png"))
            for name, path in self._paths.items()
        )


@contextmanager
def bundle() -> Iterator[Bundle]:
    with TemporaryDirectory() as folder:
        yield Bundle(Path(folder))


def _pieces(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        yield from iter(lambda: file.read(MB), b"")


def as_geotiff(raster: ClassRaster, confidence: bool) -> Iterator[bytes]:
    with bundle() as files:
        _write_geotiff(raster, confidence, path := files.add("map.tif"))
        yield from _pieces(path)


def as_geotiffs(rasters: Iterable[tuple[str, ClassRaster]], confidence: bool) -> Iterator[bytes]:
    with bundle() as files:
        for name, raster in rasters:
            _write_geotiff(raster, confidence, files.add(ESCAPE.sub("_", name)))
        yield from files.zipped()


def _write_geotiff(raster: ClassRaster, confidence: bool, path: Path) -> None:
    with drafted(raster) as draft:
        write_cog(draft.confidence if confidence else draft.classes, path)


def as_masks(
    rasters: Iterable[tuple[str, ClassRaster]], classes: Sequence[MapClass]
) -> Iterator[bytes]:
    """`classes.txt`, and `NAME.png` for each raster."""
    if len(classes) > MOST_MASK_CLASSES:
        raise Problem(
            f"An 8-bit mask holds {MOST_MASK_CLASSES} classes, and there are {len(classes):,}. "
            "GeoTIFFs hold them all: use the format geotiffs."
        )
    with bundle() as files:
        files.add("classes.txt").write_bytes("".join(f"{c.name}\n" for c in classes).encode())
        for name, raster in rasters:
            _write_mask(raster, files.add(ESCAPE.sub("_", name) + ".png"))
        yield from files.zipped()


def _write_mask(raster: ClassRaster, path: Path) -> None:
    """Plain grey: given a palette or a clear value, OpenCV would read colours, not numbers."""
    from rasterio.shutil import copy

    with new_band(band := path.with_suffix(".tif"), raster.layout, "uint8", placed=False) as file:
        file.nodata = None
        for window, (numbers, _) in read_each(raster.read, raster.windows):
            file.write(numbers.astype("uint8"), 1, window=spans(window))
    copy(band, path, driver="PNG")
    band.unlink()
