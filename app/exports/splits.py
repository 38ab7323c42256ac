"""Deal samples into training, validation and test sets without letting look-alikes straddle."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import scipy
from sqlalchemy.orm import Session

from terralabel.app.groups.membership import UNGROUPED, load_groups
from terralabel.app.projects.tables import Project

SPLITS = ("train", "val", "test")


def load_units(db: Session, project: Project) -> list[int]:
    """By ordinal, what must stay together: a group, and any other that has one of its images."""
    size, groups = project.content_count, load_groups(db, project)
    if groups is None:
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

    Largest first, a unit goes where its classes are furthest below their share.
    """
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
    return places
