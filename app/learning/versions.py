"""Store, find, publish and prune model versions."""

import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path

from sqlalchemy import bindparam, delete, exists, select, update
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session

from terralabel.app.core.jobs.context import JobContext
from terralabel.app.core.jobs.queue import enqueue
from terralabel.app.core.leftovers import discard
from terralabel.app.core.projects.actions import RETRAIN
from terralabel.app.core.projects.tables import Project
from terralabel.app.core.workspace import Workspace
from terralabel.app.errors import Conflict, NotFound, Problem
from terralabel.app.features.index import cache_folder, newest_index
from terralabel.app.features.tables import IndexRecord
from terralabel.app.learning.predictions import Predictions, append_predictions
from terralabel.app.learning.tables import ModelVersion
from terralabel.models.classifiers import DEFAULT_CLASSIFIER

KEPT_AUTOMATIC = 5
KEPT_REQUESTED = 20
KEPT_HELD = 20
HOLD_SECONDS = 1_800

_FOLLOWS_LABELS = ~ModelVersion.requested | (ModelVersion.classifier == bindparam("classifier"))
_NEWEST = (
    select(ModelVersion)
    .filter_by(project_id=bindparam("project"))
    .order_by(_FOLLOWS_LABELS.desc(), ModelVersion.number.desc())
    .limit(1)
)


def add_version(
    db: Session, project: Project, version: ModelVersion, predictions: Predictions
) -> None:
    """Number and store a version with its predictions, so that clients switch to both at once."""
    project.model_count += 1
    version.project_id, version.number = project.id, project.model_count
    db.add(version)
    db.flush()
    append_predictions(db, version, predictions)


def classifier_of(project: Project) -> str:
    """The one that follows the project's labels and ranks its queue."""
    return project.classifier or DEFAULT_CLASSIFIER


def newest_version(db: Session, project: Project) -> ModelVersion | None:
    """The version that follows the labels. There is none while there are none.

    After a change of classifier, an earlier version stands in until the retraining ends.
    """
    version = db.scalar(_NEWEST, {"project": project.id, "classifier": classifier_of(project)})
    return None if version and version.params.get("retired") else version


def retire_newest(db: Session, project: Project) -> None:
    """With every label undone, what was learnt from them answers only to its number."""
    if version := newest_version(db, project):
        version.params = version.params | {"retired": True}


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


def predates_mask(db: Session, version: ModelVersion) -> bool:
    return db.get_one(IndexRecord, version.index_id).predates_mask


def usable_version(db: Session, project: Project, number: int | None = None) -> ModelVersion:
    """One that can answer for new pictures. Any other still has its stored predictions."""
    version = required_version(db, project, number)
    if predates_mask(db, version):
        is_newest = version is newest_version(db, project)
        advice = "Let the job on the Mask page finish" if is_newest else "Use a later version"
        raise Conflict(
            f"Model version {version.number} learned before the mask was changed, "
            f"so it would misread new pictures. {advice}."
        )
    return version


def publish(db: Session, project: Project, number: int | None) -> None:
    """Serve this version to clients, and keep it for good. None goes back to the newest."""
    if number is not None:
        version = usable_version(db, project, number)
        version.permanent = True
        # One that is published again moves to the front, so that rollbacks never go in a circle.
        line = [version, *(each for each in publications(db, project) if each is not version)]
        for each, replaced in zip_longest(line, line[1:]):
            each.params = each.params | {"replaced": replaced and replaced.number}
        enqueue(db, project.id, RETRAIN, automatic=True)  # predicts samples added since
    project.published_model = number


def publications(db: Session, project: Project) -> Iterator[ModelVersion]:
    """The published version, then the one that it replaced, and so on."""
    number = project.published_model
    while number:
        yield (version := numbered_version(db, project, number))
        number = version.params.get("replaced")


def hold(workspace: Workspace, version: ModelVersion, *, paging: bool) -> None:
    """Keep a version for a client that has a cursor into it.

    The `KEPT_HELD` longest holds count. A client that is `paging` gets a longer one than for a
    first page, so that those who only poll that page do not push it out.
    """
    until = time.time() + HOLD_SECONDS * (2 if paging else 1)
    if version.held_until < until - 1:
        # A workspace that is full or read-only cannot prune either.
        with suppress(DBAPIError, OSError, Problem), workspace.write() as db:
            mine = update(ModelVersion).filter_by(id=version.id)
            db.execute(mine.where(ModelVersion.held_until < until).values(held_until=until))


def prune(context: JobContext) -> None:
    """Delete the versions, then the indexes, that nothing needs any more."""
    with context.write() as (db, project):
        folders = _delete_unneeded(context.workspace, db, project)
    for folder in folders:
        discard(folder)


def _delete_unneeded(workspace: Workspace, db: Session, project: Project) -> set[Path]:
    """Returns the cache folders that no index uses now."""
    mine = select(ModelVersion.id).filter_by(project_id=project.id)
    latest = mine.order_by(ModelVersion.number.desc())
    held = mine.where(ModelVersion.held_until > time.time())
    needed = (
        latest.filter_by(classifier=classifier_of(project)).limit(1),
        latest.filter_by(requested=False).limit(KEPT_AUTOMATIC),
        latest.filter_by(requested=True).limit(KEPT_REQUESTED),
        held.order_by(ModelVersion.held_until.desc()).limit(KEPT_HELD),
    )
    passing = delete(ModelVersion).filter_by(project_id=project.id, permanent=False)
    db.execute(passing.where(*(ModelVersion.id.not_in(ids) for ids in needed)))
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
