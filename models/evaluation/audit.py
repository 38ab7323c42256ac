"""Accuracy on what is left of a pool, from a random sample of how the pool once was.

Labeling takes the uncertain samples out of the pool but not out of the audit, so the plain share of
right answers reads too low. Each sample that is left therefore hands its weight to the audit
samples nearest to it in confidence.
"""

from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import NDArray

from terralabel.models.arrays import Floats, Integers
from terralabel.models.evaluation.intervals import wilson

NEAREST = 4
# Below this many successes, Wilson's interval is too narrow.
HANDFUL = 3.5

Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Estimate:
    """A proportion with its 95% interval, from `count` answers."""

    value: float
    low: float
    high: float
    count: int


def remainder_weights(audited: Floats, remainder: Floats) -> Floats:
    """A weight for each audit sample, summing to 1, given both groups' confidences."""
    count, nearest = len(audited), min(NEAREST, len(audited))
    if not count or not len(remainder):
        return np.full(count, 1 / max(count, 1))
    order = np.argsort(audited, kind="stable")
    above = np.searchsorted(audited[order], remainder)
    first = np.clip(above - nearest // 2, 0, count - nearest)
    shares = np.convolve(np.bincount(first, minlength=count - nearest + 1), np.ones(nearest))
    # Samples of equal confidence cannot be told apart, so they weigh the same.
    _, tie = np.unique(audited, return_inverse=True)
    weights: Floats = (np.bincount(tie[order], shares) / np.bincount(tie))[tie]
    return weights / float(weights.sum())


def weighted_accuracy(right: Flags, answered: Flags, weights: Floats) -> Estimate | None:
    """Wilson's interval at Kish's effective sample size. None if no answer has any weight.

    People skip the hard ones, so the low end takes every skipped sample for wrong, and the high
    end for right.
    """
    known = weights[answered].sum()
    if known == 0:
        return None
    hits, total = float(weights[right & answered].sum()), float(weights.sum())
    size = total**2 / float((weights**2).sum())
    low = _least_share(hits / total * size, size)
    high = 1 - _least_share(float(weights[~right & answered].sum()) / total * size, size)
    return Estimate(float(hits / known), low, high, int(answered.sum()))


def _least_share(count: float, size: float) -> float:
    """Wilson's low end, which is too high for a handful: there, Poisson's one-sided bound."""
    low = wilson(min(count, size), size)[0]
    return float(
        min(low, scipy.special.gammaincinv(count, 0.05) / size) if 0 < count < HANDFUL else low
    )


def clustered_accuracy(right: Flags, groups: Integers) -> Estimate:
    """For samples that come in groups: those of one group tend to be right or wrong together.

    Wilson's interval, at the effective size that the spread between groups gives, shrunk for the
    few degrees of freedom behind that spread.
    """
    _, group = np.unique(groups, return_inverse=True)
    count, value, clusters = len(right), float(right.mean()), int(group.max()) + 1
    if clusters < 2:
        return Estimate(value, 0, 1, count)
    variance = (np.bincount(group, right - value) ** 2).sum() / count**2 * clusters / (clusters - 1)
    size = min(count, value * (1 - value) / variance) if variance > 1e-12 else count
    size *= (
        scipy.special.stdtrit(count - 1, 0.975) / scipy.special.stdtrit(clusters - 1, 0.975)
    ) ** 2
    low, high = wilson(value * size, size)
    return Estimate(value, float(low), float(high), count)
