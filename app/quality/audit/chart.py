"""Lay out accuracies with their intervals for an SVG: the learning curve, and model versions."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import floor, log

from terralabel.models.evaluation.audit import Estimate

LEFT, RIGHT, TOP, BOTTOM = 64, 450, 14, 166


@dataclass(frozen=True)
class ChartMark:
    number: int
    value: float
    x: float
    y: float
    y_low: float
    y_high: float


@dataclass(frozen=True)
class Chart:
    """`levels` are (accuracy, y) of the grid lines."""

    marks: list[ChartMark]
    levels: list[tuple[float, float]]


def lay_out_curve(by_labels: Mapping[int, Estimate]) -> Chart:
    """Along a logarithmic axis."""
    return _lay_out(by_labels, log)


def lay_out_evenly(by_number: Mapping[int, Estimate]) -> Chart:
    return _lay_out(by_number, list(by_number).index)


def _lay_out(estimates: Mapping[int, Estimate], place: Callable[[int], float]) -> Chart:
    base = min(floor(5 * min(each.low for each in estimates.values())), 4) / 5
    first, last = place(min(estimates)), place(max(estimates))

    def x(number: int) -> float:
        along = (place(number) - first) / (last - first) if last > first else 0.5
        return round(LEFT + along * (RIGHT - LEFT), 1)

    def y(accuracy: float) -> float:
        return round(BOTTOM - (accuracy - base) / (1 - base) * (BOTTOM - TOP), 1)

    levels = [base + (1 - base) * step / 4 for step in range(5)]
    return Chart(
        [
            ChartMark(number, each.value, x(number), y(each.value), y(each.low), y(each.high))
            for number, each in estimates.items()
        ],
        [(level, y(level)) for level in levels],
    )
