"""Turn any source into named pixels or rows, with no database: for predictions and exports."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from terralabel.app.pool.options import Options
from terralabel.app.pool.pictures import Pixels, Radiometry, decode
from terralabel.app.pool.rows.table import read_table
from terralabel.app.pool.scenes.finding import Found, find_scenes
from terralabel.app.pool.scenes.layout import Part, Window
from terralabel.app.pool.sources import Place, Unreadable
from terralabel.app.sheets.reading import is_sheet
from terralabel.models.neighbors.arrays import Floats

NOT_A_TABLE = "it is not a CSV or Excel table, and this project holds rows of a table"
NOT_AN_IMAGE = "it is a table, and this project holds images"


@dataclass(frozen=True)
class Reading:
    """How a project reads its samples. One of rows has `columns`, each with its categories."""

    radiometry: Radiometry = field(default_factory=Radiometry)
    tile_size: int | None = None
    columns: dict[str, list[str]] = field(default_factory=dict)

    def to_json(self) -> dict[str, Any]:
        return dict(_READING.dump_python(self, mode="json"))

    @staticmethod
    def from_json(stored: dict[str, Any]) -> "Reading":
        return _READING.validate_python(stored)


_READING = TypeAdapter(Reading)


@dataclass(frozen=True)
class Item:
    """An image's `pixels` for each side asked for, a table's `row`, or a file's `fault`."""

    name: str
    pixels: dict[int, Pixels] = field(default_factory=dict)
    row: Floats | None = None
    fault: str | None = None
    # Of a tile, in its scene.
    window: Window | None = None


def read_source(place: Place, reading: Reading, sides: Sequence[int]) -> Iterator[Item]:
    """Every sample of a file, folder, zip, scene or table, ready for the project's features.

    `sides` are the extractors' sides. With a tile size, a raster larger than a tile is cut.
    """
    names = sorted(place.entries())
    tiled = reading.tile_size and not reading.columns
    found = find_scenes(names, place.name) if tiled else Found({}, names)
    # Beside a table lie its images, and beside images their label files.
    wanted = [name for name in found.others if is_sheet(name) == bool(reading.columns)]
    for name in wanted if wanted or found.scenes else found.others:
        try:
            yield from read_file(name, place.read(name), reading, sides)
        except Unreadable as reason:
            yield Item(name, fault=str(reason))
    for name, parts in found.scenes.items():
        try:
            yield from _tiles(place, name, parts, reading, sides)
        except Unreadable as reason:
            yield Item(name, fault=str(reason))


def read_file(name: str, data: bytes, reading: Reading, sides: Sequence[int]) -> Iterator[Item]:
    """One image, or the rows of a table. Raises `Unreadable`."""
    if is_sheet(name) != bool(reading.columns):
        raise Unreadable(NOT_A_TABLE if reading.columns else NOT_AN_IMAGE)
    if reading.columns:
        table = read_table(name, data, Options(), reading.columns)
        for row_name, row in zip(table.names, table.values.astype(np.float32), strict=True):
            yield Item(row_name, row=row)
    else:
        yield Item(name, {side: reading.radiometry.pixels(decode(data, side)) for side in sides})


def _tiles(
    place: Place, name: str, parts: tuple[Part, ...], reading: Reading, sides: Sequence[int]
) -> Iterator[Item]:
    from terralabel.app.pool.scenes.cutting import blocks_of, cut_block
    from terralabel.app.pool.scenes.screens import Screens
    from terralabel.app.pool.scenes.survey import survey

    scene, size = survey(place, name, parts), reading.tile_size or 0
    is_one_tile = max(scene.layout.width, scene.layout.height) <= size
    for block in blocks_of(scene.layout, size):
        for cut in cut_block(scene, block, size, Screens()):
            if cut.picture:
                pixels = dict.fromkeys(sides, reading.radiometry.pixels(cut.picture))
                tile_name = name if is_one_tile else scene.tile_name(cut.window)
                yield Item(tile_name, pixels, window=cut.window)
            elif is_one_tile:
                raise Unreadable("nearly every pixel is marked as no data")
