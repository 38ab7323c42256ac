"""Strategies that choose which samples to ask about, one a file."""

import numpy as np

from terralabel.models.selection.coverage import COVERAGE
from terralabel.models.selection.margin import MARGIN
from terralabel.models.selection.random import RANDOM
from terralabel.models.selection.state import Picks, SelectionState, Strategy
from terralabel.models.selection.svm_margin import SVM_MARGIN
from terralabel.models.selection.three_criteria import THREE_CRITERIA

__all__ = ["DEFAULT_STRATEGY", "STRATEGIES", "Picks", "SelectionState", "Strategy", "select"]

STRATEGIES: dict[str, Strategy] = {
    "coverage": COVERAGE,
    "three-criteria": THREE_CRITERIA,
    "margin": MARGIN,
    "svm-margin": SVM_MARGIN,
    "random": RANDOM,
}
DEFAULT_STRATEGY = "coverage"


def select(strategy: str, state: SelectionState, count: int) -> Picks:
    """`count` free rows, or all of them if there are fewer, in asking order."""
    if strategy not in STRATEGIES:
        raise ValueError(f"Unknown strategy {strategy!r}; choose from {', '.join(STRATEGIES)}.")
    count = min(count, len(state.free))
    if count <= 0:
        return Picks(np.empty(0, np.int64), np.empty(0), np.empty(0), np.empty(0))
    return STRATEGIES[strategy].pick(state, count)
