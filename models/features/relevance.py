"""Weigh features by whether they say anything about a pool, without using labels.

A feature that describes what a sample is takes similar values on similar samples. One that does
not, such as which corner of a satellite tile is brightest, only adds noise to every distance. The
same feature is among the best for faces or digits, so the choice has to be made pool by pool.
"""

import numpy as np
from numpy.typing import NDArray

ROWS = 1500
NEIGHBOURS = 5
ROUNDS = 2
LEAST_WEIGHT = 0.1
# A pair nearer than this share of the mean squared distance is one scene twice: it agrees on
# everything, noise included.
DUPLICATE = 0.1


def feature_weights(standardized: NDArray[np.floating]) -> NDArray[np.float32]:
    """A weight from LEAST_WEIGHT to 1 for each of (n, d) centred, unit-variance columns."""
    drawn = np.random.default_rng(0).permutation(len(standardized))[:ROWS]
    values = standardized[drawn].astype(np.float32)
    weights = np.ones(values.shape[1], np.float32)
    if len(values) <= 4 * NEIGHBOURS or not values.any():
        return weights
    for _ in range(ROUNDS):
        weighted = values * weights
        lengths = (weighted**2).sum(1)
        distances = lengths[:, None] + lengths - 2 * weighted @ weighted.T
        distances[distances <= DUPLICATE * distances.mean()] = np.inf
        nearest = np.argpartition(distances, NEIGHBOURS, axis=1)[:, :NEIGHBOURS]
        agreement = (values * values[nearest].mean(1)).mean(0) / ((values**2).mean(0) + 1e-9)
        if agreement.max() <= 0:
            break
        weights = np.maximum((agreement.clip(0) / agreement.max()) ** 2, LEAST_WEIGHT)
    return weights
