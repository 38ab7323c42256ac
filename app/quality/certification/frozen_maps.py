"""What a certificate keeps of a map, and the points that it draws from one."""

import hashlib
from typing import Any

import numpy as np

from terralabel.app.core.limits import MB
from terralabel.app.errors import Conflict
from terralabel.app.exchange.exports.formats import export_formats
from terralabel.app.exchange.exports.rows import Snapshot
from terralabel.app.exchange.maps.census import Mosaic
from terralabel.app.exchange.maps.holes import unreadable
from terralabel.app.exchange.maps.pixel_map import PixelMaps
from terralabel.app.exchange.maps.tiles import scenes_of
from terralabel.app.labels.corrections import corrections_in_force
from terralabel.app.labels.origin import Origin
from terralabel.app.pool.dates import UNDATED, scenes_by_date
from terralabel.app.pool.samples import scene_file
from terralabel.app.pool.tables import Sample, Scene
from terralabel.app.quality.areas.estimates import class_areas
from terralabel.app.quality.certification.frozen import MODEL, frozen_batches
from terralabel.app.quality.certification.snapshot import FrozenSnapshot
from terralabel.app.quality.points.draws import uniform_points
from terralabel.app.readers.scenes.earth import is_placed
from terralabel.app.readers.storage.places import Unreadable

# The first that applies is the usual download.
MAP_FORMATS = ("map-package", "masks", "geotiff", "geotiffs", "geojson")


def map_outline(now: Snapshot) -> dict[str, Any]:
    """The parts of `Outline` that only a project with scenes has."""
    if not (scenes := scenes_of(now.db, now.project)):
        return {}
    dated, placed = scenes_by_date(scenes), all(is_placed(each.layout) for each in scenes)
    by_points = bool(scenes[0].region_size)
    # Photographs have no report, and counting the pixels of thousands would take long.
    reported = [date for date in dated if not all(each.layout.is_photo for each in dated[date])]
    offered = {key for key, each in export_formats().items() if each.applies(now.db, now.project)}
    return {
        "maps": [name for name in MAP_FORMATS if name in offered],
        "counts": "tiles" if not by_points else "hectares" if placed else "pixels",
        # A check of a tile does not see what was painted on it.
        "corrections": corrections_in_force(now.db, now.project) if by_points else [],
        "files": _digest(now, scenes),
        "dates": [date for date, theirs in dated.items() for _ in theirs],
        "areas": [class_areas(now, date or UNDATED).model_dump(by_alias=True) for date in reported],
    }


def draw_points(
    now: Snapshot, counts: str, count: int, rng: np.random.Generator
) -> list[dict[str, Any]]:
    """Each draw's columns of `Check`."""
    maps, dated = PixelMaps(now), scenes_by_date(scenes_of(now.db, now.project))
    mosaics = [Mosaic(maps, scenes, placed=counts == "hectares") for scenes in dated.values()]
    x, y, found = uniform_points(mosaics, count, rng)
    return [
        {
            "sample_id": int(found.samples[at]),
            "content_id": now.db.get_one(Sample, int(found.samples[at])).content_id,
            "x": int(x[at]),
            "y": int(y[at]),
            "class_id": int(found.classes[at]),
            "origin": Origin.SINGLE if found.by_person[at] else MODEL,
        }
        for at in range(count)
    ]


def require_frozen_ground(frozen: FrozenSnapshot) -> None:
    """A map is drawn from the scenes' own pixels, so those must be the ones that were checked."""
    outline, db = frozen.attempt.outline, frozen.db
    now, scenes = Snapshot.placements(frozen), PixelMaps(frozen).scenes()
    replaced = any(
        row.answer.sample not in now or now[row.answer.sample].content_id != row.content_id
        for rows in frozen_batches(db, frozen.attempt)
        for row in rows
    )
    dates = [date for date, theirs in scenes_by_date(scenes).items() for _ in theirs]
    if replaced or _digest(frozen, scenes) != outline["files"]:
        raise Conflict(
            "The certified map needs its scenes as they were, but one has changed. Put the "
            "original files back and import them again, or certify the project again."
        )
    if dates != outline["dates"]:
        raise Conflict("The scenes' dates have changed. Change them back, or certify again.")


def _digest(snapshot: Snapshot, scenes: list[Scene]) -> str:
    """Of the files that are sharpened. Their bytes, unlike their times, survive a move."""
    digest = hashlib.sha256()
    for scene in (each for each in scenes if each.region_size):
        file = scene_file(snapshot.workspace, snapshot.db, scene)
        try:
            for part in file.layout.parts:
                with file.place.open(part.name) as opened:
                    while piece := opened.read(MB):
                        digest.update(piece)
        except Unreadable as reason:
            raise unreadable(file, reason) from None
    return digest.hexdigest()
