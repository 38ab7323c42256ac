"""The predictions that still stand in for labels, and the audit samples that speak for them."""

from dataclasses import dataclass

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from terralabel.app.audit.sample import UNANSWERED, audit_draws
from terralabel.app.labeling.current import decided_ordinals, ordinals
from terralabel.app.pool.tables import Content, Sample
from terralabel.app.projects.classes import load_classes
from terralabel.app.projects.tables import Project
from terralabel.app.training.predictions import Predictions, load_predictions
from terralabel.app.training.versions import served_version
from terralabel.models.evaluation.audit import Flags, remainder_weights
from terralabel.models.neighbors.arrays import Floats, Integers


@dataclass(frozen=True, eq=False)
class Evidence:
    """Of the version that exports use. `predictions` and `copies` are indexed by ordinal."""

    predictions: Predictions
    copies: Integers
    # Ordinals that have a prediction and no verdict.
    remainder: Integers
    # The draws that no model has learnt from, and their true classes.
    audited: Integers
    truth: Integers

    @property
    def answered(self) -> Flags:
        return np.asarray(self.truth != UNANSWERED)

    @property
    def guesses(self) -> Integers:
        return np.asarray(self.predictions["class_id"][self.audited])

    def weights(self) -> Floats:
        confidence = self.predictions["confidence"]
        return remainder_weights(confidence[self.audited], confidence[self.remainder])


def gather_evidence(db: Session, project: Project) -> Evidence:
    predictions = load_predictions(db, served_version(db, project), load_classes(db, project))
    size = len(predictions)
    copies, decided = _copies(db, project)[:size], decided_ordinals(db, project)
    left = copies > 0
    left[decided[decided < size]] = False
    draws = audit_draws(db, project)
    usable = draws.unseen & (draws.ordinals < size)
    return Evidence(
        predictions, copies, np.flatnonzero(left), draws.ordinals[usable], draws.class_ids[usable]
    )


def _copies(db: Session, project: Project) -> Integers:
    """How many samples each content has. Nearly always one, which the database tells quickly."""
    mine = Sample.project_id == project.id
    counts = select(func.count(), func.count(Sample.content_id.distinct())).where(mine)
    if set(db.execute(counts).one()) == {project.content_count}:
        return np.ones(project.content_count, np.int64)
    found = ordinals(db, select(Content.ordinal).join(Sample).where(mine))
    return np.bincount(found, minlength=project.content_count)
