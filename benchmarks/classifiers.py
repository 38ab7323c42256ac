"""How fast the batch classifiers train. About a minute.

python -m benchmarks.classifiers [forest] [comparison]
"""

import sys
import time

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.collections import load
from terralabel.models.classifiers import CLASSIFIERS


def training_seconds(name: str, X: np.ndarray, y: np.ndarray) -> float:
    CLASSIFIERS[name].make(0).fit(X[::50], y[::50])  # compiles
    started = time.process_time()
    CLASSIFIERS[name].make(0).fit(X, y)
    return time.process_time() - started


def forest() -> None:
    print("Training 100 trees, CPU seconds (target: within 1.5 times scikit-learn's forest)")
    for name, count in ("eurosat", 1000), ("eurosat", 10_000), ("letter", 16_000):
        X, y = load(name)
        rows = np.random.default_rng(0).permutation(len(y))[:count]
        ours, theirs = (
            training_seconds(kind, X[rows], y[rows]) for kind in ("block-forest", "random-forest")
        )
        print(f"  {name}, {count:,}: {ours:.2f} against {theirs:.2f}, {ours / theirs:.2f} times")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (forest,)}
    with threadpool_limits(1):
        for part in sys.argv[1:] or parts:
            parts[part]()
