"""A project's tests so far, and whether the project has moved on from one."""

from collections.abc import Sequence

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from terralabel.app.errors import NotFound
from terralabel.app.finish.frozen import pool_stamp
from terralabel.app.finish.tables import Certification, Check
from terralabel.app.labeling.tables import LabelEvent
from terralabel.app.projects.classes import load_classes
from terralabel.app.projects.tables import Project


def all_tests(db: Session, project: Project) -> list[Certification]:
    """Newest first."""
    query = select(Certification).where(Certification.project_id == project.id)
    return list(db.scalars(query.order_by(Certification.number.desc())))


def numbered_test(db: Session, project: Project, number: int) -> Certification:
    query = select(Certification).where(Certification.project_id == project.id)
    if test := db.scalar(query.where(Certification.number == number)):
        return test
    raise NotFound(f"This project has no certification {number}.")


def spent_attempts(tests: Sequence[Certification], error: float) -> list[Certification]:
    """The tests since the last pass at this bound or a stricter one.

    Giving up spends an attempt too, or one could give up whenever the first checks went badly.
    """
    spent = []
    for test in tests:
        if test.state == "passed" and test.error <= error:
            break
        if test.draws:
            spent.append(test)
    return spent


def used_checks(db: Session, test: Certification) -> Sequence[Check]:
    """The draws that decided an ended test."""
    query = select(Check).where(Check.certification_id == test.id, Check.position < test.draws)
    return db.scalars(query.order_by(Check.position)).all()


def own_batch(test: Certification) -> str:
    """Marks the labels that came from the test's checks, which its export already has."""
    return f"certification-{test.id}"


def changes_since(db: Session, project: Project, test: Certification) -> list[str]:
    """How the project differs from what was frozen, in words. Empty while it does not."""
    later = select(func.count()).where(
        LabelEvent.project_id == project.id,
        LabelEvent.number > test.last_event,
        LabelEvent.kind.in_(("label", "unusable", "undo")),
        LabelEvent.batch.is_distinct_from(own_batch(test)),
    )
    changes = []
    if count := db.scalar(later):
        were = "label was" if count == 1 else "labels were"
        changes.append(f"{count:,} {were} given or changed")
    if pool_stamp(db, project) != test.outline["pool"]:
        changes.append("samples were added, removed or replaced")
    names = {each.id: each.name for each in load_classes(db, project).live}
    if names != {each["id"]: each["name"] for each in test.outline["classes"]}:
        changes.append("the classes were changed")
    if project.published_model not in (None, test.model):
        changes.append("another model version was published")
    return changes
