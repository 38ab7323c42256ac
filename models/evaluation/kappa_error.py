"""The kappa-error diagram (Margineantu and Dietterich): a point for each pair of members."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

MOST_MEMBERS = 30


def member_predictions(ensemble: Any, X: NDArray[Any]) -> NDArray[Any] | None:
    """(n_members, n_samples) classes from a fitted ensemble; None from any other classifier."""
    if hasattr(ensemble, "predict_members"):
        return np.asarray(ensemble.predict_members(X))
    if not hasattr(ensemble, "estimators_"):
        return None
    members = ensemble.estimators_
    columns = getattr(ensemble, "estimators_features_", [slice(None)] * len(members))
    # Members of scikit-learn's ensembles see every class, by name or by number, in one order.
    winners = [
        member.predict_proba(X[:, seen]).argmax(axis=1)
        for member, seen in zip(members, columns, strict=True)
    ]
    return np.asarray(ensemble.classes_[np.stack(winners)])


def kappa_error_points(members: NDArray[Any], truth: NDArray[Any]) -> NDArray[np.float64]:
    """(n_pairs, 2): Cohen's kappa between two members, and their mean error."""
    members = members[:MOST_MEMBERS]
    first, second = np.triu_indices(len(members), 1)
    shares = np.stack([(members == name).mean(axis=1) for name in np.unique(members)], axis=1)
    agreement = (members[first] == members[second]).mean(axis=1)
    chance = (shares[first] * shares[second]).sum(axis=1)
    kappa = 1 - (1 - agreement) / np.maximum(1 - chance, 1e-12)
    errors = (members != truth).mean(axis=1)
    return np.column_stack([kappa, (errors[first] + errors[second]) / 2])
