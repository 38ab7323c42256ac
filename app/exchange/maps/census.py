"""The maps of one date's scenes, and how much ground each pixel stands for.

Where scenes overlap, a place counts once: in the first scene that is usable there, else in the
first that has data, else in the first.
"""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from math import ceil, sqrt

import numpy as np

from terralabel.app.exchange.exports.rows import Snapshot
from terralabel.app.exchange.maps.class_rasters import read_each
from terralabel.app.exchange.maps.classified import ClassArrays, Mask, pool_state_of
from terralabel.app.exchange.maps.ground import HECTARE
from terralabel.app.exchange.maps.mesh import Mesh, interpolated, mesh_of
from terralabel.app.exchange.maps.pixel_map import PixelMap, PixelMaps
from terralabel.app.labels.corrections import last_correction
from terralabel.app.labels.current import UNUSABLE
from terralabel.app.pool.tables import Scene
from terralabel.app.readers.scenes.earth import from_pixels, is_placed, pixel_areas, to_pixels
from terralabel.app.readers.scenes.layout import Window
from terralabel.models.arrays import Integers
from terralabel.models.evaluation.areas import Doubles

# In place of a class id.
NO_DATA = -2


@dataclass(frozen=True)
class Census:
    """Ground by class id, 0, `UNUSABLE` or `NO_DATA`; and the part of it that people labeled."""

    mapped: dict[int, float]
    labeled: dict[int, float]
    step: int = 1


def measured(scenes: list[Scene]) -> list[Scene]:
    """Hectares and pixels do not add up, so scenes on the Earth leave the others out."""
    return [scene for scene in scenes if is_placed(scene.layout)] or scenes


def map_state(now: Snapshot, scenes: Sequence[Scene]) -> Hashable:
    """A key that changes whenever the maps of these scenes may have."""
    project, merged = now.project, {id_: each.id for id_, each in now.classes.by_id.items()}
    labels = project.event_count, last_correction(now.db, project), *now.classes.live_names()
    pool = project.uid, project.pool_mark, *((scene.id, scene.stamp) for scene in scenes)
    # A published version goes on to predict later imports.
    model = now.model, pool_state_of(now).predicted
    return pool, labels, model, *merged.items()


