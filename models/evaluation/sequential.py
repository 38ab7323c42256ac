"""A sequential test that an error rate is below a bound (Wald's probability ratio test).

With k errors in n uniform draws, the evidence is M = (q/ε)^k ((1−q)/(1−ε))^(n−k). If the true rate
is ε or more, M is a supermartingale, so it ever reaches 1/δ with probability at most δ (Ville's
inequality): the test may be read after every draw.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, log
from typing import Literal

import numpy as np
from numpy.typing import NDArray

# The test gives up when M falls this low, which a pool whose rate is q suffers at most this often.
HOPELESS = 0.05
# The cap, as a multiple of the draws that a pool whose rate is q needs on average.
PATIENCE = 3
# The range of q/ε. Lower, one error costs too much; higher, even a clean pool takes long.
ALTERNATIVES = (0.2, 0.6)


@dataclass(frozen=True)
class Outcome:
    state: Literal["running", "passed", "failed"]
    draws: int
    wrong: int


@dataclass(frozen=True)
class SequentialTest:
    """ε is `bound`, q `alternative` and δ `risk`. All must be fixed before the first draw."""

    bound: float
    alternative: float
    risk: float

    def __post_init__(self) -> None:
        if not (0 < self.alternative < self.bound < 1 and 0 < self.risk < 1):
            raise ValueError(
                "A test needs 0 < alternative < bound < 1, and a risk between 0 and 1."
            )

    @property
    def cap(self) -> int:
        """The draws after which an undecided test fails."""
        return ceil(PATIENCE * self.expected_draws(self.alternative))

    def log_evidence(self, wrong: float, draws: float) -> float:
        q, bound = self.alternative, self.bound
        return wrong * log(q / bound) + (draws - wrong) * log((1 - q) / (1 - bound))

    def expected_draws(self, error: float) -> float:
        """To pass, by Wald's approximation. Infinite for a rate at which the evidence sinks."""
        gain = self.log_evidence(error, 1)
        return -log(self.risk) / gain if gain > 0 else float("inf")

    def judge(self, errors: Sequence[bool] | NDArray[np.bool_], cap: int) -> Outcome:
        """Read the draws in order, up to the first that decides."""
        wrong = np.cumsum(errors[:cap], dtype=np.int64)
        draws = np.arange(1, len(wrong) + 1)
        evidence = wrong * self.log_evidence(1, 1) + (draws - wrong) * self.log_evidence(0, 1)
        passed = evidence >= -log(self.risk)
        for at in np.flatnonzero(passed | (evidence <= log(HOPELESS)) | (draws == cap))[:1]:
            return Outcome("passed" if passed[at] else "failed", int(draws[at]), int(wrong[at]))
        return Outcome("running", len(wrong), int(wrong.max(initial=0)))


def attempt_risk(confidence: float, attempt: int) -> float:
    """Attempts 1, 2, 3… spend a half, a quarter, an eighth…, so retries add up to no more."""
    return (1 - confidence) * 0.5**attempt


def design_test(bound: float, confidence: float, attempt: int, expected: float) -> SequentialTest:
    """A test that is quickest if the `expected` error rate is right, and valid if it is not."""
    low, high = ALTERNATIVES
    alternative = min(max(expected, low * bound), high * bound)
    return SequentialTest(bound, alternative, attempt_risk(confidence, attempt))
