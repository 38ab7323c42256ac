"""The retraining job: refit the project's classifier, predict the pool and rank the queue."""

from functools import partial
from typing import Any

from sqlalchemy.orm import Session

from terralabel.app.core.jobs.context import JobContext, Task
from terralabel.app.core.jobs.queue import enqueue
from terralabel.app.core.projects.actions import RETRAIN
from terralabel.app.core.projects.tables import Project
from terralabel.app.core.settings import Settings
from terralabel.app.core.workspace import workspace_at
from terralabel.app.features.embeddings.status import feature_status
from terralabel.app.features.index import load_index, newest_index
from terralabel.app.features.pool_index import index_leftovers
from terralabel.app.features.tables import IndexRecord
from terralabel.app.labels.current import label_digest
from terralabel.app.labels.log import RANK
from terralabel.app.labels.near_copies import refresh_near_copies
from terralabel.app.learning.batch_versions import CATCH_UP
from terralabel.app.learning.ranked_queue import rank_large_pool, ranking_options, store_ranking
from terralabel.app.learning.recipes import Recipe, Trained, current_recipe
from terralabel.app.learning.stored_models import extend_predictions
from terralabel.app.learning.tables import ModelVersion
from terralabel.app.learning.versions import (
    add_version,
    classifier_of,
    newest_version,
    numbered_version,
    prune,
    retire_newest,
)
from terralabel.models.learning import run_round
from terralabel.models.neighbors.index import is_large


def retrain(context: JobContext) -> dict[str, Any]:
    if not context.automatic:
        # Whoever asks is promised every label, and the chore may not have come round yet.
        index_leftovers(context)
    with context.read() as (db, project):
        record = newest_index(db, project.id)
    if record is None:
        return {"model": None, "labels": 0}
    if large := is_large(record.size):
        with context.write() as (db, project):
            ranking = enqueue(db, project.id, RANK, automatic=True)
        context.wait_for(ranking.id)
    refresh_near_copies(context, record)
    with context.read() as (db, project):
        recipe = current_recipe(db, project, record, classifier_of(project))
        options = None if large else ranking_options(db, project, record.size)
        version = _up_to_date(db, project, record, recipe) if context.automatic else None
    labels, trained = recipe.labels, None
    if options:
        index = load_index(context.workspace, record)
        turn = run_round(index, labels, tracks=recipe.tracks, **options)
        store_ranking(context, turn.picks)
        if turn.model and turn.probabilities is not None and turn.margin is not None:
            trained = recipe.trained(turn.model, turn.probabilities, turn.margin)
    elif version is None and len(labels):
        # In a process of its own it keeps to one core, and leaves the rest to the ranking.
        trained = context.call(partial(_train, context.workspace.settings), recipe)
    if trained and version is None:
        state, predictions = trained
        version = recipe.version(state, requested=not context.automatic)
        with context.write() as (db, project):
            add_version(db, project, version, predictions)
    if not len(labels):
        with context.write() as (db, project):
            retire_newest(db, project)
    prune(context)
    for number in {project.published_model, version and version.number}:
        if number:
            _extend(context, number, record)
    return {"model": version and version.number, "labels": len(labels)}


def _up_to_date(
    db: Session, project: Project, record: IndexRecord, recipe: Recipe
) -> ModelVersion | None:
    """The newest version, if it is of this recipe and the pool has at most grown a little since."""
    version = newest_version(db, project)
    if version is None or not _is_quick(project, version):
        return None
    same_index = db.get_one(IndexRecord, version.index_id).family == record.family
    return version if same_index and version.label_digest == label_digest(recipe.labels) else None


def _is_quick(project: Project, version: ModelVersion) -> bool:
    """Whether it costs no more than the retraining, which reads no descriptors."""
    return version.classifier == classifier_of(project) and not version.descriptors


def _train(settings: Settings, recipe: Recipe) -> Trained:
    fit = recipe.fit(workspace_at(settings))
    return recipe.trained(fit.model, *fit.predict(slice(None)))


def _extend(context: JobContext, number: int, record: IndexRecord) -> None:
    """A version that is served also answers for samples imported after it was trained."""
    with context.read() as (db, project):
        version = numbered_version(db, project, number)
        is_embedding = feature_status(db, project).state == "computing"
    # Answers are stored for good, so they wait for the new images' pretrained features.
    if version.predicted >= record.size or (is_embedding and 0 < record.embedded < record.size):
        return
    if _is_quick(project, version):
        extend_predictions(context, version, record.size)
    else:
        # Here it would hold up the retraining that annotators wait on.
        with context.write() as (db, _):
            enqueue(db, project.id, CATCH_UP, automatic=True)


TASKS = (Task(RETRAIN, "training", retrain), Task(RANK, "ranking", rank_large_pool))
