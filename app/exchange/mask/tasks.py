"""Apply a new mask. Labels belong to contents, which stay; what depends on pixels is done again."""

from collections import defaultdict
from functools import partial
from typing import Any

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from terralabel.app.core.jobs.context import JobContext, Task
from terralabel.app.core.jobs.tables import Job
from terralabel.app.core.projects.tables import Project
from terralabel.app.errors import Problem
from terralabel.app.exchange.imports.inventory import list_source
from terralabel.app.exchange.imports.mask_requests import MASKING, refuse_if_published
from terralabel.app.exchange.imports.plans import ImportPlan, sort_files
from terralabel.app.exchange.imports.report import SourceContents
from terralabel.app.exchange.imports.tasks import import_pictures
from terralabel.app.features.embeddings.status import EMBEDDING, FEATURES
from terralabel.app.features.extraction import ADVICE, MOST_UNREADABLE, describe_missing
from terralabel.app.features.feature_set import built_in_keys, name_in, set_named
from terralabel.app.features.index import keys_in_use
from terralabel.app.features.pool_index import index_pool
from terralabel.app.features.tables import FeatureVector, IndexRecord
from terralabel.app.learning.tables import ModelVersion
from terralabel.app.pool.forms import reading_of
from terralabel.app.pool.tables import SCENE_HAS_TILES, Content, Sample, Scene

# Of the job's progress: where cutting frames and regions again ends, and where describing does.
CUT, DESCRIBED = 0.3, 0.95


def apply_mask(context: JobContext) -> dict[str, Any]:
    boxes, result = context.params["boxes"], {"added": 0, "removed": 0, "described": 0}
    if context.params.get("is_applied"):
        return result
    plans = _plans(context)
    with context.write() as (db, project):
        refuse_if_published(project)  # as it may have been while this job waited
        project.radiometry = {**project.radiometry, "mask": boxes}
        db.execute(update(IndexRecord).filter_by(project_id=project.id).values(predates_mask=True))
        keys, is_empty = _drop_unused_vectors(db, project), not project.content_count
        # They hold the old mask, so they start again.
        running = update(Job).filter_by(project_id=project.id, state="running")
        db.execute(running.where(Job.kind.in_((FEATURES, EMBEDDING))).values(state="queued"))
    if is_empty:
        return result
    counts = import_pictures(context, plans, SourceContents(False), CUT)
    with context.read() as (_, project):
        size = project.content_count

    def report(at: int, done: float) -> None:
        progress = CUT + (DESCRIBED - CUT) * (at + done) / len(keys)
        context.report(progress, "Describing the pictures again")

    for at, key in enumerate(keys):
        describe_missing(context, [key], range(size), partial(report, at), again=True)
    context.report(DESCRIBED, "Finding look-alikes", always=True)
    context.wait_for(index_pool(context, afresh=True, embedded=size, follows_mask=True))
    removed = counts.get("replaced_frames", 0) + counts.get("taken_out", {}).get("samples", 0)
    return {"added": counts.get("added", 0), "removed": removed, "described": size}


def _plans(context: JobContext) -> list[ImportPlan]:
    """For the recordings and scenes in the pool, and no new files. Refuses if files are gone."""
    cut, whole = defaultdict[int, set[str]](set), defaultdict[int, set[str]](set)
    with context.read() as (db, project):
        reading = reading_of(db, project)
        samples = select(Sample.source_id, Sample.name, Sample.sheet)
        for id_, name, sheet in db.execute(samples.filter_by(project_id=project.id, scene_id=None)):
            (cut if sheet else whole)[id_].add(sheet or name)
        for scene in db.scalars(
            select(Scene).where(Scene.project_id == project.id, SCENE_HAS_TILES)
        ):
            cut[scene.source_id].update(part.name for part in scene.layout.parts)
    plans = [list_source(context, id_) for id_ in sorted({*cut, *whole})]

    def lost(names: dict[int, set[str]]) -> list[str]:
        return [name for p in plans for name in names[p.source_id] if not p.stamps.get(name)]

    gone = lost(whole)
    gone = gone if len(gone) > MOST_UNREADABLE * sum(map(len, whole.values())) else []
    if gone := gone + lost(cut):
        raise Problem(f"The mask is unchanged, since “{min(gone)}” cannot be read. {ADVICE}")
    for plan in plans:
        plan.fresh = cut[plan.source_id]
    sort_files(plans, reading)
    return plans


def _drop_unused_vectors(db: Session, project: Project) -> list[str]:
    """Returns the keys of the others, which the index or a stored model needs."""
    versions = db.scalars(select(ModelVersion).filter_by(project_id=project.id))
    built_in = built_in_keys(True, bool(reading_of(db, project).region_size))
    needed = {
        *built_in,
        *keys_in_use(db, project.id),
        *(key for each in versions for key in each.descriptors),
    }
    mine = FeatureVector.content_id.in_(select(Content.id).filter_by(project_id=project.id))
    for key in {*db.scalars(select(FeatureVector.extractor).where(mine).distinct())} - needed:
        if (feature_set := set_named(name_in(key))) is None or feature_set.is_computed:
            db.execute(delete(FeatureVector).where(mine, FeatureVector.extractor == key))
    return sorted(needed)


TASKS = (Task(MASKING, "import", apply_mask),)
