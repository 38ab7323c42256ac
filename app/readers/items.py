"""Turn any source into named pixels or rows, ready for a model. No database is involved."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from terralabel.app.readers.claims import FileClaims, claim
from terralabel.app.readers.frame_portions import Frames
from terralabel.app.readers.images.pictures import Pixels, Radiometry
from terralabel.app.readers.kinds.region import KIND as REGIONS
from terralabel.app.readers.options import Options
from terralabel.app.readers.portions import Block, Container, Fault, Files, Portion
from terralabel.app.readers.raw_samples import RawSample
from terralabel.app.readers.recordings.names import frame_name
from terralabel.app.readers.scene_blocks import scene_blocks
from terralabel.app.readers.scenes.fit import fitted
from terralabel.app.readers.scenes.layout import Part
from terralabel.app.readers.storage.places import Place, Unreadable
from terralabel.models.arrays import Floats

if TYPE_CHECKING:  # It loads OpenCV.
    from terralabel.app.readers.scenes.cuts import Region

# As many as a predictor classifies at a time.
FILES = 256


@dataclass(frozen=True)
class Reading:
    """How a project reads its samples. One of rows has `columns`, each with its categories."""

    radiometry: Radiometry = field(default_factory=Radiometry)
    tile_size: int | None = None
    columns: dict[str, list[str]] = field(default_factory=dict)
    region_size: int | None = None
    # How to read recordings, as in `Options`. A caller sets these; a project has none.
    every: float | None = None
    topic: str | None = None

    @property
    def options(self) -> Options:
        return Options(
            self.tile_size,
            regions=bool(self.region_size),
            region_size=self.region_size,
            every=self.every,
            topic=self.topic,
        )

    def claim(self, names: Iterable[str], source_name: str) -> FileClaims:
        return claim(names, source_name, self.options, bool(self.columns))


@dataclass(frozen=True)
class Item:
    """An image's `pixels` for each side asked for, a table's `row`, or a file's `fault`."""

    name: str
    pixels: dict[int, Pixels] = field(default_factory=dict)
    row: Floats | None = None
    fault: str | None = None
    region: "Region | None" = None


def read_source(place: Place, reading: Reading, sides: Sequence[int]) -> Iterator[Item]:
    """Every sample of a file, a folder or a zip, ready for the project's features.

    `sides` are the extractors' sides. With a tile size, a raster larger than a tile is cut.
    """
    for portion in portions_of(place, reading):
        yield from read_portion(portion, reading, sides)


def portions_of(place: Place, reading: Reading) -> Iterator[Portion]:
    # A single file is read whatever it is called.
    names = [place.name] if place.kind == "file" else (name for name, _ in place.walk())
    claims, options = (
        reading.claim(names, place.name),
        replace(reading.options, encoding=place.encoding),
    )
    # Beside a table lie its images, and beside images their label files: these are no faults.
    if not (claims.files or claims.containers or claims.scenes or claims.recordings):
        yield from (Fault(*misfit) for misfit in claims.misfits.items())
    for kind, files in claims.files.items():
        yield from (
            Files(kind, place, files[at : at + FILES]) for at in range(0, len(files), FILES)
        )
    for name, container_kind in claims.containers.items():
        yield Container(container_kind, place, name, options, reading.columns)
    # A model that knows no sensor learned from scenes as they are stored.
    radiometry = reading.radiometry
    bands, calibrate = radiometry.bands, radiometry.sensor is not None
    blocks_of = partial(scene_blocks, options=options, bands=bands, calibrate=calibrate)
    for name, (scene_kind, parts) in claims.scenes.items():
        yield from _fitted(blocks_of(scene_kind, place, name, parts), radiometry)
    for name in claims.recordings:
        frames = Frames(place, name, options.spacing, options.topic)
        if not options.regions:
            yield frames
            continue
        for still in frames.stills():
            if isinstance(still, Fault):
                yield still
            else:
                frame = frame_name(name, still.time), (Part(name, is_photo=True, still=still),)
                yield from _fitted(blocks_of(REGIONS, place, *frame), radiometry)


def _fitted(blocks: Sequence[Block] | Fault, radiometry: Radiometry) -> Sequence[Portion]:
    if isinstance(blocks, Fault):
        return [blocks]
    scene = blocks[0].scene
    try:
        scene = replace(scene, layout=fitted(scene.layout, radiometry))
    except Unreadable as reason:
        return [Fault(scene.name, str(reason))]
    return [replace(block, scene=scene) for block in blocks]


def read_portion(portion: Portion, reading: Reading, sides: Sequence[int]) -> Iterator[Item]:
    if isinstance(portion, Block):
        yield from _read_block(portion, reading, sides)
        return
    for raw in portion.read(sides[0] if sides else None):
        try:
            if not raw.left_out:
                yield _item(raw, reading, sides)
        except Unreadable as reason:
            yield Item(raw.name, fault=str(reason))


def read_file(name: str, data: bytes, reading: Reading, sides: Sequence[int]) -> Iterator[Item]:
    """A file in memory that is one sample. Raises `Unreadable`."""
    claims = reading.claim([name], name)
    if reading.region_size:
        raise Unreadable("this model gives a class to each region, and not one to a whole image")
    if not claims.files:
        raise Unreadable(claims.misfits.get(name, "it is not an image"))
    [kind] = claims.files
    yield Item(name, {side: reading.radiometry.pixels(kind.decode(data, side)) for side in sides})


def _read_block(block: Block, reading: Reading, sides: Sequence[int]) -> Iterator[Item]:
    """A fault is the scene's, and told once. A scene that gives one sample lends it its name."""
    layout = block.scene.layout
    is_all = block.size == 1 and not block.options.regions
    is_all &= block.window == (0, 0, layout.width, layout.height)
    try:
        for raw in block.read(None):
            if not raw.left_out:
                yield _item(raw._replace(name=block.name) if is_all else raw, reading, sides)
            elif is_all:
                raise Unreadable("nearly every pixel is marked as no data")
    except Unreadable as reason:
        yield Item(block.name, fault=str(reason))


def _item(raw: RawSample, reading: Reading, sides: Sequence[int]) -> Item:
    if raw.fault:
        raise Unreadable(raw.fault)
    if raw.region:
        return Item(raw.name, dict.fromkeys(sides, raw.region.pixels), region=raw.region)
    if raw.picture is None:
        return Item(raw.name, row=np.asarray(raw.row, np.float32))
    if raw.data and sides[1:]:
        # Each extractor gets the file decoded at its own size, as it did for the pool.
        others = next(read_file(raw.name, raw.data, reading, sides[1:])).pixels
        return Item(raw.name, {sides[0]: reading.radiometry.pixels(raw.picture), **others})
    return Item(raw.name, dict.fromkeys(sides, reading.radiometry.pixels(raw.picture)))
