"""Where a pool's recordings lie among its rows."""

from collections.abc import Sequence
from dataclasses import dataclass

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
