"""Rank the queue. A large pool has a quick job for it, which does not wait for the predictions."""

from typing import Any

import numpy as np
from sqlalchemy import delete, insert
from sqlalchemy.orm import Session

from terralabel.app.core import limits
from terralabel.app.core.jobs.context import JobContext
from terralabel.app.core.projects.tables import Project
from terralabel.app.features.index import load_index, newest_index
from terralabel.app.labels import leases
from terralabel.app.labels.current import training_labels
from terralabel.app.learning.tables import RankedContent
from terralabel.app.learning.tracks import tracks_of
from terralabel.app.learning.versions import classifier_of
from terralabel.app.pool.samples import content_ids_at
from terralabel.models.classifiers import CLASSIFIERS
from terralabel.models.learning.round import pick_from_draw
from terralabel.models.neighbors.index import is_large
from terralabel.models.selection import DEFAULT_STRATEGY, Picks

LEAST_RANKED = 60


def rank_large_pool(context: JobContext) -> dict[str, Any]:
    with context.read() as (db, project):
        record = newest_index(db, project.id)
        if record is None or not is_large(record.size):
            return {}
        labels = training_labels(db, project, record.size)
        options = ranking_options(db, project, record.size)
        tracks = tracks_of(db, project, record.size)
    picks = pick_from_draw(load_index(context.workspace, record), labels, tracks=tracks, **options)
    store_ranking(context, picks)
    return {"labels": len(labels)}


def ranking_options(db: Session, project: Project, size: int) -> dict[str, Any]:
    """What to pick from, how many and how, as `run_round` takes it."""
    leased, skipped = leases.leased_ordinals(db, project), leases.skipped_ordinals(db, project)
    free = leases.free_mask(db, project, size)
    free[skipped[skipped < size]] = False
    return {
        "free": np.flatnonzero(free),
        "pending": leased[leased < size],
        "count": min(limits.QUEUE_LENGTH, max(LEAST_RANKED, project.queue_demand + len(leased))),
        "strategy": project.strategy or DEFAULT_STRATEGY,
        "learner": CLASSIFIERS[classifier_of(project)].learner(),
    }


def store_ranking(context: JobContext, picks: Picks) -> None:
    with context.read() as (db, project):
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
    with context.write() as (db, _):
        db.connection().execute(delete(RankedContent).where(RankedContent.project_id == project.id))
        if rows:
            db.connection().execute(insert(RankedContent), rows)
