"""How much ground each tile stands for.

A pixel counts if it has data and no earlier scene has a usable tile with data at its centre. Pixel
areas and positions change slowly, so they are computed on a lattice and interpolated.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from terralabel.app.maps.holes import Holes, holes_of, is_partial
from terralabel.app.maps.tiles import ClassMap, Mask
from terralabel.app.pool.scenes.earth import (
    from_pixels,
    in_space,
    is_placed,
    lattice,
    pixel_areas,
    to_pixels,
)
from terralabel.models.evaluation.areas import Doubles
from terralabel.models.neighbors.arrays import Integers

NODES = 129
NOWHERE = -1e12
# Where pixel areas differ by less within a tile, it does not matter which pixels are missing.
EVEN = 1e-3


@dataclass(frozen=True, eq=False)
class Surface:
    """A scene that lies on the Earth."""

    map: ClassMap

    @cached_property
    def nodes(self) -> Doubles:
        return lattice(self.map.tiles.file.layout, NODES)

    @cached_property
    def space(self) -> Doubles:
        return in_space(from_pixels(self.map.tiles.file.layout, self.nodes))

    @cached_property
    def ball(self) -> tuple[Doubles, float]:
        """The centre and radius of a ball around the scene, with room for its outer pixels."""
        centre = np.nanmean(self.space, (0, 1))
        layout = self.map.tiles.file.layout
        room = 1.05 + 2 / min(layout.width, layout.height)
        return centre, room * float(np.nanmax(np.linalg.norm(self.space - centre, axis=-1)))

    @cached_property
    def holes(self) -> Holes:
        return holes_of(self.map.tiles)

    @cached_property
    def usable(self) -> Mask:
        return self.map.usable

    def between(self, values: Doubles, x: Integers, y: Integers) -> Doubles:
        """Values at the nodes, (NODES, NODES, ...), interpolated to a grid of pixels."""
        layout = self.map.tiles.file.layout
        by_row = _interpolated(values, y, layout.height)
        return _interpolated(by_row.swapaxes(0, 1), x, layout.width).swapaxes(0, 1)

    def range_by_tile(self, values: Doubles) -> tuple[Doubles, Doubles]:
        """The least and the most that they reach at each tile's corners and middles."""
        x, y = (np.linspace(e[:-1], e[1:] - 1, 3).astype(np.int64) for e in self.map.tiles.edges)
        probes = [self.between(values, across, down) for across in x for down in y]
        return np.minimum.reduce(probes), np.maximum.reduce(probes)

    def covers(self, points: Doubles) -> Mask:
        tiles = self.map.tiles
        inside, x, y = tiles.place_of(points)
        return inside & self.usable[y // tiles.size, x // tiles.size] & ~self.holes.at(x, y)

    def covers_boxes(self, low: Doubles, high: Doubles) -> tuple[Mask, Mask]:
        """Whether it may cover any of each box of its pixels, and whether it covers all."""
        tiles, slack = self.map.tiles, (high - low) / 100
        shape = tiles.file.layout.width, tiles.file.layout.height
        low, high = low - slack, high + slack
        first, last = (np.clip(end, 0, np.subtract(shape, 1)) // tiles.size for end in (low, high))
        (left, top), (right, bottom) = np.moveaxis(np.array([first, last + 1]), -1, 1).astype(int)

        def count(marked: Mask) -> Integers:
            sums = np.pad(marked.cumsum(0).cumsum(1), (1, 0))
            return np.asarray(
                sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
            )

        touches = ((high >= 0) & (low < shape)).all(-1) & (count(self.usable) > 0)
        within = ((low >= 0) & (high < shape)).all(-1)
        return touches, within & (count(~self.usable | is_partial(tiles)) == 0)


def square_metres(maps: list[ClassMap]) -> list[Doubles]:
    """For each scene, by tile. NaN for a scene that is not placed on the Earth."""
    surfaces: list[Surface] = []
    areas = []
    for each in maps:
        if is_placed(each.tiles.file.layout):
            surfaces.append(Surface(each))
            areas.append(_own_ground(surfaces[-1], surfaces[:-1]))
        else:
            areas.append(np.full(each.classes.shape, np.nan))
    return areas


def _own_ground(scene: Surface, earlier: list[Surface]) -> Doubles:
    tiles = scene.map.tiles
    density = pixel_areas(tiles.file.layout, scene.nodes)
    across, down = tiles.edges
    by_row = _tile_sums(density, down)
    areas = _tile_sums(by_row.T, across).T * tiles.data_pixels / tiles.pixels

    least, most = scene.range_by_tile(density)
    counted, by_pixel = scene.map.usable, is_partial(tiles) & (most - least > EVEN * most)
    overlaps = []
    for other in earlier:
        if (positions := _positions_in(other, scene)) is not None:
            touched, hidden = other.covers_boxes(*scene.range_by_tile(positions))
            counted &= ~hidden
            by_pixel |= touched
            overlaps.append((other, positions, touched))
    for row, column in np.argwhere(counted & by_pixel):
        x, y = np.arange(*across[column : column + 2]), np.arange(*down[row : row + 2])
        own = ~scene.holes.at(x[None], y[:, None])
        for other, positions, touched in overlaps:
            if touched[row, column]:
                own &= ~other.covers(scene.between(positions, x, y))
        areas[row, column] = scene.between(density, x, y)[own].sum()
    return np.asarray(areas * counted)


def _positions_in(other: Surface, scene: Surface) -> Doubles | None:
    """The scene's nodes in the other's pixels. Far from home, a projection gives nonsense."""
    (centre, radius), (own_centre, own_radius) = other.ball, scene.ball
    if np.linalg.norm(centre - own_centre) > radius + own_radius:
        return None
    near = np.linalg.norm(scene.space - centre, axis=-1) < radius + 16 * own_radius / NODES
    layout, positions = other.map.tiles.file.layout, np.full(scene.nodes.shape, np.nan)
    points = from_pixels(scene.map.tiles.file.layout, scene.nodes[near], layout.crs)
    positions[near] = to_pixels(layout, points, layout.crs)
    return np.where(np.isnan(positions), NOWHERE, positions)


def _interpolated(values: Doubles, pixels: Integers, length: int) -> Doubles:
    """Along the first axis."""
    place = pixels * (NODES - 1) / max(length - 1, 1)
    node = np.minimum(place.astype(int), NODES - 2)
    share = np.expand_dims(place - node, tuple(range(1, values.ndim)))
    return np.asarray(values[node] * (1 - share) + values[node + 1] * share)


def _tile_sums(values: Doubles, edges: Integers) -> Doubles:
    """Along the first axis, over the pixels between each two edges."""
    weights = _interpolated(np.eye(NODES), np.arange(edges[-1]), edges[-1])
    return np.asarray(np.add.reduceat(weights, edges[:-1]) @ values)
