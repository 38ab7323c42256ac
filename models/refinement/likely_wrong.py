"""Ranking a model's predictions by how likely they are to be wrong."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from terralabel.models.classifiers.max_entropy import MaxEntropyClassifier
from terralabel.models.neighbors.arrays import Floats, Integers, chunks
from terralabel.models.neighbors.index import PoolIndex
from terralabel.models.refinement.outliers import outlier_factors
from terralabel.models.refinement.witnesses import Ridge, forest, in_context

# Each sign is standardised before it is weighed. The outlier factor is the weakest on its own.
WEIGHTS = {
    "margin": 1.0,
    "neighbors": 1.0,
    "ridge": 1.5,
    "forest": 1.0,
    "max entropy": 1.0,
    "outlier factor": 0.4,
}
# Outliers are judged among this many of their class, so the work grows linearly with the pool.
MOST_IN_CLASS = 4000


@dataclass(frozen=True, eq=False)
class Doubts:
    """Unlabeled pool rows, likeliest wrong first, with each one's predicted class and the
    maximum-entropy model's proposal. `signs` holds the standardised evidence for the prediction."""

    rows: Integers
    predictions: Integers
    proposals: Integers
    signs: dict[str, Floats]


def rank_predictions(
    index: PoolIndex, rows: Integers, classes: Integers, probabilities: Floats
) -> Doubts:
    """Rank every row but the labeled `rows`.

    `probabilities` covers the pool, with a column for each of the sorted distinct `classes`.
    """
    names, codes = np.unique(classes, return_inverse=True)
    if probabilities.shape != (len(index), len(names)):
        raise ValueError(
            f"Probabilities of shape {probabilities.shape} do not fit a pool of {len(index)} "
            f"samples with {len(names)} labeled classes."
        )
    free = np.setdiff1d(np.arange(len(index)), rows)
    if len(names) < 2 or not len(free):
        return Doubts(free[:0], names[:0], names[:0], dict.fromkeys(WEIGHTS, np.zeros(0)))
    predicted = probabilities.argmax(axis=1)
    signs, proposals = _second_opinions(index, rows, codes, probabilities)
    signs["outlier factor"] = _log_outlier_factors(index.points, predicted)
    signs = {name: _standardize(values[free]) for name, values in signs.items()}
    order = np.argsort(sum(WEIGHTS[name] * signs[name] for name in signs), kind="stable")
    ranked = free[order]
    signs = {name: values[order] for name, values in signs.items()}
    return Doubts(ranked, names[predicted[ranked]], names[proposals[ranked]], signs)


def _second_opinions(
    index: PoolIndex, rows: Integers, codes: Integers, probabilities: Floats
) -> tuple[dict[str, Floats], Integers]:
    """How strongly each source backs each prediction, and the maximum-entropy class."""
    columns = index.embedding.standardize(index.features[rows])
    ridge = Ridge(in_context(index, rows), codes)
    trees = forest(columns, codes, out_of_bag=False)
    max_entropy = MaxEntropyClassifier().fit(columns, codes)
    signs = {name: np.zeros(len(index)) for name in WEIGHTS}
    proposals = np.empty(len(index), dtype=np.intp)
    for part in chunks(len(index), columns.shape[1], cells=1 << 21):
        predicted = probabilities[part].argmax(axis=1)
        columns = index.embedding.standardize(index.features[part])
        beliefs = max_entropy.predict_proba(columns)
        proposals[part] = beliefs.argmax(axis=1)
        backing = probabilities[index.neighbors[part], predicted[:, None]].mean(axis=1)
        signs["margin"][part] = _lead(probabilities[part], predicted)
        signs["neighbors"][part] = _log_odds(backing, 0.01)
        signs["ridge"][part] = _lead(ridge.scores(in_context(index, part)), predicted)
        signs["forest"][part] = _lead(np.sqrt(trees.predict_proba(columns)), predicted)
        signs["max entropy"][part] = _log_odds(beliefs[np.arange(len(beliefs)), predicted], 1e-4)
    return dict(signs), proposals


def _log_outlier_factors(points: Floats, predicted: Integers) -> Floats:
    """Within the predicted class. A sample that cannot be judged counts as an ordinary one."""
    factors = np.empty(len(points))
    for code in np.unique(predicted):
        group = points[predicted == code]
        reference = group[:: len(group) // MOST_IN_CLASS + 1]
        factors[predicted == code] = outlier_factors(reference, group)
    judged = np.isfinite(factors) & (factors > 0)
    if not judged.any():
        return np.zeros(len(points))
    # Near-copies have enormous factors, which would drown the differences among all the others.
    usual, high = np.quantile(factors[judged], [0.5, 0.9])
    return np.asarray(np.log(np.where(judged, np.minimum(factors, high), usual)))


def _lead(scores: Floats, predicted: Integers) -> Floats:
    """The predicted class's score minus the best other class's."""
    chosen = np.arange(scores.shape[1]) == predicted[:, None]
    return np.asarray(scores[chosen] - np.where(chosen, -np.inf, scores).max(axis=1))


def _log_odds(probabilities: Floats, floor: float) -> Floats:
    return np.asarray(logit((probabilities + floor) / (1 + 2 * floor)))


def _standardize(values: Floats) -> Floats:
    return np.asarray((values - values.mean()) / (values.std() + 1e-9))
