"""The class maps that a model file gives for new scenes and frames, as its project would."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from terralabel.app.core.projects.class_colors import new_colors
from terralabel.app.errors import Problem
from terralabel.app.exchange.maps.class_rasters import ClassRaster, MapClass
from terralabel.app.exchange.maps.classified import ClassArrays
from terralabel.app.exchange.maps.geotiff import numbered
from terralabel.app.exchange.maps.pixel_map import PixelMap, SamplePixels
from terralabel.app.exchange.maps.pixel_map_regions import RegionPixels
from terralabel.app.portable.model import LoadedModel
from terralabel.app.readers.items import Reading, portions_of, read_portion
from terralabel.app.readers.portions import Block, Fault, Files
from terralabel.app.readers.scenes.layout import SceneFile, Window
from terralabel.app.readers.scenes.region_table import RegionTable
from terralabel.app.readers.scenes.windows import read_window
from terralabel.app.readers.storage.places import Place, Unreadable

NOT_CUT = "this model cuts only GeoTIFF and JPEG 2000 scenes into tiles"


class PredictedMaps:
    """`on_fault(name, reason)` hears of each file that gets no map."""

    def __init__(
        self,
        model: LoadedModel,
        place: Place,
        reading: Reading,
        on_fault: Callable[[str, str], None],
    ) -> None:
        self.model, self.place, self.on_fault = model, place, on_fault
        self.reading = reading
        if not (self.reading.tile_size or self.reading.region_size):
            raise Problem(
                "This model gives one class to a whole image or row, so it draws no map. "
                "Write a .csv file, or use the model of a project of regions or tiles."
            )
        colors = model.header.colors or new_colors(model.classes, ())
        self.legend = [MapClass(name, colors[name]) for name in model.classes]

    def require_one(self) -> None:
        names = {portion.name for portion in portions_of(self.place, self.reading)}
        if len(names) > 1:
            raise Problem(
                f"A .tif holds one map, and {self.place.name} has more than one file. "
                "Name one scene, or write a .zip of masks."
            )

    def rasters(self) -> Iterator[tuple[str, ClassRaster]]:
        ids = range(1, len(self.legend) + 1)
        for name, group in groupby(portions_of(self.place, self.reading), lambda each: each.name):
            portions = list(group)
            if isinstance(first := portions[0], Block):
                try:
                    pixels = self._pixels([each for each in portions if isinstance(each, Block)])
                except Unreadable as reason:
                    self.on_fault(name, str(reason))
                    continue
                shown = PixelMap(first.scene, pixels, [], np.empty((0, 4)))
                yield name, numbered(shown, ids, self.legend)
            else:
                for each in first.names if isinstance(first, Files) else [name]:
                    self.on_fault(each, first.reason if isinstance(first, Fault) else NOT_CUT)

    def _pixels(self, blocks: list[Block]) -> SamplePixels:
        """Raises `Unreadable` if any part is, since a map with a gap would pass for a whole one."""
        predictor, numbers = self.model.predictor, {c.name: n for n, c in enumerate(self.legend, 1)}
        rows, names, regions = [], [], []
        for block in blocks:
            items = list(read_portion(block, self.reading, predictor.sides))
            if fault := next((item.fault for item in items if item.fault), None):
                raise Unreadable(fault)
            rows += [(numbers[a.class_name], a.confidence) for a in predictor.classify(items)]
            names += [item.name for item in items]
            regions += [(item.region.box, item.region.locator) for item in items if item.region]
        if not rows:
            raise Unreadable("nearly every pixel is marked as no data")
        # With an empty last row, for pixels of no sample.
        known, scene = ClassArrays.empty(len(rows) + 1), blocks[0].scene
        known.samples[:-1] = range(1, len(rows) + 1)
        known.classes[:-1], known.confidence[:-1] = np.transpose(rows)
        if regions:
            return RegionPixels(scene, RegionTable.of(regions), known)
        return CutTiles.of(scene, self.reading.tile_size or 0, names, known)


@dataclass(frozen=True, eq=False)
class CutTiles:
    """`known` is (rows, columns) of tiles."""

    scene: SceneFile
    size: int
    known: ClassArrays

    @classmethod
    def of(cls, scene: SceneFile, size: int, names: list[str], known: ClassArrays) -> "CutTiles":
        rows = {name: row for row, name in enumerate(names)}
        # A scene of one tile lends it its name.
        alone = rows.get(scene.name, -1)
        across, down = (range(0, side, size) for side in (scene.layout.width, scene.layout.height))
        grid = [
            [rows.get(scene.tile_name(Window(x, y, 0, 0)), alone) for x in across] for y in down
        ]
        return cls(scene, size, known[np.array(grid)])

    def read(self, x: range, y: range) -> ClassArrays:
        found = self.known[np.array(y)[:, None] // self.size, np.array(x) // self.size]
        _, missing = read_window(self.scene, Window(x.start, y.start, len(x), len(y)))
        found[missing] = ClassArrays.empty()
        return found