class Mosaic:
    """Ground is in hectares if the scenes are `placed` on the Earth, and else in pixels."""

    def __init__(self, maps: PixelMaps, scenes: Sequence[Scene], placed: bool = True) -> None:
        self.maps, self.scenes = maps, scenes
        self.placed = placed and all(is_placed(scene.layout) for scene in scenes)
        self._shown: dict[int, PixelMap] = {}
        self._areas: dict[int, Doubles] = {}

    def map(self, index: int) -> PixelMap:
        if index not in self._shown:
            self._shown[index] = self.maps.of(self.scenes[index])
        return self._shown[index]

    def step_for(self, most: int, indices: Sequence[int]) -> int:
        """The spacing of a lattice that has at most about this many pixels in these scenes."""
        layouts = (self.scenes[index].layout for index in indices)
        return ceil(sqrt(sum(each.width * each.height for each in layouts) / most))

    def largest_pixel(self, index: int) -> float:
        return float(self._densities(index).max()) if self.placed else 1

    def at(self, index: int, x: Integers, y: Integers) -> tuple[ClassArrays, Doubles]:
        """Pixels of one scene, and their ground, which is 0 where another scene counts."""
        found, layout = self.map(index).at(x, y), self.scenes[index].layout
        if not self.placed:
            return found, np.ones(len(x))
        centres = np.stack([x, y], -1) + 0.5
        ground = pixel_areas(layout, centres) / HECTARE
        for other in self._neighbours(index):
            there = from_pixels(layout, centres, layout.crs)
            inside, across, down = self._within(
                other, to_pixels(self.scenes[other].layout, there, layout.crs)
            )
            theirs = self.map(other).at(across, down)
            ground[inside] *= _outranks(found[inside], theirs, first=index < other)
        return found, ground

    def read(self, index: int, window: Window, step: int) -> tuple[ClassArrays, Doubles]:
        """Like `at`, for the pixels that `PixelMap.read` gives."""
        found, layout = self.map(index).read(window, step), self.scenes[index].layout
        y, x = (
            start + step // 2 + step * np.arange(count)
            for start, count in zip((window.y, window.x), found.classes.shape, strict=True)
        )
        ground = np.outer((y >= 0) & (y < layout.height), (x >= 0) & (x < layout.width)) * 1.0
        if not self.placed:
            return found, ground

        def between(values: Doubles) -> Doubles:
            by_row = interpolated(values, y.clip(0), layout.height).swapaxes(0, 1)
            return interpolated(by_row, x.clip(0), layout.width).swapaxes(0, 1)

        ground *= between(self._densities(index))
        for other in self._neighbours(index):
            mesh = self._meshes[other]
            positions = between(self._meshes[index].positions_in(mesh.layout, mesh.extent))
            inside, across, down = self._within(other, positions)
            if inside.any():
                left, top = int(across.min()), int(down.min())
                box = Window(left, top, int(across.max()) - left + 1, int(down.max()) - top + 1)
                theirs = self.map(other).read(box, step)
                theirs = theirs[(down - top) // step, (across - left) // step]
                ground[inside] *= _outranks(found[inside], theirs, first=index < other)
        return found, ground

    def census(self, step: int) -> Census:
        """Of every pixel, or with a `step` above 1, of a lattice that stands for them."""
        mapped, labeled = Counter[int](), Counter[int]()
        for index in range(len(self.scenes)):
            # Threads must not use the database, so every map that they read is loaded here.
            for other in self._neighbours(index) if self.placed else ():
                self.map(other)
            blocks = list(self.map(index).blocks())
            for _, both in read_each(partial(self._count, index, step), blocks):
                for sums, counted in zip((mapped, labeled), both, strict=True):
                    sums.update({int(k) + NO_DATA: counted[k] for k in np.flatnonzero(counted)})
            if not self.placed:
                del self._shown[index]  # there may be thousands of photographs
        return Census(dict(mapped), dict(labeled), step)

    def _count(self, index: int, step: int, block: Window) -> list[Doubles]:
        """A block's ground by class from `NO_DATA` on, and the part of it that people labeled."""
        apart = min(step, block.width, block.height)
        columns, rows = block.width // apart, block.height // apart
        lattice = block._replace(width=columns * apart, height=rows * apart)
        found, ground = self.read(index, lattice, apart)
        ground = ground * (block.width * block.height / (columns * rows))
        codes = np.where(found.has_data, found.classes, NO_DATA).ravel() - NO_DATA
        amounts = ground, ground * found.by_person
        return [np.bincount(codes, each.ravel()).astype(float) for each in amounts]

    @cached_property
    def _meshes(self) -> list[Mesh]:
        return [mesh_of(scene.layout) for scene in self.scenes]

    def _densities(self, index: int) -> Doubles:
        mesh = self._meshes[index]
        if index not in self._areas:
            self._areas[index] = pixel_areas(mesh.layout, mesh.nodes) / HECTARE
        return self._areas[index]

    def _neighbours(self, index: int) -> list[int]:
        near = (self._meshes[index].extent.is_near(mesh.extent) for mesh in self._meshes)
        return [other for other, is_near in enumerate(near) if is_near and other != index]

    def _within(self, index: int, positions: Doubles) -> tuple[Mask, Integers, Integers]:
        """Which positions lie in a scene, and the x and y of those."""
        layout = self.scenes[index].layout
        inside = ((positions >= 0) & (positions < (layout.width, layout.height))).all(-1)
        x, y = positions[inside].astype(np.int64).T
        return np.asarray(inside), x, y


def _outranks(ours: ClassArrays, theirs: ClassArrays, *, first: bool) -> Mask:
    mine, other = (each.has_data * (1 + (each.classes != UNUSABLE)) for each in (ours, theirs))
    return np.asarray(mine + first > other)
