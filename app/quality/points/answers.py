"""The audit's points: asking them, and weighing their answers against today's map.

A round of points speaks only for the scenes that it was drawn from, as they were. Each scene's
points are therefore averaged over the draws that could have fallen in it.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from terralabel.app.core.projects.classes import load_classes
from terralabel.app.core.projects.tables import Project
from terralabel.app.errors import Conflict
from terralabel.app.exchange.maps.census import Mosaic
from terralabel.app.pool.regions import pixels_by_scene
from terralabel.app.pool.tables import Scene
from terralabel.app.quality.blind import BlindAnswer
from terralabel.app.quality.points.draws import Draw
from terralabel.app.quality.points.tables import Point, PointRound
from terralabel.models.arrays import Integers
from terralabel.models.evaluation.areas import Doubles

Frame = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Answers:
    """Class ids at the points where the map has a class. `true` is 0 for "cannot tell".

    `fewest` is the number of answered draws that could have fallen in the least audited scene.
    """

    mapped: Integers
    true: Integers
    weights: Doubles
    fewest: int


def frame_of(db: Session, project: Project, scenes: Sequence[Scene]) -> Frame:
    pixels = pixels_by_scene(db, project)
    return {str(scene.id): [scene.stamp, pixels.get(scene.id, 0)] for scene in scenes}


def _covered(then: Frame, now: Frame) -> set[int]:
    """The scenes that have neither changed nor grown since a round was drawn."""
    same = (id_ for id_ in then.keys() & now.keys() if then[id_][0] == now[id_][0])
    return {int(id_) for id_ in same if then[id_][1] >= now[id_][1]}


def add_round(db: Session, project: Project, user_id: int, frame: Frame, draws: list[Draw]) -> None:
    db.add(added := PointRound(project_id=project.id, user_id=user_id, frame=frame))
    db.flush()
    db.add_all(Point(round_id=added.id, **each._asdict()) for each in draws)


def open_points(db: Session, project: Project, user_id: int, frame: Frame) -> list[Point]:
    """What is left of the rounds that were drawn for this person from exactly this ground."""
    query = select(Point, PointRound).join(PointRound).where(~Point.answered)
    mine = query.where(PointRound.project_id == project.id, PointRound.user_id == user_id)
    return [point for point, drawn in db.execute(mine.order_by(Point.id)) if drawn.frame == frame]


def count_answered(db: Session, project: Project) -> int:
    query = select(func.count()).select_from(Point).join(PointRound).where(Point.answered)
    return db.scalar(query.where(PointRound.project_id == project.id)) or 0


def answer_point(db: Session, project: Project, user_id: int, answer: BlindAnswer) -> None:
    """The first answer stands until it is undone."""
    query = select(Point).join(PointRound).where(Point.id == answer.sample)
    point = db.scalar(query.filter_by(project_id=project.id, user_id=user_id))
    if point is None:
        raise Conflict(f"Point {answer.sample} was not drawn for you to audit.")
    if answer.undo:
        point.answered, point.class_id = False, None
    elif not point.answered:
        point.answered, point.class_id = True, answer.live_class(load_classes(db, project))


def answered_points(
    db: Session, project: Project, scenes: Sequence[Scene]
) -> tuple[dict[int, list[Point]], Counter[int]]:
    """By scene id: its answered points, and how many answered draws could have fallen in it."""
    by_round, now = defaultdict(list), frame_of(db, project, scenes)
    query = select(Point).join(PointRound).filter_by(project_id=project.id).where(Point.answered)
    for point in db.scalars(query.order_by(Point.id)):
        by_round[point.round_id].append(point)
    points, draws = defaultdict(list), Counter[int]()
    for round_id, theirs in by_round.items():
        covered = _covered(db.get_one(PointRound, round_id).frame, now)
        draws.update(dict.fromkeys(covered, len(theirs)))
        for point in theirs:
            if point.scene_id in covered:
                points[point.scene_id].append(point)
    return points, draws


def weighed_answers(mosaic: Mosaic) -> Answers:
    snapshot = mosaic.maps.snapshot
    points, draws = answered_points(snapshot.db, snapshot.project, mosaic.scenes)
    # An answer whose class was deleted since says as little as "cannot tell".
    live = {id_: each.id for id_, each in snapshot.classes.by_id.items() if not each.deleted}
    rows = []
    for index, scene in enumerate(mosaic.scenes):
        if theirs := points[scene.id]:
            found, ground = mosaic.at(index, *np.array([(p.x, p.y) for p in theirs]).T)
            rows += [
                (mapped, live.get(point.class_id or 0, 0), area / point.chance / draws[scene.id])
                for point, mapped, area in zip(theirs, found.classes, ground, strict=True)
                if mapped > 0 and area > 0
            ]
    mapped, true, weights = np.reshape(rows, (-1, 3)).T
    fewest = min(draws[scene.id] for scene in mosaic.scenes)
    return Answers(mapped.astype(np.int64), true.astype(np.int64), weights, fewest)
