"""A scene's stored regions, as arrays."""

from dataclasses import dataclass

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from terralabel.app.core.projects.tables import Project
from terralabel.app.core.recent import Recent
from terralabel.app.pool.copies import kept_until_pool_changes
from terralabel.app.pool.tables import Content, RemovedSample, Sample, Scene
from terralabel.app.readers.scenes.layout import Window
from terralabel.app.readers.scenes.region_table import RegionTable
from terralabel.models.arrays import Integers


@dataclass(frozen=True, eq=False)
class StoredRegions:
    """The arrays have an entry for each region of the `table`."""

    table: RegionTable
    sample_ids: Integers
    content_ids: Integers
    ordinals: Integers


_loaded = Recent[StoredRegions](4)


@kept_until_pool_changes
def pixels_by_scene(db: Session, project: Project) -> dict[int | None, int]:
    """By scene id, the pixels with data that its samples have."""
    query = select(Sample.scene_id, func.sum(Sample.data_pixels)).filter_by(project_id=project.id)
    return {id_: int(count or 0) for id_, count in db.execute(query.group_by(Sample.scene_id))}


def scene_regions(db: Session, scene: Scene, removed: bool = False) -> StoredRegions:
    """Those in the pool. With `removed`, also those taken out; where both lie, either may show."""
    tables: list[type[Sample | RemovedSample]] = [Sample, RemovedSample] if removed else [Sample]
    state = [
        db.execute(
            select(
                func.count(),
                func.sum(each.id),
                func.sum(each.content_id),
                func.sum(each.data_pixels),
            ).filter_by(scene_id=scene.id)
        ).one()
        for each in tables
    ]
    # Where nothing was removed, a certificate shares the live map's regions.
    stored = (tuple(each) for each in state if each[0])
    key = str(db.get_bind().engine.url), scene.id, scene.stamp, *stored
    return _loaded.get(key, lambda: _load(db, scene, tables))


def _load(db: Session, scene: Scene, tables: list[type[Sample | RemovedSample]]) -> StoredRegions:
    rows = [
        row
        for each in tables
        for row in db.connection().execute(
            select(each.id, each.content_id, Content.ordinal, each.locator)
            .add_columns(each.x, each.y, each.width, each.height)
            .join(Content, Content.id == each.content_id)
            .where(each.scene_id == scene.id)
            .order_by(each.id)
        )
    ]
    table = RegionTable.of((Window(*row[4:]), row.locator) for row in rows)
    ids = np.array([row[:3] for row in rows], np.int64).reshape(-1, 3)
    return StoredRegions(table, *ids.T.copy())
