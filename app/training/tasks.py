"""The retraining job: refit the default model, predict the pool and rank the queue."""

from typing import Any

import numpy as np
from sqlalchemy import delete, insert, select
from sqlalchemy.orm import Session

from terralabel.app import limits
from terralabel.app.arrays import pack_arrays
from terralabel.app.database import in_batches
from terralabel.app.jobs.context import JobContext, Task
from terralabel.app.labeling.current import (
    decided_ordinals,
    label_digest,
    leased_ordinals,
    ordinals,
    training_labels,
)
from terralabel.app.labeling.tables import NearCopy, Skip
from terralabel.app.pool.index import load_index, newest_index
from terralabel.app.pool.samples import content_ids_at
from terralabel.app.pool.tables import Content, IndexRecord
from terralabel.app.projects.actions import RETRAIN
from terralabel.app.projects.tables import Project
from terralabel.app.training.predictions import append_predictions, summarize
from terralabel.app.training.recipes import predict_added
from terralabel.app.training.tables import ModelVersion, RankedContent
from terralabel.app.training.versions import add_version, newest_version, numbered_version, prune
from terralabel.models.classifiers import DEFAULT_CLASSIFIER
from terralabel.models.learning import run_round
from terralabel.models.neighbors.index import PoolIndex
from terralabel.models.neighbors.near_copies import near_copy_families
from terralabel.models.selection import DEFAULT_STRATEGY, Picks

LEAST_RANKED = 60


def retrain(context: JobContext) -> dict[str, Any]:
    with context.read() as (db, project):
        record = newest_index(db, project.id)
        if record is None:
            return {"model": None, "labels": 0}
        last_event, labels = project.event_count, training_labels(db, project, record.size)
        leased = leased_ordinals(db, project)
        skipped = ordinals(
            db, select(Content.ordinal).join(Skip).where(Skip.project_id == project.id)
        )
        taken = np.concatenate([decided_ordinals(db, project), leased, skipped])
    free = np.ones(record.size, bool)
    free[taken[taken < record.size]] = False
    index = load_index(context.workspace, record)
    if project.near_copies_of != record.uid:
        _store_near_copies(context, record, index)
    turn = run_round(
        index,
        labels,
        free=np.flatnonzero(free),
        pending=leased[leased < record.size],
        count=min(limits.QUEUE_LENGTH, max(LEAST_RANKED, project.queue_demand + len(leased))),
        strategy=project.strategy or DEFAULT_STRATEGY,
    )
    fitted = None
    if turn.model is not None and turn.probabilities is not None:
        fitted = ModelVersion(
            classifier=DEFAULT_CLASSIFIER,
            index_id=record.id,
            last_event=last_event,
            label_count=len(labels),
            label_digest=label_digest(labels),
            state=pack_arrays(turn.model.to_arrays()),
            requested=not context.automatic,
        )
        predictions = summarize(turn.model.classes, turn.probabilities, turn.margin)
        if len(turn.model.classes) == 1:
            # With no rival class the forest is unanimous. Laplace's rule says what that is worth.
            predictions["confidence"] = (len(labels) + 1) / (len(labels) + 2)

    # Three short transactions, so that labels can be stored between them.
    with context.write() as (db, project):
        _store_ranking(db, project, turn.picks)
    with context.write() as (db, project):
        version = newest_version(db, project, DEFAULT_CLASSIFIER)
        unchanged = (
            fitted
            and version
            and (version.index_id, version.label_digest) == (record.id, fitted.label_digest)
        )
        if fitted and not (unchanged and context.automatic):
            add_version(db, project, version := fitted, predictions)
    with context.write() as (db, project):
        # With every label undone, the versions learnt from them must stop suggesting.
        prune(context.workspace, db, project, keep_newest=fitted is not None)
    _extend_published(context, project, record)
    return {"model": version.number if fitted and version else None, "labels": len(labels)}


def _store_ranking(db: Session, project: Project, picks: Picks) -> None:
    ids = content_ids_at(db, project, picks.rows.tolist())
    columns = (picks.rows, picks.margin, picks.density, picks.diversity)
    rows = [
        {
            "project_id": project.id,
            "rank": rank,
            "content_id": ids[row],
            "margin": margin,
            "density": density,
            "diversity": diversity,
        }
        for rank, (row, margin, density, diversity) in enumerate(
            zip(*(c.tolist() for c in columns), strict=True)
        )
    ]
    db.connection().execute(delete(RankedContent).where(RankedContent.project_id == project.id))
    if rows:
        db.connection().execute(insert(RankedContent), rows)


def _store_near_copies(context: JobContext, record: IndexRecord, index: PoolIndex) -> None:
    families = near_copy_families(index)
    with context.read() as (db, project):
        rows = [
            {"content_id": id_, "project_id": project.id, "family": families[ordinal]}
            for ordinal, id_ in content_ids_at(db, project, list(families)).items()
        ]
    with context.write() as (db, project):
        db.execute(delete(NearCopy).where(NearCopy.project_id == project.id))
    for batch in in_batches(rows):
        with context.write() as (db, _):
            db.connection().execute(insert(NearCopy), batch)
    with context.write() as (_, project):
        project.near_copies_of = record.uid


def _extend_published(context: JobContext, project: Project, record: IndexRecord) -> None:
    """The published version also answers for samples imported after it was trained."""
    if project.published_model is None:
        return
    with context.read() as (db, _):
        version = numbered_version(db, project, project.published_model)
    if version.predicted < record.size:
        added = predict_added(context, version, record.size)
        with context.write() as (db, _):
            append_predictions(db, db.get_one(ModelVersion, version.id), added)


TASKS = (Task(RETRAIN, "training", retrain),)
