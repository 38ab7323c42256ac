"""Cross-validation folds that every classifier shares."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def shared_folds(
    classes: NDArray[Any],
    groups: NDArray[Any] | None = None,
    *,
    n_folds: int,
    repeats: int,
    seed: int = 0,
) -> NDArray[np.intp]:
    """Each sample's fold in each repeat, as (repeats, n_samples).

    Every class is spread evenly, however rare (scikit-learn's splitters refuse when all classes
    are small), and samples of one group stay together. Few groups give fewer folds.
    """
    _, first, group_of, sizes = np.unique(
        np.arange(len(classes)) if groups is None else groups,
        return_index=True,
        return_inverse=True,
        return_counts=True,
    )
    if len(first) < 2 or n_folds < 2:
        raise ValueError("Cross-validation needs at least two folds and two distinct samples.")
    rng = np.random.default_rng(seed)
    group_class = np.unique(classes, return_inverse=True)[1][first]
    fold_of = np.empty((repeats, len(first)), np.intp)
    for repeat in range(repeats):
        filled = np.zeros((group_class.max() + 1, n_folds), int)
        # Large groups tend to go first, which evens the folds, but not always, so repeats differ.
        turn = -sizes * rng.uniform(0.25, 1, len(first))
        for group in np.lexsort((turn, group_class)):
            # The fold with the least of this class, and of those the smallest.
            fold = np.lexsort((filled.sum(axis=0), filled[group_class[group]]))[0]
            filled[group_class[group], fold] += sizes[group]
            fold_of[repeat, group] = fold
    return fold_of[:, group_of]
