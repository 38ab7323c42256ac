"""Ranking the labels that look wrong.

Disagreement with a model is weak evidence, above all on actively chosen labels, which are the hard
ones. A slip is told from a hard sample by how far its label is from being plausible at all.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit, softmax

from terralabel.models.neighbors.arrays import Floats, Integers
from terralabel.models.neighbors.index import PoolIndex
from terralabel.models.refinement.witnesses import Ridge, closeness, forest, in_context

# With fewer, leaving a label out leaves too little of its class to judge it by.
FEWEST_IN_CLASS = 3
WORTH_A_LOOK = 0.2
# Prior centres of each witness's weight and of the share of slips, and how firmly they hold.
USUAL_WEIGHT, WEIGHT_PRIOR = 3.0, 4.0
USUAL_SLIPS, SLIPS_PRIOR = 0.03, 0.5


@dataclass(frozen=True, eq=False)
class Suspects:
    """Pool rows, worst first, the likeliest other class of each, and the chance it is a slip."""

    rows: Integers
    suggestions: Integers
    chances: Floats


def find_suspects(
    index: PoolIndex, rows: Integers, classes: Integers, worth_a_look: float = WORTH_A_LOOK
) -> Suspects:
    """The labels (pool `rows` and their `classes`) with at least that chance of being a slip."""
    names, codes, sizes = np.unique(classes, return_inverse=True, return_counts=True)
    judged = sizes[codes] >= FEWEST_IN_CLASS
    if len(names) < 2 or not judged.any():
        return Suspects(rows[:0], classes[:0], np.zeros(0))
    points, columns = in_context(index, rows), index.embedding.standardize(index.features[rows])
    evidence = np.stack(
        [
            Ridge(points, codes).left_out(),
            np.sqrt(forest(columns, codes, out_of_bag=True).oob_decision_function_),
            closeness(points, codes),
        ],
        axis=2,
    )
    rows, codes = rows[judged], codes[judged]
    beliefs, chances = _weigh(evidence[judged], codes)
    beliefs[np.arange(len(codes)), codes] = -1
    worst = np.argsort(-chances, kind="stable")[: np.count_nonzero(chances >= worth_a_look)]
    return Suspects(rows[worst], names[beliefs[worst].argmax(axis=1)], chances[worst])


def _weigh(evidence: Floats, codes: Integers) -> tuple[Floats, Floats]:
    """Class probabilities, and each label's chance of being a slip.

    The true class follows softmax(evidence · weights). A share of the labels are slips, which name
    any other class alike. The weights and that share are fitted to the labels themselves.
    """
    samples, n_classes, witnesses = evidence.shape

    def explain(shifts: Floats) -> tuple[Floats, Floats, Floats]:
        beliefs = softmax(evidence @ (USUAL_WEIGHT * np.exp(shifts[:-1])), axis=1)
        slips, own = expit(logit(USUAL_SLIPS) + shifts[-1]), beliefs[np.arange(samples), codes]
        return beliefs, (1 - slips) * own, slips * (1 - own) / (n_classes - 1)

    def surprise(shifts: Floats) -> float:
        _, right, wrong = explain(shifts)
        prior = WEIGHT_PRIOR * (shifts[:-1] ** 2).sum() + SLIPS_PRIOR * shifts[-1] ** 2
        return float(prior - np.log(right + wrong).sum())

    fitted = minimize(surprise, np.zeros(witnesses + 1), bounds=[(-5, 3)] * (witnesses + 1))
    beliefs, right, wrong = explain(fitted.x)
    return beliefs, wrong / (right + wrong)
