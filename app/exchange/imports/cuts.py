"""Decide whether an import's pictures stay whole, or are cut into tiles or regions."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from statistics import median
from typing import Protocol

from terralabel.app.errors import Problem
from terralabel.app.readers.items import Reading
from terralabel.app.readers.options import Options
from terralabel.app.readers.scenes.file_names import find_scenes
from terralabel.app.readers.scenes.layout import Layout
from terralabel.app.readers.sheets.first_row import IMAGE_NAME
from terralabel.app.readers.storage.places import Place, Unreadable

# A raster up to this size is taken for a ready-cut chip.
LARGEST_CHIP = 512
# But so few would make no pool, so they are scenes unless they are tiny.
FEW_RASTERS, TINY = 3, 128
SCENES_LOOKED_AT = 5
# However many images there are, each gets about this many regions, if they are not below the
# usual size. However few, none gets more than the second number.
IMAGE_REGIONS = 100, 1000
# A scene that comes later gets larger regions than the project's, rather than more than this.
MOST_SCENE_REGIONS = 250_000


class Listed(Protocol):
    place: Place
    options: Options
    stamps: dict[str, str]
    fresh: set[str] | None


def check_cutting(options: Options, reading: Reading) -> None:
    """A project of regions holds nothing else: their features cannot be compared with others."""
    asks = options.regions or options.region_size
    has_mask, is_new = options.cloud_mask or options.boundary, not reading.radiometry.bands
    if asks and options.tile_size:
        raise Problem("A scene is cut into tiles or into regions: ask for only one of them.")
    if options.region_size and options.regions is False:
        raise Problem("Whole images have no region size.")
    if reading.region_size:
        if options.tile_size or options.regions is False:
            raise Problem("This project holds regions. For tiles or whole images, make a new one.")
        if options.region_size not in (None, reading.region_size):
            raise Problem(
                f"This project's regions have about {reading.region_size:,} pixels. "
                "For another size, make a new project."
            )
    elif asks and (reading.columns or not is_new):
        held = "rows" if reading.columns else "tiles" if reading.tile_size else "whole images"
        raise Problem(f"This project holds {held}. For regions, make a new one.")
    elif has_mask and not options.tile_size and (options.regions is False or not is_new):
        raise Problem("A cloud mask or a boundary leaves out tiles: give a tile size as well.")


def may_cut(options: Options, reading: Reading) -> bool:
    """Whether an import could take band files for a scene."""
    is_open = not (reading.radiometry.bands or reading.columns) and options.regions is not False
    return bool(options.tile_size or reading.region_size or is_open)


def settle_cutting(plans: Sequence[Listed], reading: Reading) -> None:
    """Set `regions` where the project holds them, or is new and gets scenes."""
    given = [plan.options for plan in plans]
    if reading.radiometry.mask and any(options.tile_size for options in given):
        raise Problem("This project has a mask, which is not for tiles. Remove it, or cut regions.")
    if reading.radiometry.bands or reading.columns:
        regions = bool(reading.region_size)
    elif any(options.tile_size or options.regions is False for options in given):
        regions = False
    else:
        asks = any(o.regions or o.region_size or o.cloud_mask or o.boundary for o in given)
        regions = asks or are_scenes(plans)
    for plan in plans:
        if regions:
            plan.options = replace(plan.options, regions=True, tile_size=None)
        elif plan.options.regions:
            plan.options = replace(plan.options, regions=None, region_size=None)


def are_scenes(plans: Sequence[Listed]) -> bool:
    """Whether these are mostly rasters of terrain, and not chips that were cut from such."""
    found = [find_scenes(plan.stamps, plan.place.name) for plan in plans]
    rasters = sum(len(each.scenes) for each in found)
    images = sum(bool(IMAGE_NAME.search(name)) for each in found for name in each.others)
    # The first files that a watch finds say nothing of how many will come.
    are_few = rasters + images <= FEW_RASTERS and all(plan.fresh is None for plan in plans)
    largest = TINY if are_few else LARGEST_CHIP
    # Files of one band each are a scene at any size: whole, each would be a grey image.
    return rasters >= images and any(
        layout.is_terrain and (len(layout.parts) > 1 or max(layout.width, layout.height) > largest)
        for plan in plans[:SCENES_LOOKED_AT]
        for _, _, layout in first_rasters(plan)
    )


def first_rasters(plan: Listed) -> Iterator[tuple[str, int, Layout]]:
    """A few of a source's rasters: the name, how many there are in all, and the grid."""
    scenes = find_scenes(plan.stamps, plan.place.name).scenes
    for name in sorted(scenes, key=lambda name: -len(scenes[name]))[:SCENES_LOOKED_AT]:
        from terralabel.app.readers.scenes.survey import grid_of

        with suppress(Unreadable):
            yield name, len(scenes), grid_of(plan.place, scenes[name])


def first_region_size(layouts: Sequence[Layout]) -> int:
    """The area of a new project's regions."""
    from terralabel.models.regions.superpixels import USUAL_SIZE, region_size

    areas = [layout.width * layout.height for layout in layouts]
    size = region_size(sum(areas))
    if any(layout.is_terrain for layout in layouts):
        return size
    largest, smallest = (round(median(areas) / count) for count in IMAGE_REGIONS)
    return max(min(size, max(largest, USUAL_SIZE)), min(smallest, USUAL_SIZE))


def scene_region_size(layout: Layout, usual: int) -> int:
    return max(usual, layout.width * layout.height // MOST_SCENE_REGIONS)
