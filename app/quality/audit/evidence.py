"""The predictions for unlabeled contents, and the audit samples that measure their accuracy."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from terralabel.app.core.projects.classes import load_classes
from terralabel.app.core.projects.tables import Project
from terralabel.app.labels.current import decided_ordinals
from terralabel.app.learning.predictions import Predictions, load_predictions
from terralabel.app.learning.versions import served_version
from terralabel.app.pool.copies import copies_by_ordinal
from terralabel.app.pool.tables import Content, Sample, Scene
from terralabel.app.quality.audit.enclosed_frames import are_enclosed
from terralabel.app.quality.random_sample import UNANSWERED, audit_draws
from terralabel.models.arrays import Floats, Integers
from terralabel.models.evaluation.audit import Flags, remainder_weights

MOST_TYPICAL = 50_000


@dataclass(frozen=True, eq=False)
class Evidence:
    """`predictions` are the served model's. They and `copies` are indexed by ordinal."""

    predictions: Predictions
    copies: Integers
    # Ordinals that have a prediction and no verdict.
    remainder: Integers
    # The draws that no model has learnt from, and their true classes.
    audited: Integers
    truth: Integers
    # How many further answers are left out, since a range of frames encloses them.
    enclosed: int = 0

    @property
    def answered(self) -> Flags:
        return np.asarray(self.truth != UNANSWERED)

    @property
    def guesses(self) -> Integers:
        return np.asarray(self.predictions["class_id"][self.audited])

    @cached_property
    def typical(self) -> Predictions:
        """The remainder's predictions, thinned out evenly if there are very many."""
        return self.predictions[self.remainder[:: len(self.remainder) // MOST_TYPICAL + 1]]

    @cached_property
    def weights(self) -> Floats:
        confidence = self.predictions["confidence"][self.audited]
        return remainder_weights(confidence, self.typical["confidence"])


def gather_evidence(
    db: Session, project: Project, scenes: Sequence[Scene] = (), decided: Integers | None = None
) -> Evidence:
    """For the whole pool, or for some scenes. A caller may have the `decided` ordinals at hand."""
    predictions = load_predictions(db, served_version(db, project), load_classes(db, project))
    size = len(predictions)
    copies = copies_by_ordinal(db, project)[:size]
    decided = decided_ordinals(db, project) if decided is None else decided
    if scenes:
        theirs = (
            select(Content.ordinal).join(Sample).where(Sample.scene_id.in_(s.id for s in scenes))
        )
        copies = np.bincount(np.fromiter(db.scalars(theirs), np.int64), minlength=size)[:size]
    left = copies > 0
    left[decided[decided < size]] = False
    draws = audit_draws(db, project, scenes)
    usable, remainder = draws.unseen & (draws.ordinals < size), np.flatnonzero(left)
    audited, truth = draws.ordinals[usable], draws.class_ids[usable]
    fair = ~are_enclosed(db, project, audited, remainder)
    return Evidence(predictions, copies, remainder, audited[fair], truth[fair], int(np.sum(~fair)))
