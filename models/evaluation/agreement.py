"""How well annotators agree."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence


def _unequal_pairs(values: Sequence[Hashable]) -> int:
    return len(values) ** 2 - sum(count**2 for count in Counter(values).values())


def krippendorff_alpha(units: Iterable[Sequence[Hashable]]) -> float | None:
    """Nominal alpha: 1 is full agreement and 0 is chance. Each unit lists the values it was given.

    None when it is undefined: no unit has two values, or only one value was ever used.
    """
    pairable = [values for values in units if len(values) > 1]
    everything = [value for values in pairable for value in values]
    if not (expected := _unequal_pairs(everything)):
        return None
    observed = sum(_unequal_pairs(values) / (len(values) - 1) for values in pairable)
    return 1 - (len(everything) - 1) * observed / expected
