"""A map's areas and accuracy, corrected by the audit: by points for regions, else by tiles."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from terralabel.app.core.recent import Recent
from terralabel.app.errors import Conflict
from terralabel.app.exchange.exports.rows import Snapshot
from terralabel.app.exchange.maps.census import NO_DATA, Census, Mosaic, map_state, measured
from terralabel.app.exchange.maps.classified import pool_state_of
from terralabel.app.exchange.maps.ground import HECTARE, square_metres
from terralabel.app.exchange.maps.pixel_map import PixelMaps
from terralabel.app.exchange.maps.tiles import class_maps, scenes_of
from terralabel.app.labels.corrections import last_correction
from terralabel.app.labels.current import UNUSABLE
from terralabel.app.learning.pool_state import PoolState
from terralabel.app.pool.dates import chosen_date, scenes_by_date
from terralabel.app.pool.tables import Scene
from terralabel.app.quality.areas.figures import Areas, ClassArea
from terralabel.app.quality.points.answers import weighed_answers
from terralabel.app.quality.random_sample import UNANSWERED, audit_draws
from terralabel.app.readers.scenes.earth import is_placed
from terralabel.models.arrays import Integers
from terralabel.models.evaluation.areas import Doubles
from terralabel.models.evaluation.audit import remainder_weights
from terralabel.models.evaluation.points import UNKNOWN, ErrorMatrix, error_matrix

LEAST_DRAWS = 10
# Of a map with more pixels, a page counts every other one each way. A wider lattice would not be
# sharpened, and so not be the map that the points judge.
MOST_ON_A_PAGE, WIDEST_STEP = 16_000_000, 2

_counted = Recent[Census](8)


class GroundSurvey(NamedTuple):
    census: Census
    audited: int
    skipped: int
    errors: ErrorMatrix | None


def class_areas(snapshot: Snapshot, date: str | None = None, exact: bool = True) -> Areas:
    """Of one date, by default the latest. Unless `exact`, a large map is counted on a lattice."""
    dated = scenes_by_date(scenes_of(snapshot.db, snapshot.project))
    if not dated:
        raise Conflict("This project has no scene. Import a raster first.")
    date = chosen_date(dated, date)
    scenes = measured(dated[date])
    mosaic, by_points = Mosaic(PixelMaps(snapshot), scenes), bool(scenes[0].region_size)
    step = 1 if exact else min(mosaic.step_for(MOST_ON_A_PAGE, range(len(scenes))), WIDEST_STEP)
    census, audited, skipped, errors = (_by_points if by_points else _by_tiles)(mosaic, step)
    areas = Areas(
        unit="hectares" if mosaic.placed else "pixels",
        counts="points" if by_points else "tiles",
        date=date,
        dates=list(dated),
        classes=[
            ClassArea(
                id=each.id,
                class_name=each.name,
                mapped=census.mapped.get(each.id, 0),
                labeled=census.labeled.get(each.id, 0),
            )
            for each in snapshot.classes.live
        ],
        total=sum(area for id_, area in census.mapped.items() if id_ >= 0),
        unclassified=census.mapped.get(0, 0),
        unusable=census.mapped.get(UNUSABLE, 0),
        no_data=census.mapped.get(NO_DATA, 0),
        step=census.step,
        audited=audited,
        skipped=skipped,
        model=snapshot.model,
        left_out=[scene.name for scene in dated[date] if scene not in scenes],
    )
    if errors:
        _add_estimates(areas, errors)
    return areas


def _add_estimates(areas: Areas, errors: ErrorMatrix) -> None:
    if errors.overall.count:
        areas.accuracy, areas.matrix = errors.overall, errors.shares.tolist()
    for at, row in enumerate(areas.classes):
        row.estimate, row.low, row.high = (
            float(each[at]) for each in (errors.areas, errors.low, errors.high)
        )
        row.margin = None if np.isnan(errors.margins[at]) else float(errors.margins[at])
        row.draws = int(errors.draws[at])
        row.users, row.producers = errors.users[at], errors.producers[at]


def _census(mosaic: Mosaic, step: int) -> Census:
    """Audit answers do not change the map, so it is counted once for many of them."""
    state = map_state(mosaic.maps.snapshot, mosaic.scenes)
    return _counted.get((state, step), lambda: mosaic.census(step))


def _by_points(mosaic: Mosaic, step: int) -> GroundSurvey:
    """Points fall on people's labels too, so nothing is taken as right."""
    census, answers = _census(mosaic, step), weighed_answers(mosaic)
    told, errors = answers.true > 0, None
    if min(int(told.sum()), answers.fewest) >= LEAST_DRAWS:
        ids = np.array([each.id for each in mosaic.maps.snapshot.classes.live])
        mapped, true = ids.searchsorted([answers.mapped, answers.true])
        extents = np.array([census.mapped.get(id_, 0.0) for id_ in ids])
        errors = error_matrix(extents, mapped, np.where(told, true, UNKNOWN), answers.weights)
    return GroundSurvey(census, int(told.sum()), int((~told).sum()), errors)


