"""How much ground went from each class to each, as mapped and as the audit corrects it."""

from typing import Annotated

import numpy as np
from pydantic import Field

from terralabel.app.core.recent import Recent
from terralabel.app.core.web.shapes import Shape
from terralabel.app.exchange.maps.census import map_state
from terralabel.app.exchange.maps.class_rasters import read_each, windows_of
from terralabel.app.exchange.maps.pixel_map import BLOCK
from terralabel.app.quality.areas.estimates import LEAST_DRAWS
from terralabel.app.quality.change.audit import ChangeAnswers, weighed_answers
from terralabel.app.quality.change.change_map import OUTSIDE, ChangeMap, pixels_of
from terralabel.app.readers.scenes.layout import Window
from terralabel.models.evaluation.areas import Doubles, estimate_areas

# A page counts about so many pixels at the most, so that it opens in a few seconds.
MOST_ON_A_PAGE = 4_000_000
LACKING = "no data"

_counted = Recent[Doubles](8)


class Hectares(Shape):
    """All but `mapped` are null until the audit has enough answers. The interval is 95%."""

    mapped: float
    estimate: float | None = None
    low: float | None = None
    high: float | None = None


class Transition(Hectares):
    """A class is null where that date lacks one: outside its scenes, cloud, nodata or unusable."""

    from_class: Annotated[str | None, Field(alias="from")]
    to_class: Annotated[str | None, Field(alias="to")]
    value: int = Field(description="In the raster")


class Change(Shape):
    """`compared` and `lacking` add up to all the ground in a scene of either date."""

    before: str
    after: str
    classes: list[str]
    transitions: list[Transition] = Field(description="Row by row; the last of each has no class")
    changed: Hectares
    compared: float = Field(description="Hectares with a class on both dates")
    lacking: float = Field(description="Hectares without one on either date or both")
    audited: int = Field(description="The points behind the estimates")
    skipped: int = Field(description="Points that nobody could tell on one date or both")
    step: int = Field(description="Above 1, one pixel in `step` each way was counted")
    model: int | None

    def amount(self, hectares: float | None) -> str:
        decimals = int(np.clip(5 - np.log10(self.compared + self.lacking or 1), 0, 6))
        return "–" if hectares is None else f"{hectares:,.{decimals}f}"


def measure_change(change: ChangeMap, exact: bool = True) -> Change:
    step = 1 if exact else change.step_for(MOST_ON_A_PAGE)
    # Audit answers do not change the maps, so they are counted once for many of them.
    states = (map_state(change.snapshot, scenes) for scenes in change.dates.scenes)
    mapped = _counted.get((*states, change.grid, step), lambda: _census(change, step))
    answers = weighed_answers(change)
    names = [None, *(each.name for each in change.classes)]
    size, compared = len(names), mapped[1:, 1:]
    order = [*range(1, size), 0]
    transitions = {
        (a, b): Transition(
            from_class=names[a], to_class=names[b], mapped=mapped[a, b], value=a * size + b
        )
        for a in order
        for b in order
    }
    changed = Hectares(mapped=compared[~np.eye(size - 1, dtype=bool)].sum())
    if len(answers.weights) >= LEAST_DRAWS:
        _estimate([each for pair, each in transitions.items() if all(pair)], compared, answers)
        on_map, in_truth = (
            (each[:, 0] != each[:, 1]) * 1 for each in (answers.mapped, answers.true)
        )
        areas = np.array([compared.trace(), changed.mapped])
        found = estimate_areas(areas, on_map, in_truth, answers.weights)
        changed.estimate, changed.low, changed.high = found.areas[1], found.low[1], found.high[1]
    return Change(
        before=change.dates.names[0],
        after=change.dates.names[1],
        classes=[each.name for each in change.classes],
        transitions=list(transitions.values()),
        changed=changed,
        compared=compared.sum(),
        lacking=mapped[0].sum() + mapped[1:, 0].sum(),
        audited=len(answers.weights),
        skipped=answers.skipped,
        step=step,
        model=change.snapshot.model,
    )


def _census(change: ChangeMap, step: int) -> Doubles:
    """Hectares by the class numbers of both dates, where 0 is none."""
    grid, size = change.grid, len(change.classes) + 1

    def count(window: Window) -> Doubles:
        x, y = pixels_of(window, min(step, window.width, window.height))
        before, after = change.read(x, y, exact=step == 1)
        if not (within := np.maximum(before, after) > OUTSIDE).any():
            return np.zeros(size**2)
        ground = change.hectares(x, y) * (window.width * window.height / within.size)
        pairs = before.clip(0) * size + after.clip(0)
        return np.bincount(pairs[within], ground[within], size**2).astype(float)

    windows = windows_of(grid, step * BLOCK)
    sums = sum((each for _, each in read_each(count, windows)), np.zeros(size**2))
    return sums.reshape(size, size)


def _estimate(transitions: list[Transition], compared: Doubles, answers: ChangeAnswers) -> None:
    """Each pair of classes is a class to the estimator. One stands for all that nobody has met."""
    mapped, true = (
        np.ravel_multi_index(tuple(each.T - 1), compared.shape)
        for each in (answers.mapped, answers.true)
    )
    met = np.unique(np.r_[np.flatnonzero(compared), mapped, true])
    places = np.full(compared.size, len(met))
    places[met] = range(len(met))
    areas = np.append(compared.ravel()[met], 0)
    found = estimate_areas(areas, places[mapped], places[true], answers.weights)
    for each, at in zip(transitions, places, strict=True):
        each.estimate, each.low, each.high = found.areas[at], found.low[at], found.high[at]
