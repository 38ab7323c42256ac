"""Known-answer checks in the queue. Each takes an ordinary sample's place, and all its looks."""

import random
from collections.abc import Sequence

from sqlalchemy import exists
from sqlalchemy.orm import Session

from terralabel.app.annotate.instructions.tables import Example
from terralabel.app.core.projects.classes import Classes
from terralabel.app.core.projects.tables import LabelClass, Project
from terralabel.app.labels import known_answers
from terralabel.app.pool.tables import Sample

_chance = random.SystemRandom()
# An example stands beside every sample, with its class.
_NO_EXAMPLE = ~exists().where(
    Example.sample_id == Sample.id, Sample.content_id == known_answers.CANDIDATE
)


def stand_ins(
    db: Session, project: Project, user_id: int, content_ids: Sequence[int]
) -> dict[int, int]:
    """For the project's share of these contents, a settled one to ask about instead."""
    places = [id_ for id_ in content_ids if _chance.random() < project.known_share]
    checks = known_answers.ask(db, project, user_id, len(places), _NO_EXAMPLE) if places else []
    return dict(zip(places, checks, strict=False))


def check_suggestion(
    classes: Classes, class_id: int | None, displaced: LabelClass, confidence: float
) -> LabelClass:
    """A suggestion that is right as often as the confidence says, as an ordinary one is.

    The model has learnt this label. With its own suggestion, pressing Enter would pass every check.
    """
    if class_id is None:
        return displaced
    known = classes.by_id[class_id]
    if _chance.random() < confidence:
        return known
    if displaced is not known:
        return displaced
    return _chance.choice([each for each in classes.live if each is not known] or [known])
