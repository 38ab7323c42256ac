"""The pool's accuracy, estimated from the audit."""

from dataclasses import dataclass, replace

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from terralabel.app.core.projects.classes import load_classes
from terralabel.app.core.projects.tables import Project
from terralabel.app.exchange.maps.tiles import scenes_of
from terralabel.app.labels.conditions import HAS_CLASS, IS_HELD_OUT
from terralabel.app.labels.current import label_arrays, labels_where
from terralabel.app.labels.leases import was_leased
from terralabel.app.labels.origin import Origin
from terralabel.app.pool.dates import chosen_date, scenes_by_date
from terralabel.app.quality.areas.figures import Areas
from terralabel.app.quality.audit.evidence import Evidence, gather_evidence
from terralabel.models.evaluation.audit import Estimate, remainder_weights, weighted_accuracy

# Below this many answers an interval spans most of the scale.
LEAST_ANSWERS = 10


@dataclass(frozen=True)
class ClassAccuracy:
    """`precision` is the share of its predictions that are right, `recall` of its images found."""

    id: int
    name: str
    precision: Estimate | None
    recall: Estimate | None


@dataclass(frozen=True)
class Accuracy:
    """`model` is for the `remainder` that only the model has labeled. `pool` adds people's labels,
    taken as right. Identical images count once.

    `waiting` audit labels lie outside the random sample until the audit has caught up.
    """

    model: Estimate | None
    pool: Estimate | None
    remainder: int
    answered: int
    skipped: int
    waiting: int
    classes: list[ClassAccuracy]


def pool_accuracy(db: Session, project: Project, evidence: Evidence | None = None) -> Accuracy:
    evidence = evidence or gather_evidence(db, project)
    answered, remainder = int(evidence.answered.sum()), len(evidence.remainder)
    model = pool = None
    if answered >= LEAST_ANSWERS and remainder:
        right = evidence.guesses == evidence.truth
        model = weighted_accuracy(right, evidence.answered, evidence.weights)
    if model:
        labeled = label_arrays(db, project, len(evidence.copies), HAS_CLASS)[0]
        share = remainder / (remainder + np.count_nonzero(evidence.copies[labeled]))
        value, low, high = (1 - share * (1 - x) for x in (model.value, model.low, model.high))
        pool = Estimate(value, low, high, model.count)
    held_out = labels_where(project, HAS_CLASS, IS_HELD_OUT)
    drawn = was_leased(held_out.c.content_id, Origin.AUDIT)
    audits = db.scalar(select(func.count()).select_from(held_out).where(drawn)) or 0
    return Accuracy(
        model,
        pool,
        remainder,
        answered,
        skipped=len(evidence.audited) - answered,
        waiting=max(audits - answered - evidence.enclosed, 0) if len(evidence.predictions) else 0,
        classes=_by_class(db, project, evidence) if model else [],
    )


def accuracy_on(db: Session, project: Project, date: str | None) -> Accuracy:
    """Of one date's tiles, or without a date, of the whole pool."""
    if not date:
        return pool_accuracy(db, project)
    dated = scenes_by_date(scenes_of(db, project))
    evidence = gather_evidence(db, project, dated[chosen_date(dated, date)])
    # The other dates' audit labels are not waiting for anything.
    return replace(pool_accuracy(db, project, evidence), waiting=0)


def map_accuracy(areas: Areas) -> Accuracy:
    """A map's figures by its points, which leave no label out and take none as right."""
    classes = [ClassAccuracy(c.id, c.class_name, c.users, c.producers) for c in areas.classes]
    overall = areas.accuracy
    return Accuracy(
        overall, overall, 0, areas.audited, areas.skipped, 0, classes if overall else []
    )


def _by_class(db: Session, project: Project, evidence: Evidence) -> list[ClassAccuracy]:
    guesses, answered, weights = evidence.guesses, evidence.answered, evidence.weights
    right, left = guesses == evidence.truth, evidence.typical
    confidence = evidence.predictions["confidence"][evidence.audited]
    figures = []
    for each in load_classes(db, project).live:
        guessed, true = guesses == each.id, evidence.truth == each.id
        precision = recall = None
        if np.sum(guessed & answered) >= LEAST_ANSWERS:
            rest = left["confidence"][left["class_id"] == each.id]
            within = remainder_weights(confidence[guessed], rest)
            precision = weighted_accuracy(right[guessed], answered[guessed], within)
        if true.sum() >= LEAST_ANSWERS:
            # A skipped sample that was given another class may be a missed one of this class.
            maybe = true | (~answered & ~guessed)
            recall = weighted_accuracy(right[maybe], answered[maybe], weights[maybe])
        figures.append(ClassAccuracy(each.id, each.name, precision, recall))
    return figures
