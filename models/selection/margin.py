"""The samples on which the forest's two leading classes are closest."""

import numpy as np

from terralabel.models.selection.criteria import described_picks
from terralabel.models.selection.state import Picks, SelectionState, Strategy


def by_margin(state: SelectionState, count: int) -> Picks:
    candidates = state.shuffled()
    rows = candidates[np.argsort(state.margin_of(candidates), kind="stable")[:count]]
    return described_picks(state, rows, state.margin_of(rows))


MARGIN = Strategy(
    "Closest calls",
    "Asks where the model is most torn between two classes, even if those samples look alike.",
    by_margin,
)
