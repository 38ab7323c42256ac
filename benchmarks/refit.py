"""CPU time and memory of indexing, refitting and predicting on EuroSAT, beside scikit-activeml."""

import time
import tracemalloc
from functools import partial

import numpy as np
from skactiveml.classifier import SklearnClassifier
from skactiveml.pool import UncertaintySampling
from sklearn.ensemble import RandomForestClassifier
from threadpoolctl import threadpool_limits

from benchmarks.collections import load
from terralabel.models.evaluation.simulation import replay
from terralabel.models.learning import Labels, run_round
from terralabel.models.neighbors.embedding import Features
from terralabel.models.neighbors.index import build_index
from terralabel.models.neighbors.search import nearest


def cpu_seconds(work, repeats=5) -> np.ndarray:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return np.array(times)


def peak_megabytes(work) -> float:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def our_round(index, rows, y):
    labels = Labels(rows, y[rows], np.zeros(len(rows), bool))
    return partial(run_round, index, labels, free=np.delete(np.arange(len(y)), rows), count=60)


def their_round(X, rows, y):
    known = np.full(len(y), np.nan)
    known[rows] = y[rows]
    forest = SklearnClassifier(RandomForestClassifier(100), classes=np.unique(y))
    return partial(UncertaintySampling("margin_sampling").query, X, known, forest, batch_size=10)


def main() -> None:
    X, y = load("eurosat")
    indexing = partial(build_index, Features(X))
    index = indexing()
    print(f"index: {cpu_seconds(indexing, 1)[0]:.2f} s, {peak_megabytes(indexing):.0f} MB")
    asked = next(replay(index, y, np.arange(len(y)), [1000], 0)).labels.rows
    for count in 300, 1000:
        ours = np.median(cpu_seconds(our_round(index, asked[:count], y)))
        theirs = np.median(cpu_seconds(their_round(X, asked[:count], y)))
        print(
            f"{count} labels: {ours:.3f} s, scikit-activeml {theirs:.3f} s ({theirs / ours:.1f}x)"
        )

    order = np.random.default_rng(0).permutation(len(y))
    fine = nearest(index.points, index.points[order[:1000]], 1)[:, 0]
    for count, classes in (3000, y), (20_000, y), (3000, fine), (20_000, fine):
        work = our_round(index, order[:count], classes)
        seconds, megabytes = np.median(cpu_seconds(work, 3)), peak_megabytes(work)
        print(f"{count} labels, {classes.max() + 1} classes: {seconds:.2f} s, {megabytes:.0f} MB")

    model = our_round(index, asked, y)().model
    size = sum(array.nbytes for array in model.to_arrays().values())
    print(f"a model of 1000 labels: {size / 1e6:.1f} MB")
    one = cpu_seconds(partial(model.predict_outside, index, Features(X[:1])), 200)
    many = cpu_seconds(partial(model.predict_outside, index, Features(X[order[:1000]])))
    print(f"predict from features: p95 {1000 * np.quantile(one, 0.95):.1f} ms for one, ", end="")
    print(f"{1000 / np.median(many):.0f} a second in batches")


if __name__ == "__main__":
    # An idle BLAS thread spins, which would count as CPU time.
    with threadpool_limits(1):
        main()
