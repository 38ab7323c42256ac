"""Which files of a region project teach an exported model: photos whole, scenes in windows."""

from dataclasses import replace
from functools import lru_cache, partial
from itertools import pairwise
from statistics import median

import numpy as np
from sqlalchemy.orm import Session

from terralabel.app.core.projects.classes import load_classes
from terralabel.app.core.projects.tables import Project
from terralabel.app.core.workspace import Workspace
from terralabel.app.exchange.maps.tiles import scenes_of
from terralabel.app.pool.regions import StoredRegions, scene_regions
from terralabel.app.pool.samples import scene_file
from terralabel.app.pool.tables import Scene
from terralabel.app.quality.onnx_export.pictures import (
    PoolPicture,
    Syllabus,
    TaughtPicture,
    shuffled,
)
from terralabel.app.quality.onnx_export.teacher import NONE, Teacher
from terralabel.app.quality.points.answers import answered_points
from terralabel.app.readers.images.pictures import Pixels
from terralabel.app.readers.scenes.layout import SceneFile, Window
from terralabel.models.arrays import Integers
from terralabel.models.export.trunk import grid_for

# At most, in pictures. One in ten is held out, up to the second number.
TAUGHT, HELD_OUT, AUDITED = 200, 16, 200
COPIES, MOST_COPIES_EACH = 150, 4
# Along a side of a scene's window, so that a region is about as large as a cell.
REGIONS_ACROSS = 12
# Along a side of a cell.
LATTICE = 4


def region_syllabus(
    workspace: Workspace, db: Session, project: Project, teacher: Teacher, is_small: bool
) -> Syllabus:
    scenes = scenes_of(db, project)
    widths = [scene.tile_size for scene in scenes if scene.layout.is_terrain]
    side = REGIONS_ACROSS * round(median(widths)) if widths else None
    parts = [(scene, window) for scene in scenes for window in _windows(scene, side)]
    if not parts:
        return Syllabus([], [], [])
    grid = grid_for(median(w.height / w.width for _, w in parts), 1, is_small)
    points, draws = answered_points(db, project, scenes)
    names = load_classes(db, project).live_names()

    regions_of = lru_cache(maxsize=1)(partial(scene_regions, db))

    def picture(scene: Scene, window: Window) -> PoolPicture:
        y, x = (
            start + ((np.arange(LATTICE * cells) + 0.5) * length / (LATTICE * cells)).astype(int)
            for start, length, cells in zip(window[1::-1], window[:1:-1], grid, strict=True)
        )
        read = partial(_read, scene_file(workspace, db, scene), window)
        return PoolPicture(read, _ordinals_at(regions_of(scene), x, y[:, None]))

    def audited(scene: Scene, window: Window) -> PoolPicture | None:
        rows = []
        for point in points[scene.id]:
            y, x = (point.y - window.y) / window.height, (point.x - window.x) / window.width
            if (name := names.get(point.class_id or 0)) and 0 <= y < 1 and 0 <= x < 1:
                served = teacher.answers[
                    _ordinals_at(regions_of(scene), *np.array([point.x, point.y]))
                ]
                weight = 1 / point.chance / draws[scene.id]
                rows.append([y, x, teacher.names.index(name), served, weight])
        return replace(picture(scene, window), audit=np.array(rows, float)) if rows else None

    # Scene by scene, since loading one's regions is slow. Many of a scene's windows may be empty.
    drawn = shuffled(len(parts))[: (TAUGHT + HELD_OUT) * (3 if side else 1)].tolist()
    made = {number: picture(*parts[number]) for number in sorted(drawn)}
    found = [made[n] for n in drawn if (teacher.answers[made[n].ordinals] != NONE).any()]
    found = found[: TAUGHT + HELD_OUT]
    spare = min(HELD_OUT, (len(found) + 4) // 10)
    turns = range(int(np.clip(COPIES // max(len(found), 1), 1, MOST_COPIES_EACH)))
    taught = [TaughtPicture(p, turns if n < COPIES else ()) for n, p in enumerate(found[spare:])]
    with_points = [each for part in parts if (each := audited(*part))]
    tested = [with_points[each] for each in shuffled(len(with_points))[:AUDITED]]
    return Syllabus(taught, found[:spare], tested, grid, side)


def _windows(scene: Scene, side: int | None) -> list[Window]:
    """They cover the scene without overlap, and are all about `side` long."""
    layout = scene.layout
    if side is None or not layout.is_terrain:
        return [Window(0, 0, layout.width, layout.height)]
    xs, ys = (
        np.linspace(0, length, max(1, round(length / side)) + 1).astype(int).tolist()
        for length in (layout.width, layout.height)
    )
    return [
        Window(x, y, right - x, bottom - y)
        for y, bottom in pairwise(ys)
        for x, right in pairwise(xs)
    ]


def _ordinals_at(regions: StoredRegions, x: Integers, y: Integers) -> Integers:
    return np.asarray(np.append(regions.ordinals, NONE)[regions.table.at(x, y)])


def _read(scene: SceneFile, window: Window) -> Pixels:
    from terralabel.app.readers.scenes.regions import read_pixels

    return read_pixels(scene, window)[0]
