"""What a model version and its labels say of every content, as arrays by ordinal."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from sqlalchemy.orm import Session

from terralabel.app.core.projects.classes import load_classes
from terralabel.app.core.projects.tables import Project
from terralabel.app.errors import Conflict
from terralabel.app.labels.conditions import IS_DISPUTED, IS_HELD_OUT, IS_UNUSABLE, given_by
from terralabel.app.labels.current import label_arrays
from terralabel.app.learning.predictions import load_predictions
from terralabel.app.learning.tables import ModelVersion
from terralabel.app.pool.groups.membership import group_ids
from terralabel.models.arrays import Floats, Integers

NONE = -1
# Beside a guess of the usual confidence.
LABEL_WEIGHT = 3


@dataclass(frozen=True, eq=False)
class Teacher:
    """Classes are places in `names`, or `NONE`. Each array has one more entry than there are
    contents, so that the ordinal `NONE` has no class either.
    """

    names: list[str]
    # The version's guess, or the label that it learnt from.
    answers: Integers
    guesses: Integers
    confidence: Floats
    is_labeled: Integers
    audit: Integers
    groups: Integers | None
    seen_share: float

    @classmethod
    def of(cls, db: Session, project: Project, version: ModelVersion) -> Self:
        """Later labels are left out, so that a published version's export follows that version."""
        classes, size = load_classes(db, project), project.content_count
        place = np.full(max(classes.by_id, default=0) + 2, NONE)
        place[[each.id for each in classes.live]] = range(len(classes.live))
        predictions = load_predictions(db, version, classes)[:size]
        guesses, labels, audit = np.full((3, size + 1), NONE)
        guesses[: len(predictions)] = place[predictions["class_id"]]
        confidence = np.zeros(size + 1, np.float32)
        confidence[: len(predictions)] = predictions["confidence"] / version.seen_share
        taught = ~IS_HELD_OUT & given_by(version.last_event)
        for found, which in (labels, taught), (audit, IS_HELD_OUT):
            rows, class_ids, _ = label_arrays(db, project, size, which, ~IS_DISPUTED)
            found[rows] = place[class_ids]
        answers = np.asarray(np.where(labels == NONE, guesses, labels), np.int64)
        answers[label_arrays(db, project, size, IS_UNUSABLE)[0]] = NONE
        if len(np.setdiff1d(answers, NONE)) < 2:
            raise Conflict(f"Version {version.number} knows only one class. Label another first.")
        names, groups = [each.name for each in classes.live], group_ids(db, project, size + 1)
        sure = np.where(labels == NONE, confidence.clip(0, 1), 1)
        return cls(names, answers, guesses, sure, labels != NONE, audit, groups, version.seen_share)

    @property
    def known(self) -> Integers:
        """The classes that it ever answers with."""
        return np.setdiff1d(self.answers, NONE)

    def targets(self, ordinals: Integers) -> tuple[Floats, Floats, Floats]:
        """For (n, k) ordinals: each row's shares of the `known` classes, confidence and weight."""
        answers, sure = self.answers[ordinals], self.confidence[ordinals]
        usual = (self.confidence[self.answers != NONE] ** 2).mean()
        weights = np.where(self.is_labeled[ordinals], LABEL_WEIGHT, sure**2 / usual)
        counts = answers != NONE
        shares = (answers[:, :, None] == self.known).sum(axis=1) / counts.sum(axis=1)[:, None]
        return shares, sure.mean(axis=1, where=counts), (counts * weights).mean(axis=1)

    def into_all_classes(self) -> Floats:
        """(known, all classes). Those never seen split what is left, as on the server."""
        into = np.eye(len(self.names))[self.known]
        unseen = ~into.any(axis=0)
        if not unseen.any():
            return into
        return np.asarray(self.seen_share * into + (1 - self.seen_share) * unseen / unseen.sum())
