"""Do the audit's intervals cover the truth, and does a pool that misses its target fail?

    python -m benchmarks.honesty [--runs 200] [--collection eurosat] [--pool 2000]

Each run labels a pool with the default learner, draws its own audit, and reads it with the
estimators that the server uses.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from benchmarks.collections import load
from terralabel.models.evaluation.audit import remainder_weights, weighted_accuracy
from terralabel.models.evaluation.intervals import wilson
from terralabel.models.evaluation.plan import OVERLOOKED
from terralabel.models.evaluation.sequential import design_test
from terralabel.models.learning import Labels, run_round
from terralabel.models.neighbors.embedding import Features
from terralabel.models.neighbors.index import PoolIndex, build_index

BOUND, CONFIDENCE, RETRIES = 0.05, 0.95, 10
# People skip what is hard: the chance for a sample that the model gets right, and wrong.
SKIP_RIGHT, SKIP_WRONG = 0.02, 0.3


class Session:
    def __init__(self, index: PoolIndex, truth: np.ndarray, seed: int) -> None:
        self.index, self.truth, self.seed = index, truth, seed
        self.rng = np.random.default_rng(seed)
        self.order = self.rng.permutation(len(truth))
        self.given = np.full(len(truth), -1)
        self.bulk, self.audited = np.zeros((2, len(truth)), bool)
        self.retrain()

    @property
    def free(self) -> np.ndarray:
        return (self.given < 0) & ~self.audited

    def retrain(self, count: int = 1) -> None:
        rows = np.flatnonzero(self.given >= 0)
        labels = Labels(rows, self.given[rows], self.bulk[rows])
        free = np.flatnonzero(self.free)
        turn = run_round(self.index, labels, free=free, count=count, seed=self.seed)
        self.picks = turn.picks.rows
        if turn.model is not None:
            self.guesses = turn.model.classes[turn.probabilities.argmax(axis=1)]
            self.confidence = turn.probabilities.max(axis=1)

    def audit(self, count: int) -> None:
        self.audited[self.order[self.free[self.order]][:count]] = True

    def label(self, count: int) -> None:
        self.retrain(count)
        self.given[self.picks] = self.truth[self.picks]

    def grid(self, share: float) -> None:
        doubtful = np.argsort(np.where(self.free, self.confidence, 2))[
            : int(share * len(self.truth))
        ]
        odd = self.guesses[doubtful] != self.truth[doubtful]
        fixed = odd & (self.rng.random(len(doubtful)) >= OVERLOOKED)
        self.given[doubtful] = np.where(fixed, self.truth[doubtful], self.guesses[doubtful])
        self.bulk[doubtful] = ~fixed
        self.retrain()

    def read(self, skipping: bool) -> tuple[float, ...]:
        """The truth, the estimate, whether it covers, its width, and whether a plain one covers."""
        right = (self.guesses == self.truth)[self.audited]
        chance = np.where(right, SKIP_RIGHT, SKIP_WRONG) * skipping
        answered = self.rng.random(len(right)) >= chance
        left = self.free
        left[np.flatnonzero(self.audited)[~answered]] = True
        truth = (self.guesses == self.truth)[left].mean()
        weights = remainder_weights(self.confidence[self.audited], self.confidence[left])
        found = weighted_accuracy(right, answered, weights)
        low, high = wilson(right[answered].sum(), answered.sum())
        covers = found.low <= truth <= found.high
        return truth, found.value, covers, found.high - found.low, low <= truth <= high


def moments(session: Session) -> Iterator[str]:
    """All of the audit comes before the grids, which is the worst order for it."""
    session.label(30)
    session.audit(20)
    session.retrain()
    yield "30 labels, 20 audited"
    for _ in range(2):
        session.label(45)
        session.audit(90)
    session.retrain()
    yield "120 labels, 200 audited"
    session.grid(0.05)
    yield "grids took 5% of the pool"
    session.grid(0.15)
    yield "grids took 20% of the pool"


def coverage(collection: str, size: int, runs: int) -> None:
    features, truth = load(collection)
    rows = np.random.default_rng(0).permutation(len(truth))[:size]
    index, readings = build_index(Features(features[rows])), defaultdict(list)
    for seed in range(runs):
        session = Session(index, truth[rows], seed)
        for moment in moments(session):
            readings[moment].append(session.read(skipping=False))
            readings[f"{moment}, with skips"].append(session.read(skipping=True))
    print(f"{collection}, {len(rows):,} samples, {runs} runs")
    print(f"{'':40}{'truth':>9}{'estimate':>9}{'covers':>9}{'width':>9}{'plain':>9}")
    for moment, values in readings.items():
        print(f"{moment:40}" + "".join(f"{mean:9.1%}" for mean in np.mean(values, axis=0)))


def certify(wrong: np.ndarray, expected: float, rng: np.random.Generator) -> tuple[int, int]:
    """The attempt that passed, or 0, and the draws of the first. Nothing is mended in between."""
    draws = []
    for attempt in range(1, RETRIES + 1):
        test = design_test(BOUND, CONFIDENCE, attempt, expected)
        outcome = test.judge(rng.choice(wrong, test.cap), test.cap)
        draws.append(outcome.draws)
        if outcome.state == "passed":
            return attempt, draws[0]
    return 0, draws[0]


def passes(runs: int) -> None:
    print(f"\nTarget {BOUND:.0%} at {CONFIDENCE:.0%}, 27,000 samples, up to {RETRIES} attempts")
    print(f"{'wrong':>7}{'q':>7}{'runs':>8}{'first':>8}{'any':>8}{'draws':>7}")
    rng, just_worse = np.random.default_rng(0), int(27_000 * BOUND) + 1
    cases = [(just_worse, q, count) for count in (runs, 50 * runs) for q in (0.01, 0.02, 0.03)]
    cases += [(round(27_000 * error), 0.02, 10 * runs) for error in (0.01, 0.02, 0.03, 0.04)]
    for errors, expected, count in cases:
        wrong = np.arange(27_000) < errors
        attempts, draws = np.transpose([certify(wrong, expected, rng) for _ in range(count)])
        print(
            f"{wrong.mean():7.3%}{expected:7.0%}{count:8,}"
            f"{np.mean(attempts == 1):8.1%}{np.mean(attempts > 0):8.1%}{draws.mean():7.0f}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--collection", default="eurosat")
    parser.add_argument("--pool", type=int, default=2000)
    options = parser.parse_args()
    coverage(options.collection, options.pool, options.runs)
    passes(options.runs)
