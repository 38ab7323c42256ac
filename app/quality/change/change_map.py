"""The maps of two dates on one grid. Each scene gives the grid its nearest pixel."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from terralabel.app.errors import Conflict, Problem
from terralabel.app.exchange.exports.rows import Snapshot
from terralabel.app.exchange.maps.classified import Mask
from terralabel.app.exchange.maps.ground import HECTARE
from terralabel.app.exchange.maps.joined_rasters import box_in, common_grid
from terralabel.app.exchange.maps.mesh import interpolated
from terralabel.app.exchange.maps.pixel_map import PixelMaps
from terralabel.app.exchange.maps.tiles import placed_scenes
from terralabel.app.pool.dates import chosen_date, scenes_by_date
from terralabel.app.pool.tables import Scene
from terralabel.app.readers.scenes.earth import from_pixels, pixel_areas, to_pixels
from terralabel.app.readers.scenes.layout import Layout, Window
from terralabel.models.arrays import Integers
from terralabel.models.evaluation.areas import Doubles

# What a date says of a pixel is a class's number, from 1, or one of these. Where its scenes
# overlap, the first with a class counts. `NO_CLASS` is unusable, or not yet predicted.
OUTSIDE, NO_DATA, NO_CLASS = -2, -1, 0
# So that every pair of classes has a 16-bit number.
MOST_CLASSES = 255
MOST_PIXELS = 4_000_000_000
# Positions and areas are computed at so many pixels each way, and interpolated between.
NODES = 33
NEEDS_TWO = (
    "Change needs georeferenced scenes of two dates. Import another, or give the scenes their "
    "dates on the Change page or with --date."
)


class Dates(NamedTuple):
    names: tuple[str, str]
    scenes: tuple[list[Scene], list[Scene]]

    @property
    def is_backwards(self) -> bool:
        return self.names[0] > self.names[1]

    @property
    def in_order(self) -> tuple[list[Scene], ...]:
        return self.scenes[:: -1 if self.is_backwards else 1]


def two_dates(snapshot: Snapshot, before: str | None, after: str | None) -> Dates:
    """By default the first and the last."""
    scenes = (scene for scene in placed_scenes(snapshot.db, snapshot.project) if scene.date)
    dated = scenes_by_date(scenes)
    if len(dated) < 2:
        raise Conflict(NEEDS_TWO)
    first, second = chosen_date(dated, before or next(iter(dated))), chosen_date(dated, after)
    if first == second:
        raise Problem(f"Both dates are {first}. Choose two of: {', '.join(map(str, dated))}.")
    return Dates((str(first), str(second)), (dated[first], dated[second]))


class DateMap:
    """One date's scenes, seen on a grid. Several threads may read it."""

    def __init__(self, maps: PixelMaps, scenes: Sequence[Scene], grid: Layout) -> None:
        self.grid, self.maps = grid, [maps.of(scene) for scene in scenes]
        self._boxes = np.array([box_in(scene.layout, grid) for scene in scenes])
        ids = [each.id for each in maps.snapshot.classes.live]
        # By class id. The spare last entry serves -1, which is unusable.
        self._numbers = np.zeros(max(ids, default=0) + 2, np.int64)
        self._numbers[ids] = range(1, len(ids) + 1)

    def read(self, x: Integers, y: Integers, exact: bool = True) -> tuple[Integers, Integers]:
        """At evenly spaced columns and rows: what the date says, and which of its maps says so."""
        states, owners = np.full((len(y), len(x)), OUTSIDE), np.zeros((len(y), len(x)), np.int64)
        columns = np.searchsorted(x, self._boxes[..., 0])
        rows = np.searchsorted(y, self._boxes[..., 1])
        for index in np.flatnonzero(np.diff(columns) * np.diff(rows)).tolist():
            down, across = slice(*rows[index]), slice(*columns[index])
            found, so_far = self._one(index, x[across], y[down], exact), states[down, across]
            better = (found > so_far) & (so_far <= NO_CLASS)
            so_far[better], owners[down, across][better] = found[better], index
        return states, owners

    def position(self, index: int, centres: Doubles) -> Doubles:
        """In one scene's pixels. The nudge keeps rounding from deciding a centre on an edge."""
        layout = self.maps[index].file.layout
        return to_pixels(layout, from_pixels(self.grid, centres, layout.crs), layout.crs) + 1e-6

    def _one(self, index: int, x: Integers, y: Integers, exact: bool) -> Integers:
        shown, (columns, rows) = self.maps[index], self._places(index, x, y)
        across, left, width, in_width = _span(columns, shown.width)
        down, top, height, in_height = _span(rows, shown.height)
        if not (inside := in_width & in_height).any():
            return np.full((len(y), len(x)), OUTSIDE)
        apart = min((width - 1) // max(len(x) - 1, 1), (height - 1) // max(len(y) - 1, 1))
        step = 1 if exact else max(1, apart)
        # A sketch shows the middle of each step, so this one starts on the first pixel asked for.
        found = shown.read(Window(left - step // 2, top - step // 2, width, height), step)
        known = np.where(found.has_data, self._numbers[found.classes], NO_DATA)
        return np.where(inside, known[down // step, across // step], OUTSIDE)

    def _places(self, index: int, x: Integers, y: Integers) -> tuple[Doubles, Doubles]:
        """The x and y in a scene. If it lies as the grid does, a row and a column say it all."""
        position, layout = partial(self.position, index), self.maps[index].file.layout
        is_turned = any(each.transform[at] for each in (layout, self.grid) for at in (1, 3))
        if is_turned or layout.crs != self.grid.crs:
            places = _smooth(position, x, y)
            return places[..., 0], places[..., 1]
        return _smooth(position, x, y[:1])[..., 0], _smooth(position, x[:1], y)[..., 1]


def _span(places: Doubles, length: int) -> tuple[Integers, int, int, Mask]:
    """Along one axis: the pixels from their least, that least, their span, and which are inside."""
    inside = (places >= 0) & (places < length)
    first = int(places.min(where=inside, initial=length))
    pixels = np.where(inside, places, first).astype(np.int64) - first
    return pixels, first, int(pixels.max()) + 1, inside


class ChangeMap:
    """On the given `grid`, or on the common one, which does not depend on the dates' order."""

    def __init__(self, snapshot: Snapshot, dates: Dates, grid: Layout | None = None) -> None:
        self.snapshot, self.dates, self.classes = snapshot, dates, snapshot.classes.live
        if len(self.classes) > MOST_CLASSES:
            raise Conflict(f"A map of change holds up to {MOST_CLASSES} classes.")
        self.grid = grid or common_grid([s.layout for scenes in dates.in_order for s in scenes])
        if self.grid.width * self.grid.height > MOST_PIXELS:
            raise Conflict(
                f"These scenes span {self.grid.width:,} × {self.grid.height:,} pixels, above the "
                f"limit of {MOST_PIXELS:,} for one map of change. Give each area its own project."
            )
        maps = PixelMaps(snapshot)
        self.sides = [DateMap(maps, scenes, self.grid) for scenes in dates.scenes]

    def read(self, x: Integers, y: Integers, exact: bool = True) -> tuple[Integers, Integers]:
        before, after = (side.read(x, y, exact)[0] for side in self.sides)
        return before, after

    def hectares(self, x: Integers, y: Integers) -> Doubles:
        return _smooth(lambda centres: pixel_areas(self.grid, centres) / HECTARE, x, y)

    def step_for(self, most: int) -> int:
        """The spacing of a lattice with about so many pixels at the most."""
        width, height = self.grid.width, self.grid.height
        return min(int(np.ceil(np.sqrt(width * height / most))), width, height)


def pixels_of(window: Window, step: int = 1) -> tuple[Integers, Integers]:
    x, y, width, height = window
    return np.arange(x + step // 2, x + width, step), np.arange(y + step // 2, y + height, step)


def _smooth(function: Callable[[Doubles], Doubles], x: Integers, y: Integers) -> Doubles:
    """A slowly changing function of pixel centres, at evenly spaced columns and rows."""
    across, down = (np.linspace(v[0], v[-1], np.clip(len(v), 2, NODES)) + 0.5 for v in (x, y))
    at_nodes = function(np.stack(np.meshgrid(across, down), -1)).swapaxes(0, 1)
    by_column = interpolated(at_nodes, np.arange(len(x)), len(x)).swapaxes(0, 1)
    return interpolated(by_column, np.arange(len(y)), len(y))
