"""RSLPP: rotation subspaces with locality preserving projection (LPP, by He and Niyogi)."""

from functools import partial
from typing import Any

import numpy as np
from scipy import linalg, sparse
from sklearn.base import clone
from sklearn.metrics import pairwise_distances_chunked
from sklearn.utils import check_scalar

from terralabel.models.classifiers.probable import Codes, Matrix
from terralabel.models.classifiers.projected_trees import ProjectedTrees, block_rotation, blockwise
from terralabel.models.classifiers.variants import (
    AUTO,
    Mask,
    check_variant,
    cross_validated_variant,
)

VARIANTS = ("blocks", "subspace")
TRIAL_TREES = 8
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
    scale = squared.sum() / max(int(np.count_nonzero(squared)), 1) + 1e-12
    graph = sparse.csr_array((np.exp(-squared / scale), (i, j)), shape=(len(X), len(X)))
    return graph.maximum(graph.T)


class Locality:
    """The scatter matrices XᵀDX and XᵀLX of samples and their neighbour graph."""

    def __init__(self, X: Matrix, graph: Any) -> None:
        degrees = graph.sum(axis=1)
        X = X - np.average(X, axis=0, weights=degrees)
        self.n_samples, self.volume = len(X), degrees.sum()
        self.spread = X.T @ (degrees[:, None] * X)
        self.stretch = self.spread - X.T @ (graph @ X)

    def axes(self, columns: Codes, n_axes: int) -> Matrix:
        """The axes a, within these columns, with the least aᵀXᵀLXa / aᵀXᵀDXa: graph neighbours
        stay close, and the rest spread."""
        n, d, block = self.n_samples, len(columns), np.ix_(columns, columns)
        spread, stretch = self.spread[block], self.stretch[block]
        # With few samples for the features, some axes keep all neighbours close by luck. The ridge
        # rules those out, and solving for the greatest inverse rules out axes with no spread.
        ridge = max(d / n, LEAST_RIDGE) * np.trace(stretch) / d + 1e-9 * (np.trace(spread) + 1)
        greatest = (max(d - n_axes, 0), d - 1)
        _, axes = linalg.eigh(spread, stretch + ridge * np.eye(d), subset_by_index=greatest)
        return np.asarray(axes[:, ::-1] * np.sqrt(self.volume))


class RSLPPClassifier(ProjectedTrees):
    """Each tree sees the features through LPP, applied to random parts of them.

    Parameters
    ----------
    n_estimators : the number of trees.
    block_size : the number of features rotated together.
    n_components : the most axes that LPP keeps of a subspace.
    n_neighbors : how many neighbours of its class each sample is kept close to.
    variant : "blocks" turns each block to its own LPP axes, and keeps them all. "subspace" applies
        LPP once, to a random half of the blocks' principal axes. "auto" cross-validates the two.
    """

    original_variant = "subspace"

    def __init__(
        self,
        n_estimators: int = 30,
        block_size: int = 8,
        n_components: int = 30,
        n_neighbors: int = 5,
        random_state: int | None = None,
        variant: str = AUTO,
    ) -> None:
        self.n_estimators = n_estimators
        self.block_size = block_size
        self.n_components = n_components
        self.n_neighbors = n_neighbors
        self.random_state = random_state
        self.variant = variant

    def _fit_members(self, X: Matrix, codes: Codes, rng: np.random.Generator) -> Matrix:
        check_variant(self.variant, VARIANTS)
        for name in ("block_size", "n_components", "n_neighbors"):
            check_scalar(getattr(self, name), name, (int, np.integer), min_val=1)
        self.variant_ = self._choose(X, codes) if self.variant == AUTO else self.variant
        return super()._fit_members(X, codes, rng)

    def _choose(self, X: Matrix, codes: Codes) -> str:
        trial = clone(self).set_params(n_estimators=min(self.n_estimators, TRIAL_TREES))

        def answers(held: Mask) -> dict[str, Codes]:
            return {
                name: trial.set_params(variant=name).fit(X[~held], codes[~held]).predict(X[held])
                for name in VARIANTS
            }

        return cross_validated_variant(codes, answers, default="blocks")

    def _splitter(self, n_samples: int, n_features: int) -> str:
        # Members that keep every axis need random cuts to differ. And with more features than
        # samples LPP packs each class tighter than new samples will be, which the best cuts trust.
        return "random" if self.variant_ == "blocks" or n_features > n_samples else "best"

    def _projections(self, X: Matrix, codes: Codes, rng: np.random.Generator) -> list[Any]:
        members = range(self.n_estimators)
        if self.variant_ == "subspace":
            return [self._subspace(X, codes, rng) for _ in members]
        locality = Locality(X, heat_graph(X, codes, self.n_neighbors))
        axes = partial(locality.axes, n_axes=self.block_size)
        return [blockwise(X.shape[1], self.block_size, axes, rng) for _ in members]

    def _subspace(self, X: Matrix, codes: Codes, rng: np.random.Generator) -> Matrix:
        d = X.shape[1]
        # LPP undoes any rotation, so members that kept every axis would all be the same.
        subspace = block_rotation(X, self.block_size, rng)[:, rng.permutation(d)[: (d + 1) // 2]]
        rotated = X @ subspace
        locality = Locality(rotated, heat_graph(rotated, codes, self.n_neighbors))
        return np.asarray(subspace @ locality.axes(np.arange(rotated.shape[1]), self.n_components))
