"""The directions of feature space in which a pool's samples really differ."""

import numpy as np
import scipy

from terralabel.models.neighbors.arrays import Floats, chunks
from terralabel.models.neighbors.search import nearest, squared_norms

DIMENSIONS = 95
PRINCIPAL_AXES = 640
NOISE_RANKS = (1, 2, 4, 7)
# Without a cap a yes-or-no column, on which all neighbours agree, would outweigh the rest.
SIGNAL_CAP = 50
HEIGHT = 0.8


def steady_axes(values: Floats) -> Floats:
    """Directions that vary much over the pool and little between neighbours.

    What separates two look-alikes is mostly noise, so it is whitened away, as in locality
    preserving projections (He and Niyogi 2003). Half-whitened components find the look-alikes.
    """
    variance, principal = np.linalg.eigh((values.T @ values).astype(np.float64) / len(values))
    variance = np.maximum(variance[-PRINCIPAL_AXES:], 1e-6)
    principal = principal[:, -PRINCIPAL_AXES:].astype(np.float32)
    values = values @ principal
    size, width = values.shape
    axes = np.diag(variance**-0.25 / np.sqrt(np.sqrt(variance).sum()))[:, -DIMENSIONS:]
    if size > 2 * max(NOISE_RANKS):
        noise = _noise_covariance(values, onto_sphere(values @ axes.astype(np.float32)))
        # The fewer rows there are to a column, the less the estimate can be trusted.
        floor = (0.001 + 0.3 * width / size) * np.trace(noise) / width + 1e-4 * variance.mean()
        ratio, axes = scipy.linalg.eigh(np.diag(variance), noise + floor * np.eye(width))
        ratio, axes = ratio[-DIMENSIONS:], axes[:, -DIMENSIONS:]
        signal = np.minimum(np.maximum(ratio - 1, ratio / 10), SIGNAL_CAP)
        axes = axes * np.sqrt(signal / ratio / signal.sum())
    return np.ascontiguousarray(principal @ axes[:, ::-1], np.float32)


def _noise_covariance(values: Floats, points: Floats) -> Floats:
    found = nearest(points, points, max(NOISE_RANKS) + 1)
    total = np.zeros((values.shape[1], values.shape[1]))
    for rows in chunks(len(values), values.shape[1]):
        for rank in NOISE_RANKS:
            differences = values[rows] - values[found[rows, rank]]
            total += differences.T @ differences
    return total / (2 * len(NOISE_RANKS) * len(values))


def onto_sphere(projected: Floats) -> Floats:
    """Compare by angle, as seen from a little above the pool's centre.

    Angles suit many dimensions. The height keeps the distance from the centre, which a few need.
    """
    lifted = np.hstack([projected, np.full((len(projected), 1), HEIGHT, projected.dtype)])
    lifted /= np.sqrt(squared_norms(lifted))[:, None]
    return lifted
