"""Runs of frames that share a class."""

from itertools import pairwise

import numpy as np

from terralabel.models.arrays import Floats, Integers


def frame_ends(seconds: Floats) -> Floats:
    """A frame stands for the time until the next. Before a hole, or last, for one usual gap."""
    gaps = np.diff(seconds)
    usual = np.median(gaps) if len(gaps) else 0.0
    ends: Floats = seconds + np.append(np.where(gaps < 2.5 * usual, gaps, usual), usual)
    return ends


def runs(values: Integers, starts: Floats, ends: Floats) -> list[slice]:
    """The frames of one recording, cut wherever `values` changes or time is missing."""
    cuts = np.flatnonzero((values[1:] != values[:-1]) | (starts[1:] > ends[:-1] + 0.002)) + 1
    bounds = [0, *cuts.tolist(), len(values)] if len(values) else []
    return [slice(first, past) for first, past in pairwise(bounds)]
