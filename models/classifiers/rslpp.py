"""RSLPP: rotation subspaces with locality preserving projection (LPP, by He and Niyogi)."""

from typing import Any

import numpy as np
from scipy import linalg, sparse
from sklearn.metrics import pairwise_distances_chunked
from sklearn.utils import check_scalar

from terralabel.models.classifiers.probable import Codes, Matrix
from terralabel.models.classifiers.projected_trees import ProjectedTrees, block_rotation

LEAST_RIDGE = 0.01
DISTANCE_MEGABYTES = 32


def heat_graph(X: Matrix, codes: Codes, n_neighbors: int) -> Any:
    """Sparse symmetric weights exp(−distance² / mean) between each sample and its nearest of the
    same class. A sample counts as its own neighbour, so a class of one is not lost."""
    sources, targets = [], []
    for rows in (np.flatnonzero(codes == code) for code in np.unique(codes)):
        k = min(n_neighbors + 1, len(rows))
        chunks = pairwise_distances_chunked(X[rows], working_memory=DISTANCE_MEGABYTES)
        nearest = np.vstack([np.argpartition(chunk, k - 1)[:, :k].copy() for chunk in chunks])
        sources.append(rows.repeat(k))
        targets.append(rows[nearest].ravel())
    i, j = np.concatenate(sources), np.concatenate(targets)
    squared = ((X[i] - X[j]) ** 2).sum(axis=1)
    scale = squared.sum() / max(np.count_nonzero(squared), 1) + 1e-12
    graph = sparse.csr_array((np.exp(-squared / scale), (i, j)), shape=(len(X), len(X)))
    return graph.maximum(graph.T)


def locality_preserving_axes(X: Matrix, graph: Any, n_axes: int) -> Matrix:
    """The axes a with the least aᵀXᵀLXa / aᵀXᵀDXa: graph neighbours stay close, the rest spread."""
    n, d = X.shape
    degrees = graph.sum(axis=1)
    X = X - np.average(X, axis=0, weights=degrees)
    spread = X.T @ (degrees[:, None] * X)
    stretch = spread - X.T @ (graph @ X)
    # With few samples for the features, some axes keep every neighbour close by luck alone. The
    # ridge rules those out, and solving for the greatest inverse rules out axes with no spread.
    ridge = max(d / n, LEAST_RIDGE) * np.trace(stretch) / d + 1e-9 * (np.trace(spread) + 1)
    greatest = (max(d - n_axes, 0), d - 1)
    _, axes = linalg.eigh(spread, stretch + ridge * np.eye(d), subset_by_index=greatest)
    return np.asarray(axes[:, ::-1] * np.sqrt(degrees.sum()))


class RSLPPClassifier(ProjectedTrees):
    """Each tree sees a random half of the block-rotated features, projected by LPP.

    Parameters
    ----------
    n_estimators : the number of trees.
    block_size : the number of features rotated together.
    n_components : the most axes that LPP keeps.
    n_neighbors : how many neighbours of its class each sample is kept close to.
    """

    def __init__(
        self,
        n_estimators: int = 30,
        block_size: int = 8,
        n_components: int = 30,
        n_neighbors: int = 5,
        random_state: int | None = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.block_size = block_size
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.random_state = random_state

    def _splitter(self, n_samples: int, n_features: int) -> str:
        # With more features than samples LPP packs each class tighter than new samples will be,
        # and the best cuts trust that. Random ones are four points better on the ORL faces.
        return "random" if n_features > n_samples else "best"

    def _projection(self, X: Matrix, codes: Codes, rng: np.random.Generator) -> Matrix:
        for name in ("block_size", "n_components", "n_neighbors"):
            check_scalar(getattr(self, name), name, (int, np.integer), min_val=1)
        d = X.shape[1]
        # LPP undoes any rotation, so members that kept every axis would all be the same.
        subspace = block_rotation(X, self.block_size, rng)[:, rng.permutation(d)[: (d + 1) // 2]]
        rotated = X @ subspace
        graph = heat_graph(rotated, codes, self.n_neighbors)
        return np.asarray(subspace @ locality_preserving_axes(rotated, graph, self.n_components))
