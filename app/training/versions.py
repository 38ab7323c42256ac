"""Store, find, publish and prune model versions."""

import shutil
import time
from pathlib import Path

from sqlalchemy import bindparam, delete, exists, select
from sqlalchemy.orm import Session

from terralabel.app.errors import Conflict, NotFound
from terralabel.app.jobs.context import JobContext
from terralabel.app.jobs.queue import enqueue
from terralabel.app.pool.index import cache_folder, newest_index
from terralabel.app.pool.tables import IndexRecord
from terralabel.app.projects.actions import RETRAIN
from terralabel.app.projects.tables import Project
from terralabel.app.training.predictions import Predictions, append_predictions
from terralabel.app.training.tables import ModelVersion
from terralabel.app.workspace import Workspace

KEPT_AUTOMATIC = 5
KEPT_REQUESTED = 20

_NEWEST = (
    select(ModelVersion)
    .filter_by(project_id=bindparam("project"))
    .order_by(ModelVersion.number.desc())
    .limit(1)
)
_NEWEST_OF_CLASSIFIER = _NEWEST.filter_by(classifier=bindparam("classifier"))


def add_version(
    db: Session, project: Project, version: ModelVersion, predictions: Predictions
) -> None:
    """Number and store a version with its predictions, so that clients switch to both at once."""
    project.model_count += 1
    version.project_id, version.number = project.id, project.model_count
    db.add(version)
    db.flush()
    append_predictions(db, version, predictions)


def newest_version(
    db: Session, project: Project, classifier: str | None = None
) -> ModelVersion | None:
    query = _NEWEST_OF_CLASSIFIER if classifier else _NEWEST
    return db.scalar(query, {"project": project.id, "classifier": classifier})


def numbered_version(db: Session, project: Project, number: int) -> ModelVersion:
    query = select(ModelVersion).where(ModelVersion.project_id == project.id)
    if version := db.scalar(query.where(ModelVersion.number == number)):
        return version
    raise NotFound(f"There is no model version {number}. Old unpublished versions are pruned.")


def served_version(db: Session, project: Project, number: int | None = None) -> ModelVersion | None:
    """The version that a client asked for, else the published one, else the newest."""
    number = number or project.published_model
    return numbered_version(db, project, number) if number else newest_version(db, project)


def required_version(db: Session, project: Project, number: int | None = None) -> ModelVersion:
    if version := served_version(db, project, number):
        return version
    raise Conflict("There is no model yet. Label some samples first.")


def publish(db: Session, project: Project, number: int | None) -> None:
    """Serve this version to clients, and keep it for good. None goes back to the newest."""
    if number is not None:
        numbered_version(db, project, number).permanent = True
        enqueue(db, project.id, RETRAIN, automatic=True)  # predicts samples added since
    project.published_model = number


def prune(context: JobContext, *, keep_newest: bool = True) -> None:
    """Delete the versions, then the indexes, that nothing needs any more."""
    with context.write() as (db, project):
        folders = _delete_unneeded(context.workspace, db, project, keep_newest)
    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)


def _delete_unneeded(
    workspace: Workspace, db: Session, project: Project, keep_newest: bool
) -> set[Path]:
    """Returns the cache folders that no index uses now."""
    mine = ModelVersion.project_id == project.id
    for requested, kept in (False, KEPT_AUTOMATIC * keep_newest), (True, KEPT_REQUESTED):
        alike = select(ModelVersion.id).where(mine, ModelVersion.requested == requested)
        old = alike.order_by(ModelVersion.number.desc()).offset(kept)
        unneeded = ~ModelVersion.permanent & (ModelVersion.held_until < time.time())
        db.execute(delete(ModelVersion).where(ModelVersion.id.in_(old), unneeded))
    newest = newest_index(db, project.id)
    used = exists().where(ModelVersion.index_id == IndexRecord.id)
    gone, kept_folders = set(), set()
    for record, is_used in db.execute(
        select(IndexRecord, used).where(IndexRecord.project_id == project.id)
    ).all():
        if is_used or record is newest:
            kept_folders.add(cache_folder(workspace, record))
        else:
            gone.add(cache_folder(workspace, record))
            db.delete(record)
    return gone - kept_folders
