"""Where a project stands on the way to a certificate, and what is left to do."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from terralabel.app.audit.evidence import gather_evidence
from terralabel.app.audit.offers import audit_role, audit_settings
from terralabel.app.finish.frozen import MODEL
from terralabel.app.finish.history import all_tests, changes_since, spent_attempts, used_checks
from terralabel.app.finish.tables import Certification, Target
from terralabel.app.labeling.current import class_counts
from terralabel.app.labeling.tables import Label, LabelEvent
from terralabel.app.pool.tables import Content
from terralabel.app.projects.classes import load_classes
from terralabel.app.projects.tables import Project
from terralabel.app.training.predictions import Predictions
from terralabel.models.evaluation.plan import OVERLOOKED, Plan, plan_review

USUAL_ERROR, USUAL_CONFIDENCE = 0.05, 0.95
# Until a model has had this many labels, its confidence is no guide to what needs eyes.
FIRST_LABELS, FIRST_LABELS_A_CLASS = 50, 10
# The model's own count of its errors weighs as much as this many errors in blind answers.
PRIOR_ERRORS = 2
# The guess at people's errors weighs as much as this many checks of their labels.
PRIOR_CHECKS = 50

Stage = Literal["label", "target", "review", "freeze", "check", "certified"]


@dataclass(frozen=True)
class Standing:
    """`latest` is the newest test. `changes` is what has happened since, unless it failed."""

    stage: Stage
    target: Target | None
    attempt: int
    # The least role that may answer blind checks.
    checker: str
    latest: Certification | None
    changes: list[str]
    labels_wanted: int = 0
    # Its `rows` are ordinals. `accepted` counts the other predictions.
    plan: Plan | None = None
    accepted: int = 0


def standing_of(db: Session, project: Project) -> Standing:
    target, tests = db.get(Target, project.id), all_tests(db, project)
    error, confidence = (
        (target.error, target.confidence) if target else (USUAL_ERROR, USUAL_CONFIDENCE)
    )
    spent, latest = spent_attempts(tests, error), tests[0] if tests else None
    checker = audit_role(audit_settings(db, project))
    standing = Standing("label", target, len(spent) + 1, checker, latest, [])
    if latest and latest.state in ("running", "passed"):
        standing = replace(standing, changes=changes_since(db, project, latest))
        if latest.state == "running":
            return replace(standing, stage="check")
        if not standing.changes and latest.error <= error and latest.confidence >= confidence:
            return replace(standing, stage="certified")

    evidence, by_class = gather_evidence(db, project), class_counts(db, project)
    labeled = sum(by_class.values()) - by_class.get(None, 0)
    enough = FIRST_LABELS + FIRST_LABELS_A_CLASS * len(load_classes(db, project).live)
    enough = max(1, min(enough, project.content_count // 4))
    if labeled < enough and (len(evidence.remainder) or not labeled):
        return replace(standing, labels_wanted=enough - labeled)

    left, predictions = evidence.remainder, evidence.predictions
    # A model with few labels does not know what it has yet to meet, and is too sure of itself.
    surprise = _surprise(db, project, predictions, prior=1 + min(enough / labeled, 1))
    doubt = (1 - predictions["confidence"][left]) * surprise
    plan = plan_review(
        doubt.clip(0, 1),
        evidence.copies[left],
        settled_errors=_peoples_errors(db, project, labeled, spent),
        total=labeled + int(evidence.copies[left].sum()),
        bound=error,
        confidence=confidence,
        attempt=standing.attempt,
    )
    return replace(
        standing,
        stage="target" if target is None else "review" if len(plan.rows) else "freeze",
        plan=replace(plan, rows=left[plan.rows]),
        accepted=len(left) - len(plan.rows),
    )


def _surprise(db: Session, project: Project, predictions: Predictions, prior: float) -> float:
    """The model's errors on all blind answers, failed tests' too, over those it expects there."""
    query = select(Content.ordinal, Label.class_id).join(Label)
    held_out = query.where(
        Label.project_id == project.id,
        Label.held_out,
        Label.class_id.is_not(None),
        Content.ordinal < len(predictions),
    )
    rows, truth = np.array([tuple(row) for row in db.execute(held_out)], np.int64).reshape(-1, 2).T
    seen = np.sum(predictions["class_id"][rows] != truth)
    expected = np.sum(1 - predictions["confidence"][rows])
    return float((seen + PRIOR_ERRORS * prior) / (expected + PRIOR_ERRORS))


def _peoples_errors(
    db: Session, project: Project, labeled: int, spent: Sequence[Certification]
) -> float:
    """The odd tiles probably overlooked in grids, corrected by what the last test saw."""
    corrected_tiles = (
        select(func.count())
        .select_from(Label)
        .join(
            LabelEvent,
            (LabelEvent.project_id == Label.project_id) & (LabelEvent.number == Label.event_number),
        )
        .where(Label.project_id == project.id, Label.how == "single", LabelEvent.batch.is_not(None))
    )
    rate = (db.scalar(corrected_tiles) or 0) * OVERLOOKED / (1 - OVERLOOKED) / labeled
    checks = [each for test in spent[:1] for each in used_checks(db, test) if each.origin != MODEL]
    wrong = sum(each.answer_id != each.class_id for each in checks)
    return labeled * (wrong + rate * PRIOR_CHECKS) / (len(checks) + PRIOR_CHECKS)
