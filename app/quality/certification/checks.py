"""Take blind answers to an attempt's draws, and end the attempt when they decide it.

Answers stay out of the label log until the end, so that nothing they do can reach the draws
still to come, and a check never overwrites a label that someone gave with care.
"""

import time
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, delete, func, select, update
from sqlalchemy.orm import Session

from terralabel.app.core.projects.classes import load_classes
from terralabel.app.core.projects.tables import LabelClass, Project
from terralabel.app.errors import Conflict, Problem
from terralabel.app.labels.current import labels_of
from terralabel.app.labels.log import Entry, record
from terralabel.app.labels.origin import BULK_ORIGINS
from terralabel.app.pool.tables import Content, Sample
from terralabel.app.quality.blind import AHEAD, BlindAnswer
from terralabel.app.quality.certification.changes import obstacle
from terralabel.app.quality.certification.frozen import origin_of, outline_classes, replaces
from terralabel.app.quality.certification.history import own_batch
from terralabel.app.quality.certification.tables import Certification, Check, FrozenBatch
from terralabel.app.quality.review.flags import request_refinement
from terralabel.models.evaluation.sequential import Outcome, SequentialTest, attempt_risk


def terms_of(attempt: Certification) -> SequentialTest:
    return SequentialTest(
        attempt.error, attempt.alternative, attempt_risk(attempt.confidence, attempt.attempt)
    )


def open_samples(db: Session, attempt: Certification) -> list[int]:
    """The next few to answer. An ended attempt keeps no open draws, except a targeted audit's."""
    query = select(Check.sample_id).filter_by(certification_id=attempt.id, user_id=None)
    return list(dict.fromkeys(db.scalars(query.order_by(Check.position).limit(AHEAD))))


def open_points(db: Session, attempt: Certification) -> Sequence[Sequence[Any]]:
    """The next few points, each with its number from 1, its scene's id, its x and its y."""
    query = select(Check.position + 1, Sample.scene_id, Check.x, Check.y)
    query = query.where(Check.certification_id == attempt.id, Check.user_id.is_(None))
    query = query.join(Sample, Sample.id == Check.sample_id).order_by(Check.position)
    return db.execute(query.limit(AHEAD)).all()


def count_answers(db: Session, attempt: Certification) -> int:
    asked = Check.position if attempt.by_points else Check.content_id
    query = select(func.count(asked.distinct())).where(_is_answered(attempt))
    return db.scalar(query) or 0


def answer_check(
    db: Session, project: Project, attempt: Certification, user_id: int, answer: BlindAnswer
) -> None:
    """An image that was drawn twice is asked once. The first answer to it stands."""
    if not open_samples(db, attempt):
        return
    if cause := obstacle(db, project, attempt):
        raise Conflict(cause)
    if answer.sample is None:
        return
    drawn = (Check.certification_id == attempt.id, Check.targeted == (attempt.state == "passed"))
    named = Check.position + 1 if attempt.by_points else Check.sample_id
    check = db.scalar(select(Check).where(*drawn, named == answer.sample).limit(1))
    if check is None:
        raise Problem(f"Sample {answer.sample} was not drawn for this check.")
    alike = named == answer.sample if attempt.by_points else Check.content_id == check.content_id
    same = update(Check).where(*drawn, alike)
    if answer.undo:
        db.execute(same.where(Check.user_id == user_id).values(user_id=None, answer_id=None))
    else:
        class_id = answer.live_class(load_classes(db, project))
        db.execute(same.where(Check.user_id.is_(None)).values(user_id=user_id, answer_id=class_id))
    if attempt.state == "running":
        _note_answers(db, attempt)
        if (outcome := _outcome(db, attempt)).state != "running":
            _end(db, project, attempt, outcome.state, outcome)
    elif not open_samples(db, attempt):
        # The export is already certified, so these corrections make the certificate out of date.
        wrong = db.scalars(select(Check).where(*drawn, Check.answer_id != Check.class_id)).all()
        _keep_as_labels(db, project, attempt, wrong, f"targeted-{attempt.id}")


def give_up(db: Session, project: Project, attempt: Certification) -> None:
    if attempt.state != "running":
        raise Conflict("This test has already ended.")
    _note_answers(db, attempt)
    _end(db, project, attempt, "abandoned", _outcome(db, attempt))


def _is_answered(attempt: Certification) -> ColumnElement[bool]:
    return (Check.certification_id == attempt.id) & Check.user_id.is_not(None)


def _note_answers(db: Session, attempt: Certification) -> None:
    """A checker may meet a class that the export lacks. Its name is frozen with the answer."""
    query = select(Check.answer_id).where(_is_answered(attempt))
    answers = set(db.scalars(query.distinct()))
    kept = [c for c in attempt.outline["classes"] if not c.get("added") or c["id"] in answers]
    new = select(LabelClass).where(LabelClass.id.in_(answers - {None, *(c["id"] for c in kept)}))
    added = outline_classes(db.scalars(new.order_by(LabelClass.id)))
    attempt.outline = attempt.outline | {
        "classes": kept + [{**each, "added": True} for each in added],
        "begun": bool(answers or attempt.outline.get("begun")),
    }


def _outcome(db: Session, attempt: Certification) -> Outcome:
    """Judged on the draws up to the first open one, so the order of answering cannot matter."""
    mine = Check.certification_id == attempt.id
    first_open = db.scalar(select(func.min(Check.position)).where(mine, Check.user_id.is_(None)))
    errors = select(Check.answer_id.is_distinct_from(Check.class_id)).where(
        mine, Check.position < (attempt.cap if first_open is None else first_open)
    )
    return terms_of(attempt).judge(db.scalars(errors.order_by(Check.position)).all(), attempt.cap)


def _end(
    db: Session, project: Project, attempt: Certification, state: str, outcome: Outcome
) -> None:
    attempt.state, attempt.draws, attempt.wrong = state, outcome.draws, outcome.wrong
    attempt.finished_at = time.time()
    db.execute(delete(Check).filter_by(certification_id=attempt.id, user_id=None))
    checks = db.scalars(select(Check).where(Check.certification_id == attempt.id)).all()
    if state != "passed":
        db.execute(delete(FrozenBatch).where(FrozenBatch.certification_id == attempt.id))
    _keep_as_labels(db, project, attempt, checks, own_batch(attempt))
    if state == "failed":
        request_refinement(db, project)


def _keep_as_labels(
    db: Session, project: Project, attempt: Certification, checks: Sequence[Check], batch: str
) -> None:
    """Log the answers as labels, except where the sample was labeled since the freeze."""
    classes, entries = load_classes(db, project), defaultdict(list)
    labels = labels_of(db, [check.content_id for check in checks])
    for check in filter(replaces, checks):
        label = labels.get(check.content_id)
        untouched = not label or (
            label.how in BULK_ORIGINS and label.event_number <= attempt.last_event
        )
        if untouched and check.user_id and check.answer_id and db.get(Content, check.content_id):
            key, class_id = f"{batch}-{check.content_id}", classes.by_id[check.answer_id].id
            entry = Entry(
                key, "label", check.content_id, class_id, origin=origin_of(check), batch=batch
            )
            entries[check.user_id].append(entry)
    for user_id, theirs in entries.items():
        record(db, project, user_id, theirs)
