"""What people and the model say of every indexed content, as arrays by ordinal."""

from dataclasses import dataclass

import numpy as np
from sqlalchemy.orm import Session

from terralabel.app.core.projects.classes import load_classes
from terralabel.app.core.projects.tables import Project
from terralabel.app.labels.columns import LabelColumns
from terralabel.app.labels.current import label_arrays
from terralabel.app.learning.predictions import ROW, load_predictions
from terralabel.app.learning.tables import ModelVersion
from terralabel.app.pool.copies import copies_by_ordinal
from terralabel.models.arrays import Floats, Integers


@dataclass(frozen=True, eq=False)
class PoolState:
    """`labels` and `guesses` hold class ids: 0 for none, `UNUSABLE` for an unusable one."""

    labels: Integers
    guesses: Integers
    confidence: Floats
    # The labels without the audit's, which must not shape what is proposed for other samples.
    taught: Integers
    class_count: int
    # The contents before this ordinal have a guess.
    predicted: int

    @property
    def classes(self) -> Integers:
        """The best answer for each content."""
        return np.where(self.taught > 0, self.taught, self.guesses)


def load_pool_state(
    db: Session,
    project: Project,
    version: ModelVersion | None,
    size: int,
    known: LabelColumns | None = None,
) -> PoolState:
    """With the labels that are `known` as columns, it does not read them again."""
    rows, class_ids, held_out = (
        known.among(copies_by_ordinal(db, project)[:size] > 0)
        if known
        else label_arrays(db, project, size)
    )
    labels, taught = np.zeros((2, size), np.int32)
    labels[rows] = class_ids
    taught[rows] = np.maximum(class_ids, 0) * (1 - held_out)
    classes = load_classes(db, project)
    predictions = stored = load_predictions(db, version, classes)[:size]
    if len(stored) < size:
        predictions = np.concatenate([stored, np.zeros(size - len(stored), ROW)])
    return PoolState(
        labels,
        predictions["class_id"],
        predictions["confidence"],
        taught,
        len(classes.live),
        len(stored),
    )
