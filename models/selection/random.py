"""The baseline that every other strategy has to beat."""

from terralabel.models.selection.criteria import described_picks
from terralabel.models.selection.state import Picks, SelectionState, Strategy


def at_random(state: SelectionState, count: int) -> Picks:
    rows = state.shuffled(count)
    return described_picks(state, rows, state.margin_of(rows))


RANDOM = Strategy(
    "At random",
    "Asks about any sample. It needs more labels, and shows what the others gain.",
    at_random,
)
