"""How right a map of regions is over all its dates, which is what its certificate would test."""

import numpy as np

from terralabel.app.exchange.exports.rows import Snapshot
from terralabel.app.exchange.maps.census import Mosaic, measured
from terralabel.app.exchange.maps.pixel_map import PixelMaps
from terralabel.app.exchange.maps.tiles import scenes_of
from terralabel.app.pool.dates import scenes_by_date
from terralabel.app.quality.areas.estimates import LEAST_DRAWS, MOST_ON_A_PAGE, class_areas
from terralabel.app.quality.points.answers import count_answered, weighed_answers
from terralabel.models.evaluation.audit import Estimate, weighted_accuracy


def audited_accuracy(snapshot: Snapshot) -> Estimate | None:
    """None until every date has had its first answers."""
    if not (mosaics := _audited_mosaics(snapshot)):
        return None
    first, *others = mosaics
    if not others and first.step_for(MOST_ON_A_PAGE, range(len(first.scenes))) == 1:
        return class_areas(snapshot).accuracy
    return _by_points_alone(mosaics)


def accuracy_at_points(snapshot: Snapshot) -> Estimate | None:
    """Nearly the same figure, without a count of all the pixels."""
    return _by_points_alone(_audited_mosaics(snapshot))


def _audited_mosaics(snapshot: Snapshot) -> list[Mosaic]:
    dated = scenes_by_date(scenes_of(snapshot.db, snapshot.project))
    if not dated or count_answered(snapshot.db, snapshot.project) < LEAST_DRAWS:
        return []
    maps = PixelMaps(snapshot)
    return [Mosaic(maps, measured(scenes)) for scenes in dated.values()]


def _by_points_alone(mosaics: list[Mosaic]) -> Estimate | None:
    answers = [weighed_answers(mosaic) for mosaic in mosaics]
    if min((each.fewest for each in answers), default=0) < LEAST_DRAWS:
        return None
    mapped, true, weights = np.hstack([(each.mapped, each.true, each.weights) for each in answers])
    return weighted_accuracy(mapped == true, true > 0, weights)