def _by_tiles(mosaic: Mosaic, step: int) -> GroundSurvey:
    """What people labeled is known; the audit corrects what the model labeled."""
    snapshot = mosaic.maps.snapshot
    db, project = snapshot.db, snapshot.project
    known, draws = pool_state_of(snapshot), audit_draws(db, project, mosaic.scenes)
    ground = _by_content(snapshot, mosaic.scenes, len(known.labels))
    ids = np.array([each.id for each in snapshot.classes.live], np.int64)

    def by_class(class_ids: Integers, amounts: Doubles) -> Doubles:
        has = class_ids > 0
        return np.bincount(ids.searchsorted(class_ids[has]), amounts[has], len(ids)).astype(float)

    guesses = known.guesses * (known.labels == 0)
    labeled, guessed = by_class(known.labels, ground), by_class(guesses, ground)
    # The effective number of tiles, which is lower where a few large ones dominate.
    units = guessed**2 / np.maximum(by_class(guesses, ground**2), np.finfo(float).tiny)

    # A tile that the model learnt from says nothing about its errors on the rest.
    fair = draws.unseen & (ground[draws.ordinals] > 0) & (known.guesses[draws.ordinals] > 0)
    answered = fair & (draws.class_ids != UNANSWERED)
    drawn, errors = draws.ordinals[answered], None
    unclassified = ground[(known.labels == 0) & (guesses == 0)].sum()
    if not unclassified and (len(drawn) >= LEAST_DRAWS or not guessed.any()):
        mapped, true = ids.searchsorted([known.guesses[drawn], draws.class_ids[answered]])
        weights = ground[drawn] * likeness(known, drawn, np.flatnonzero(guesses * ground))
        errors = error_matrix(guessed, mapped, true, weights, units, labeled)
    shown, sure = (dict(zip(ids.tolist(), x, strict=True)) for x in (labeled + guessed, labeled))
    # Corrections cut across tiles, so a map that has any is counted by the pixel.
    painted = last_correction(db, project)
    census = _census(mosaic, step) if painted else Census(shown | {0: unclassified}, sure)
    return GroundSurvey(census, len(drawn), int(fair.sum()) - len(drawn), errors)


def likeness(known: PoolState, drawn: Integers, rest: Integers) -> Doubles:
    """Weights that match the audit's tiles to the `rest`, whose hardest tiles people labeled."""
    weights = np.zeros(len(drawn))
    for class_id in np.unique(known.guesses[drawn]):
        alike, others = known.guesses[drawn] == class_id, rest[known.guesses[rest] == class_id]
        weights[alike] = remainder_weights(known.confidence[drawn[alike]], known.confidence[others])
    return weights


def _by_content(snapshot: Snapshot, scenes: Sequence[Scene], size: int) -> Doubles:
    """The audit draws contents, so identical tiles pool their ground."""
    maps = list(class_maps(snapshot, list(scenes)))
    if is_placed(scenes[0].layout):
        areas = [each / HECTARE for each in square_metres(maps)]
    else:
        areas = [(each.tiles.data_pixels * each.usable).astype(float) for each in maps]
    ground = np.zeros(size)
    for each, area in zip(maps, areas, strict=True):
        np.add.at(ground, each.tiles.ordinals, area)
    return ground
