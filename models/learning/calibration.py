"""What predictions for labels left out of the fit say about how far the model can be trusted.

Leaving out the only label of a class says nothing about the class, so callers drop those.
"""

import numpy as np

from terralabel.models.neighbors.arrays import Floats, Integers


def feature_tree_share(tree_votes: Floats, ridge_scores: Floats, targets: Integers) -> float:
    """The weight, 0 to 1, that trees on measured features earn beside the ridge.

    Stacking by least squares (Breiman 1996), with a weak prior that favours the ridge.
    """
    truth = np.eye(tree_votes.shape[1], dtype=np.float32)[targets]
    prior = truth.sum(axis=0) / max(len(truth), 1)
    experts = np.stack([(tree_votes - prior).ravel(), (ridge_scores - prior).ravel()])
    weights = np.linalg.solve(
        experts @ experts.T + 0.5 * np.eye(2),
        experts @ (truth - prior).ravel() + 0.5 * np.array([0.3, 0.7]),
    ).clip(1e-6)
    # Pushed away from a half, since a clearly weaker expert adds more noise than news.
    return float(np.clip(0.5 + 1.3 * (weights[0] / weights.sum() - 0.5), 0, 1))


def fit_sharpness(beliefs: Floats, targets: Integers) -> float:
    """The inverse temperature under which the labels are likeliest, held near a usual value."""
    usual = 2.5 + 2 * np.log(beliefs.shape[1])
    own = beliefs[np.arange(len(targets)), targets].sum()
    low, high = -3.0, 3.0
    for _ in range(16):
        middle = (low + high) / 2
        sharpness = float(usual * np.exp(middle))
        slope = sharpness * ((softmax(beliefs * sharpness) * beliefs).sum() - own) + 10 * middle
        low, high = (low, middle) if slope > 0 else (middle, high)
    # With two or three labels a class, leaving one out costs far more than the pool ever suffers.
    return sharpness * (1 + 0.3 * len(np.unique(targets)) / max(len(targets), 1))


def softmax(logits: Floats) -> Floats:
    """Rows of probabilities, written over `logits`."""
    logits -= logits.max(axis=1, keepdims=True)
    np.exp(logits, out=logits)
    logits /= logits.sum(axis=1, keepdims=True)
    return logits
