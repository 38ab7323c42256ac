"""Split samples into training, validation and test sets, keeping each group in one set."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import scipy
from sqlalchemy.orm import Session

from terralabel.app.core.projects.tables import Project
from terralabel.app.errors import Conflict
from terralabel.app.pool.groups.membership import UNGROUPED, load_groups

SPLITS = ("train", "val", "test")


def load_units(db: Session, project: Project) -> list[int]:
    """Each content's unit, by ordinal. A unit is a group, or groups joined by a shared image.

    One group that holds the whole pool sets nothing apart, so it is the same as no groups.
    """
    size, groups = project.content_count, load_groups(db, project)
    if groups is None or not groups.ids.any():
        return list(range(size))
    grouped = groups.ids != UNGROUPED
    links = groups.ordinals[grouped], size + groups.ids[grouped]
    graph = scipy.sparse.coo_array(
        (np.ones(grouped.sum()), links), shape=(size + len(groups.names),) * 2
    )
    _, components = scipy.sparse.csgraph.connected_components(graph, directed=False)
    units: list[int] = components[:size].tolist()
    return units


def deal(labeled: Sequence[tuple[int, str]], shares: Sequence[int]) -> dict[int, int]:
    """For (unit, class) pairs, each unit's place in `shares`. The same pairs give the same deal.

    A set stays empty only for want of labels. Units too coarse to fill every set are refused.
    """
    places = _places(labeled, shares)
    if empty := {split for split, share in enumerate(shares) if share} - {*places.values()}:
        apart = _places([(unit, name) for unit, (_, name) in enumerate(labeled)], shares)
        if lacking := sorted(empty.intersection(apart.values())):
            raise Conflict(
                f"No labels would be left for {' or '.join(SPLITS[at] for at in lacking)}: groups "
                "and identical images stay whole, and train keeps every class. Label samples of "
                "more groups, make the groups finer, or split into fewer parts, such as 100."
            )
    return places


def deal_as_usual(labeled: Sequence[tuple[int, str]]) -> dict[int, int]:
    """Into three sets, or where the groups fill only two, into train and val."""
    try:
        return deal(labeled, (80, 10, 10))
    except Conflict:
        return deal(labeled, (80, 20))


def _places(labeled: Sequence[tuple[int, str]], shares: Sequence[int]) -> dict[int, int]:
    """Largest first, a unit goes where its classes are furthest below their share."""
    members: dict[int, Counter[str]] = defaultdict(Counter)
    for unit, name in labeled:
        members[unit][name] += 1
    totals = Counter(name for _, name in labeled)
    dealt = {split: Counter[str]() for split, share in enumerate(shares) if share}

    def fullness(split: int, counts: Counter[str]) -> float:
        # Counting half of a unit keeps a large one out of a small set. A lone sample counts for
        # nothing, so that every set gets one of each class before any gets a second.
        return sum(
            count * (dealt[split][name] + (count - 1) / 2) / totals[name] / shares[split]
            for name, count in counts.items()
        )

    shuffled = np.random.default_rng(0).permutation(sorted(members)).tolist()
    places = {}
    for unit in sorted(shuffled, key=lambda unit: -members[unit].total()):
        places[unit] = min(dealt, key=lambda split: fullness(split, members[unit]))
        dealt[places[unit]].update(members[unit])

    def spare(unit: int) -> bool:
        rest = dealt[places[unit]] - members[unit]
        return bool(rest) if places[unit] else members[unit].keys() <= rest.keys()

    # A few large units all fit best in train. An empty set gets the smallest that can be spared.
    for split, held in dealt.items():
        if not held and (moved := next(filter(spare, reversed(places)), None)) is not None:
            dealt[places[moved]] -= members[moved]
            held.update(members[moved])
            places[moved] = split
    return places
