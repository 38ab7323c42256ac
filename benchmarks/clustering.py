"""Partition clustering beside k-means (purity) and mean shift (time), on EuroSAT's embedding.

python -m benchmarks.clustering [--whole-mean-shift]
"""

import argparse
import time

import numpy as np
from sklearn.cluster import KMeans, MeanShift, estimate_bandwidth
from sklearn.metrics.cluster import contingency_matrix

from benchmarks.collections import load
from terralabel.models.clustering.partition import PartitionClustering, for_browsing
from terralabel.models.neighbors.embedding import Features, fit_embedding

POINTS = 20_000
SEEDS_TIMED = 2000


def embedded(name: str, seed: int) -> tuple[np.ndarray, np.ndarray]:
    X, y = load(name)
    rows = np.random.default_rng(seed).permutation(len(y))[:POINTS]
    return fit_embedding(Features(X)).transform(Features(X[rows])), y[rows]


def purity(clusters: np.ndarray, y: np.ndarray) -> float:
    return 100 * contingency_matrix(y, clusters).max(axis=0).sum() / len(y)


def seconds(model, X: np.ndarray) -> float:
    start = time.process_time()
    model.fit(X)
    return time.process_time() - start


def compare_purity(name: str) -> None:
    results: dict[str, list[tuple[int, float, float]]] = {"valleys only": [], "as in the job": []}
    for seed in range(3):
        X, y = embedded(name, seed)
        for runs, model in zip(
            results.values(), [PartitionClustering(), for_browsing(len(X))], strict=True
        ):
            leaves = len(model.fit(X).tree_.leaves)
            peer = KMeans(leaves, random_state=seed).fit_predict(X)
            runs.append((leaves, purity(model.labels_, y), purity(peer, y)))
    for setting, runs in results.items():
        leaves, ours, peer = np.mean(runs, axis=0)
        print(f"{name}, {setting}: {leaves:.0f} leaves, purity {ours:.1f}%, k-means {peer:.1f}%")


def compare_time(whole: bool) -> None:
    """Mean shift starts from every point. Timing some of them gives a floor on its time."""
    X, _ = embedded("eurosat", 0)
    ours = seconds(for_browsing(len(X)), X)
    bandwidth = estimate_bandwidth(X, n_samples=2000)
    seeds = X if whole else X[:SEEDS_TIMED]
    peer = seconds(MeanShift(bandwidth=bandwidth, seeds=seeds), X)
    print(
        f"{len(X):,} points: {ours:.2f} CPU s. Mean shift from {len(seeds):,} of its {len(X):,} "
        f"starting points, bandwidth given: {peer:.1f} CPU s, {peer / ours:.0f} times as long"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--whole-mean-shift", action="store_true", help="takes many minutes")
    options = parser.parse_args()
    for collection in "eurosat", "kth_tips_grey", "satellite", "letter":
        compare_purity(collection)
    compare_time(options.whole_mean_shift)
