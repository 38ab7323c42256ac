"""The samples nearest to the boundary of a support vector machine."""

import numpy as np

from terralabel.models.selection.criteria import described_picks
from terralabel.models.selection.random import at_random
from terralabel.models.selection.state import Picks, SelectionState, Strategy

CANDIDATES = 4000
TRAINING_LABELS = 2000
# An SVM has a boundary for every pair of classes, so the candidates shrink as classes multiply.
DECISION_VALUES = 4_000_000


def by_svm_margin(state: SelectionState, count: int) -> Picks:
    """`margin` is the distance to the boundary between the two leading classes, cut off at 1."""
    from sklearn.svm import SVC

    kept = state.rng.permutation(len(state.labeled))[:TRAINING_LABELS]
    classes, targets = np.unique(state.classes[kept], return_inverse=True)
    if len(classes) < 2:
        return at_random(state, count)
    points = state.index.points
    first, second = np.triu_indices(len(classes), 1)
    candidates = state.shuffled(max(count, min(CANDIDATES, DECISION_VALUES // len(first))))
    machine = SVC(C=10, decision_function_shape="ovo")
    machine.fit(points[state.labeled[kept]], targets)
    decisions = machine.decision_function(points[candidates]).reshape(len(candidates), -1)
    winner = machine.predict(points[candidates])[:, None]
    distance = np.abs(decisions).min(
        axis=1, where=(first == winner) | (second == winner), initial=np.inf
    )
    order = np.argsort(distance, kind="stable")[:count]
    return described_picks(state, candidates[order], np.minimum(distance[order], 1))


SVM_MARGIN = Strategy(
    "Nearest the border",
    "Asks about the samples nearest the border that a second model, an SVM, draws between classes.",
    by_svm_margin,
)
