"""Kohavi and Wolpert's split of the error rate into bias² and variance."""

from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray


def bias_and_variance(predictions: NDArray[Any], truth: NDArray[Any]) -> tuple[float, float]:
    """(bias², variance), which add up to the error, from (n_runs, n_samples) predictions.

    Variance is ½ (1 − Σ P(class)²): half the chance that two runs disagree. Counting over pairs
    of different runs estimates it without bias even from two, where shares of runs would halve it.
    """
    if len(predictions) < 2:
        raise ValueError("Variance needs predictions from at least two training sets.")
    variance = float(np.mean([np.mean(a != b) for a, b in combinations(predictions, 2)])) / 2
    return max(float(np.mean(predictions != truth)) - variance, 0.0), variance
