"""Random points whose class is asked on both dates, blind. The answers are never trained on."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from sqlalchemy import Select, func, select
from sqlalchemy.orm import Session

from terralabel.app.core.projects.classes import load_classes
from terralabel.app.core.projects.tables import Project
from terralabel.app.errors import Conflict
from terralabel.app.exchange.exports.rows import Snapshot
from terralabel.app.pool.regions import pixels_by_scene
from terralabel.app.quality.blind import BlindAnswer
from terralabel.app.quality.change.change_map import NO_CLASS, ChangeMap, Dates
from terralabel.app.quality.change.tables import ChangeQuestion
from terralabel.app.readers.storage.places import digest_of
from terralabel.models.arrays import Integers
from terralabel.models.evaluation.areas import Doubles
from terralabel.models.evaluation.points import ASIDE, draw_stratified

# Points are drawn so many at a time, so that their strata keep up with the map.
ROUND = 25
# The strata are sketched on a lattice of so many pixels.
SKETCH = 1_000_000
# The smallest transitions share a stratum, up to this part of all change.
MINOR = 0.1


class Frame(NamedTuple):
    """The ground that points are drawn from. It outlasts a change of date, ids or labels."""

    scenes: str
    pixels: float


class ChangeAnswers(NamedTuple):
    """(n, 2) class numbers on both dates, and the ground that each point stands for."""

    mapped: Integers
    true: Integers
    weights: Doubles
    skipped: int


def frame_of(snapshot: Snapshot, dates: Dates) -> Frame:
    known = [[(s.name, s.stamp, s.layout.transform) for s in scenes] for scenes in dates.in_order]
    pixels = pixels_by_scene(snapshot.db, snapshot.project)
    count = sum(pixels.get(scene.id, 0) for scenes in dates.scenes for scene in scenes)
    return Frame(digest_of(repr(known).encode()), float(count))


def questions_of(project: Project, frame: Frame) -> Select[ChangeQuestion]:
    """Those that speak for this ground: it has neither changed nor grown since they were drawn."""
    same = select(ChangeQuestion).filter_by(project_id=project.id, scenes=frame.scenes)
    return same.where(ChangeQuestion.pixels >= frame.pixels).order_by(ChangeQuestion.id)


def draw_points(change: ChangeMap, rng: np.random.Generator) -> list[tuple[int, int, float]]:
    """Each x, y and chance. The lattice lies at random, so that every pixel has a chance."""
    step = change.step_for(SKETCH)
    x, y = (np.arange(rng.integers(step), n, step) for n in (change.grid.width, change.grid.height))
    before, after = change.read(x, y, exact=step == 1)
    rows, columns = np.nonzero(np.minimum(before, after) >= NO_CLASS)
    strata = strata_of(before[rows, columns], after[rows, columns])
    if (strata == ASIDE).all():
        raise Conflict("No ground has a class on both dates, so there is nothing to audit yet.")
    picks, chances = draw_stratified(strata, ROUND, rng)
    across, down = x[columns[picks]].tolist(), y[rows[picks]].tolist()
    return list(zip(across, down, (chances / step**2).tolist(), strict=True))


def strata_of(before: Integers, after: Integers) -> Integers:
    """Each class that stays, each larger transition, and the minor ones together."""
    pairs = before * (after.max(initial=0) + 1) + after
    counted = np.minimum(before, after) > NO_CLASS
    names, sizes = np.unique(pairs[counted & (before != after)], return_counts=True)
    order = np.argsort(sizes)
    minor = names[order][sizes[order].cumsum() <= MINOR * sizes.sum()]
    return np.where(counted, np.where(np.isin(pairs, minor), 0, pairs), ASIDE)


def add_points(
    db: Session, project: Project, user_id: int, frame: Frame, points: list[tuple[int, int, float]]
) -> None:
    last = db.scalar(select(func.max(ChangeQuestion.number)).filter_by(project_id=project.id)) or 0
    shared = {"project_id": project.id, "user_id": user_id, **frame._asdict()}
    db.add_all(
        ChangeQuestion(number=number, is_later=is_later, x=x, y=y, chance=chance, **shared)
        for number, (x, y, chance) in enumerate(points, last + 1)
        for is_later in (False, True)
    )
    db.flush()


def answer_question(db: Session, project: Project, user_id: int, answer: BlindAnswer) -> None:
    """The first answer stands until it is undone."""
    query = select(ChangeQuestion).filter_by(project_id=project.id, user_id=user_id)
    question = db.scalar(query.filter_by(id=answer.sample))
    if question is None:
        raise Conflict(f"Question {answer.sample} was not drawn for you to audit.")
    if answer.undo:
        question.answered, question.class_id = False, None
    elif not question.answered:
        question.answered, question.class_id = True, answer.live_class(load_classes(db, project))


def weighed_answers(change: ChangeMap) -> ChangeAnswers:
    """The points that have both answers, and a class on both of today's maps."""
    snapshot, points = change.snapshot, defaultdict[int, list[ChangeQuestion]](list)
    query = questions_of(snapshot.project, frame_of(snapshot, change.dates))
    for question in snapshot.db.scalars(query.where(ChangeQuestion.answered)):
        points[question.number].append(question)
    live = {each.id: number for number, each in enumerate(change.classes, 1)}
    # An answer follows its class into a merge. A deleted class says as little as "cannot tell".
    numbers = {id_: live.get(each.id, 0) for id_, each in snapshot.classes.by_id.items()}
    rows = []
    for pair in (pair for pair in points.values() if len(pair) == 2):
        pair.sort(key=lambda question: question.is_later, reverse=change.dates.is_backwards)
        x, y = np.array([pair[0].x]), np.array([pair[0].y])
        if min(mapped := [side.item() for side in change.read(x, y)]) > NO_CLASS:
            true = [numbers.get(question.class_id or 0, 0) for question in pair]
            rows.append((*mapped, *true, change.hectares(x, y).item() / pair[0].chance))
    table = np.reshape(rows, (-1, 5))
    told = table[table[:, 2:4].all(1)]
    classes = told[:, :4].astype(np.int64)
    return ChangeAnswers(classes[:, :2], classes[:, 2:], told[:, 4], len(table) - len(told))
