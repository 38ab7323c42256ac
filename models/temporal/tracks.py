"""Where a pool's recordings lie among its rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from terralabel.models.arrays import Floats, Integers


@dataclass(frozen=True, eq=False)
class Track:
    """A recording's frames in time order: their rows, which may repeat, and their seconds."""

    rows: Integers
    seconds: Floats


def time_blocks(tracks: Sequence[Track], rows: Integers, count: int) -> Integers:
    """A group for each of `rows`: a recording's are cut into `count` blocks along its time.

    Neighbouring frames are near-copies, so a test on one says little if another was trained on.
    """
    groups, places = np.arange(len(rows)), {row: at for at, row in enumerate(rows.tolist())}
    for track in tracks:
        in_order = np.array([places[row] for row in track.rows.tolist() if row in places], int)
        for block in filter(len, np.array_split(in_order, count)):
            groups[block] = block[0]
    return groups


def continuing(tracks: Sequence[Track], rows: Integers, classes: Integers) -> int:
    """How many of the labeled `rows` follow a frame that has the same label."""
    if not tracks:
        return 0
    label = dict(zip(rows.tolist(), classes.tolist(), strict=True))
    steps = (step for track in tracks for step in pairwise(track.rows.tolist()))
    return len({b for a, b in steps if a != b and b in label and label.get(a) == label[b]})


def tracks_among(tracks: Sequence[Track], rows: Integers) -> list[Track]:
    """The frames that lie in the sorted `rows`, numbered by their places there."""
    if not len(rows):
        return []
    found = []
    for track in tracks:
        places = np.searchsorted(rows, track.rows).clip(max=len(rows) - 1)
        if (kept := rows[places] == track.rows).any():
            found.append(Track(places[kept], track.seconds[kept]))
    return found
