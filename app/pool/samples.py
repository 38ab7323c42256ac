"""Find samples, and say where each is read from."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sqlalchemy import bindparam, exists, select
from sqlalchemy.orm import Session

from terralabel.app.core.database import in_batches
from terralabel.app.core.projects.tables import Project
from terralabel.app.core.workspace import Workspace
from terralabel.app.errors import NotFound
from terralabel.app.pool.miniatures import stills_folder
from terralabel.app.pool.tables import Content, RemovedSample, Sample, SampleColumns, Scene, Source
from terralabel.app.readers.kinds.contract import SampleFile, kind_named, sample_kinds
from terralabel.app.readers.scenes.layout import SceneFile, Tile
from terralabel.app.readers.storage.places import Place, stored_place

_OF_CONTENTS = (
    select(Sample).where(Sample.content_id.in_(bindparam("ids"))).order_by(Sample.id.desc())
)


def place_of(workspace: Workspace, source: Source) -> Place:
    options = source.options or {}
    place = stored_place(source.kind, source.location, source.name, workspace.root, options)
    return replace(place, stills=stills_folder(workspace, source.project_id))


def file_of(workspace: Workspace, sample: SampleColumns, source: Source) -> SampleFile:
    """Call it while the sample's session is open."""
    place, tile = place_of(workspace, source), None
    if sample.scene_id and (scene := sample.scene):
        tile = Tile(SceneFile(place, scene.name, scene.layout), sample.window, scene.tile_size)
    where = sample.sheet, sample.image, tile, sample.locator
    return SampleFile(kind_named(sample.kind), place, sample.name, sample.file_digest, *where)


def has_images(db: Session, project: Project) -> bool:
    kinds = [kind.name for kind in sample_kinds() if not kind.own_features]
    pictured = Sample.kind.in_(kinds) | Sample.image.is_not(None)
    return bool(db.scalar(select(exists().where(Sample.project_id == project.id, pictured))))


def scene_file(workspace: Workspace, db: Session, scene: Scene) -> SceneFile:
    place = place_of(workspace, db.get_one(Source, scene.source_id))
    return SceneFile(place, scene.name, scene.layout)


def find_sample(db: Session, project: Project, sample_id: int) -> Sample:
    sample = db.get(Sample, sample_id)
    if sample is None or sample.project_id != project.id:
        raise NotFound(f"This project has no sample {sample_id}.")
    return sample


def name_at_cursor(db: Session, project: Project, sample_id: int) -> str:
    """Where a list in name order goes on, even if that sample has been removed since."""
    for table in (Sample, RemovedSample) if sample_id else ():
        if name := db.scalar(select(table.name).filter_by(id=sample_id, project_id=project.id)):
            return str(name)
    return ""


def region_places(db: Session, sample_ids: Sequence[int]) -> dict[int, dict[str, Any]]:
    """The `file` and `point` of those samples that are regions, by id."""
    query = select(Sample.id, Scene.name, Sample.locator).join(Scene)
    query = query.where(Scene.region_size.is_not(None))
    return {
        id_: {"file": name, "point": (locator or {})["point"]}
        for batch in in_batches(sample_ids)
        for id_, name, locator in db.execute(query.where(Sample.id.in_(batch)))
    }


def first_samples(db: Session, content_ids: list[int]) -> dict[int, Sample]:
    """The sample that stands for each content. Content whose file was replaced has none."""
    return {sample.content_id: sample for sample in db.scalars(_OF_CONTENTS, {"ids": content_ids})}


def content_ids_at(db: Session, project: Project, ordinals: Sequence[int]) -> dict[int, int]:
    """Content ids by ordinal."""
    contents = select(Content.ordinal, Content.id).where(Content.project_id == project.id)
    return {
        ordinal: id_
        for batch in in_batches(ordinals)
        for ordinal, id_ in db.execute(contents.where(Content.ordinal.in_(batch)))
    }
