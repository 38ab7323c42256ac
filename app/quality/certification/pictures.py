"""A report's pictures. Each is what was frozen, even if removed since, or else is refused."""

import io
from math import ceil

import numpy as np
from PIL import Image
from sqlalchemy import select
from sqlalchemy.orm import Session

from terralabel.app.core.projects.tables import Project
from terralabel.app.core.recent import Recent
from terralabel.app.core.workspace import Workspace
from terralabel.app.errors import NotFound
from terralabel.app.exchange.exports.options import ExportOptions
from terralabel.app.exchange.maps.pixel_map import PixelMap, PixelMaps
from terralabel.app.pool.samples import file_of
from terralabel.app.pool.tables import RemovedSample, Sample, Source
from terralabel.app.quality.certification.composition import composition_of
from terralabel.app.quality.certification.frozen import FrozenClass
from terralabel.app.quality.certification.frozen_maps import require_frozen_ground
from terralabel.app.quality.certification.snapshot import frozen_snapshot
from terralabel.app.quality.certification.tables import Certification, Check
from terralabel.app.readers.kinds.contract import SampleFile
from terralabel.app.readers.scenes.layout import Window
from terralabel.app.readers.storage.places import Unreadable

MOST_MAPS, MAP_SIDE = 4, 900

_maps = Recent[list[bytes]](4)


def frozen_file(
    workspace: Workspace, db: Session, project: Project, attempt: Certification, sample_id: int
) -> SampleFile:
    """Of a sample that the report shows: an example, or one that was checked."""
    examples = composition_of(db, project, attempt).examples.values()
    shown = {each.sample: each.content_id for some in examples for each in some}
    checked = select(Check.content_id).filter_by(certification_id=attempt.id, sample_id=sample_id)
    if (content_id := shown.get(sample_id, db.scalar(checked.limit(1)))) is None:
        raise NotFound(f"This report shows no sample {sample_id}.")
    sample = db.get(Sample, sample_id) or db.get(RemovedSample, sample_id)
    if sample is None or sample.content_id != content_id:
        raise Unreadable("another picture has taken its place")
    return file_of(workspace, sample, db.get_one(Source, sample.source_id))


def map_count(attempt: Certification) -> int:
    """How many of its scenes a certificate shows."""
    return min(len(attempt.outline.get("dates", ())), MOST_MAPS) * (attempt.state == "passed")


def map_pictures(workspace: Workspace, db: Session, attempt: Certification) -> list[bytes]:
    """PNGs of the first scenes' classes, in the frozen colours."""

    def draw() -> list[bytes]:
        require_frozen_ground(frozen)
        maps = PixelMaps(frozen)
        scenes = maps.scenes()[:MOST_MAPS]
        return [_sketch(maps.of(scene), attempt.outline["classes"]) for scene in scenes]

    frozen = frozen_snapshot(workspace, db, attempt, ExportOptions())
    return _maps.get((frozen.project.uid, attempt.id, attempt.created_at), draw)


def _sketch(shown: PixelMap, legend: list[FrozenClass]) -> bytes:
    step = ceil(max(shown.width, shown.height) / MAP_SIDE)
    classes = shown.read(Window(0, 0, shown.width, shown.height), step).classes
    rgba = np.zeros((*classes.shape, 4), np.uint8)
    for each in legend:
        rgba[classes == each["id"]] = (*bytes.fromhex(each["color"][1:]), 255)
    Image.fromarray(rgba).save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()
