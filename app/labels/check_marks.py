"""Mark the answers to known-answer checks, against the labels and classes as they are now."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from terralabel.app.core.projects.classes import load_classes
from terralabel.app.core.projects.tables import Project
from terralabel.app.labels.conditions import IS_DISPUTED
from terralabel.app.labels.current import labels_where
from terralabel.app.labels.known_answers import ASKED, histories, is_settled, standing
from terralabel.app.labels.tables import CheckEvent, Label


@dataclass(frozen=True)
class MarkedAnswer:
    """`given` and `known` are live class ids, or None for unusable. `event` decided the label."""

    id: int
    user_id: int
    content_id: int
    skipped: bool
    given: int | None
    known: int | None
    event: int
    created_at: float

    @property
    def is_miss(self) -> bool:
        return not self.skipped and self.given != self.known


def marked_answers(db: Session, project: Project) -> Iterator[MarkedAnswer]:
    """Without those whose label is no longer settled, or has since become the person's own."""
    asked = select(CheckEvent.content_id).filter_by(project_id=project.id, kind=ASKED)
    unchanged = Label.event_number.in_(asked.with_only_columns(CheckEvent.settled_by))
    settled = labels_where(
        project, Label.content_id.in_(asked), ~IS_DISPUTED, is_settled(project) | unchanged
    )
    labels = {label.content_id: label for label in db.execute(select(settled))}
    classes = load_classes(db, project)
    for (user_id, content_id), history in histories(db, project).items():
        answer, label = standing(history) or standing(history, ["skip"]), labels.get(content_id)
        if answer and label and label.user_id != user_id:
            yield MarkedAnswer(
                answer.id,
                user_id,
                content_id,
                answer.kind == "skip",
                answer.class_id and classes.by_id[answer.class_id].id,
                label.class_id,
                label.event_number,
                answer.created_at,
            )
