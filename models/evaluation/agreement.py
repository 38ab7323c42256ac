"""How well annotators agree."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from itertools import permutations
from typing import TypeVar

Value = TypeVar("Value", bound=Hashable)


def coincidences(units: Iterable[Sequence[Value]]) -> dict[tuple[Value, Value], float]:
    """How often each ordered pair of values meets in a unit; a unit of m values weighs m."""
    table: dict[tuple[Value, Value], float] = {}
    for values in units:
        for pair in permutations(values, 2):
            table[pair] = table.get(pair, 0) + 1 / (len(values) - 1)
    return table


def krippendorff_alpha(units: Iterable[Sequence[Value]]) -> float | None:
    """Nominal alpha: 1 is full agreement and 0 is chance. Each unit lists the values it was given.

    None when it is undefined: no unit has two values, or only one value was ever used.
    """
    pairable = [values for values in units if len(values) > 1]
    totals = Counter(value for values in pairable for value in values)
    n = totals.total()
    expected = n**2 - sum(total**2 for total in totals.values())
    if expected == 0:
        return None
    observed = sum(weight for (a, b), weight in coincidences(pairable).items() if a != b)
    return 1 - (n - 1) * observed / expected
