"""Placing the samples on a cluster's fringe, which a straight cut may have put on the wrong side.

A kernel on every sample would make the work quadratic, and in many dimensions would pull the fringe
towards a few hubs. So each cluster's density is a short row of kernels along its longest axis.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from terralabel.models.neighbors.arrays import Floats, chunks
from terralabel.models.neighbors.search import squared_distances

MOST_KERNELS = 32
STEPS = 3


@dataclass(frozen=True)
class Kernel:
    """Stands for `size` samples of a cluster, whose squared distances to it sum to `scatter`."""

    cluster: int
    centre: Floats
    size: int
    scatter: float


def kernels_along(points: Floats, axes: Floats, cluster: int) -> list[Kernel]:
    """Slice a cluster into pieces about as long as they are wide; `axes` are its coordinates."""
    if len(axes) < 2:
        pieces = [points]
    else:
        count = int(np.clip(axes[0].std() / axes[1].std(), 1, MOST_KERNELS))
        piece = np.digitize(axes[0], np.histogram_bin_edges(axes[0], count)[1:-1])
        pieces = [points[piece == number] for number in np.unique(piece)]
    return [
        Kernel(cluster, piece.mean(axis=0), len(piece), float(piece.var(axis=0).sum()) * len(piece))
        for piece in pieces
    ]


def shift_to_clusters(points: Floats, kernels: list[Kernel]) -> NDArray[np.intp]:
    """Move each point uphill on the kernels' density, and name the cluster that it comes to."""
    centres = np.array([kernel.centre for kernel in kernels], dtype=np.float64)
    origin = centres.mean(axis=0)
    centres -= origin
    sizes = np.array([kernel.size for kernel in kernels])
    variance = sum(kernel.scatter for kernel in kernels) / sizes.sum() / centres.shape[1]
    nearest = np.empty(len(points), dtype=np.intp)
    for rows in chunks(len(points), len(kernels)):
        moved = points[rows] - origin
        for _ in range(STEPS if variance > 0 else 0):
            pull = np.log(sizes) - squared_distances(moved, centres) / (2 * variance)
            moved = softmax(pull, axis=1) @ centres
        nearest[rows] = squared_distances(moved, centres).argmin(axis=1)
    return np.array([kernel.cluster for kernel in kernels], dtype=np.intp)[nearest]
