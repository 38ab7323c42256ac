"""Cut a scene into regions, a block at a time, so that memory does not grow with the scene."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.ndimage import distance_transform_edt

from terralabel.app.readers.images.masks import hidden
from terralabel.app.readers.images.pictures import Pixels, stretch
from terralabel.app.readers.images.tiff import Mask
from terralabel.app.readers.raw_samples import RawSample
from terralabel.app.readers.scenes.cuts import CutBlock, Region
from terralabel.app.readers.scenes.layout import Layout, SceneFile, Window
from terralabel.app.readers.scenes.masks import GroundMasks
from terralabel.app.readers.scenes.region_grid import with_margin
from terralabel.app.readers.scenes.region_table import Locator, RegionTable
from terralabel.app.readers.scenes.windows import read_window
from terralabel.app.readers.storage.places import digest_of
from terralabel.models.regions.description import measure_regions
from terralabel.models.regions.superpixels import NO_REGION, cut_regions


def read_pixels(
    scene: SceneFile, window: Window, shape: tuple[int, int] | None = None
) -> tuple[Pixels, Mask]:
    """As `read_window`, in the project's order of bands and on its 0..255 scale.

    Holes take the nearest value, so that the ground beside them does not look like an edge.
    """
    (values, missing), layout = read_window(scene, window, shape), scene.layout
    order = list(layout.order) if layout.bands >= 3 else [0, layout.bands - 1, layout.bands - 1]
    # `take` would first copy every band, pixel by pixel.
    ordered = np.empty((*values.shape[:2], len(order)), values.dtype)
    values = np.stack([values[:, :, band] for band in order], -1, out=ordered)
    if values.dtype != np.uint8:
        values = stretch(values, *(layout.scale or layout.value_range or (0, 255)))
    return _filled(values, missing), missing


def regions_in(
    scene: SceneFile, block: Window, size: int, masks: GroundMasks
) -> Iterator[RawSample]:
    """Every region of the block, and a sample that is left out for each that is not there.

    The masks trim regions after they are cut, so that another mask keeps their names and labels.
    """
    outside = masks.outside(scene.layout, block)
    if outside.all():
        yield from _left_out("outside", outside, size)
        return
    window = with_margin(block, scene.layout)
    (pixels, missing), inner = read_pixels(scene, window), block.within(window)
    yield from _left_out("empty", missing[inner] & ~outside, size)
    if missing[inner].all():
        return
    numbers = np.full(missing.shape, NO_REGION, np.int32)
    numbers[inner] = cut_regions(pixels[inner], size, ~missing[inner])
    regions = measure_regions(pixels, numbers)
    points = regions.points[:, ::-1] + window[:2]
    cloudy = masks.cloudy(scene.layout, block) & ~outside & ~missing[inner]
    # Equal pixels are sky here and a wall there, so a region is known by its place and its block.
    ground = digest_of(repr((scene.layout.transform, window, size)).encode(), pixels.tobytes())
    pixels = _filled(pixels, masked := _hidden(scene.layout, window))
    if outside.any() or cloudy.any() or masked.any():
        yield from _left_out("outside", outside, size)
        yield from _left_out("cloudy", cloudy, size)
        numbers[inner][outside | cloudy | masked[inner]] = NO_REGION
        is_kept = np.bincount(numbers.ravel() + 1, minlength=len(points) + 1)[1:] > 0
        if not is_kept.any():
            return
        numbers = np.append(is_kept.cumsum() - 1, NO_REGION).astype(np.int32)[numbers]
        regions, points = measure_regions(pixels, numbers), points[is_kept]
    cut = CutBlock(scene, window, size, pixels, numbers, regions)
    for number, (x, y) in enumerate(points.tolist()):
        digest = digest_of(f"{ground}#{x},{y}".encode())
        yield RawSample(f"{scene.name}#{x},{y}", region=Region(cut, number), digest=digest)


def as_cut(
    scene: SceneFile, block: Window, size: int, stored: Sequence[tuple[Window, Locator]]
) -> CutBlock:
    """A block with these of its stored regions, in their order."""
    window = with_margin(block, scene.layout)
    pixels = _filled(read_pixels(scene, window)[0], _hidden(scene.layout, window))
    numbers = RegionTable.of(stored).numbers(window)
    return CutBlock(scene, window, size, pixels, numbers, measure_regions(pixels, numbers))


def _hidden(layout: Layout, window: Window) -> Mask:
    part = window.within(Window(0, 0, layout.width, layout.height))
    return hidden(layout.mask, layout.height, layout.width, part)


def _filled(values: Pixels, holes: Mask) -> Pixels:
    if holes.any() and not holes.all():
        nearest = distance_transform_edt(holes, return_distances=False, return_indices=True)
        values[holes] = values[nearest[0][holes], nearest[1][holes]]
    return values


def _left_out(reason: str, pixels: Mask, size: int) -> list[RawSample]:
    """As many as would cover these pixels."""
    return [RawSample("", left_out=reason)] * math.ceil(np.count_nonzero(pixels) / size)
