"""Extremely randomised trees (Geurts, Ernst and Wehenkel 2006), kept as plain arrays."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from terralabel.models.neighbors.arrays import Floats, Integers, Storable


@dataclass(frozen=True, eq=False)
class Forest(Storable):
    """A node sends a sample to `child`, or to `child + 1` if its column exceeds the threshold.

    A leaf has column -1, and its `child` is the class it votes for.
    """

    roots: Integers
    column: Integers
    threshold: Floats
    child: Integers
    class_count: int

    def votes(self, inputs: Floats) -> Floats:
        """(n, classes) share of the trees that vote for each class."""
        votes = np.zeros((len(inputs), self.class_count), np.float32)
        # Copies, so that stored read-only arrays need no second compilation.
        nodes = self.roots.copy(), self.column.copy(), self.threshold.copy(), self.child.copy()
        _count_votes(np.require(inputs, np.float32, ["C", "W"]), *nodes, votes)
        return votes / np.float32(len(self.roots))


def vote_margin(votes: Floats) -> Floats:
    """Share of the top class minus that of the second. Small is uncertain."""
    rows, top = np.arange(len(votes)), votes.argmax(axis=1)
    others = votes.copy()
    others[rows, top] = 0
    margin: Floats = votes[rows, top] - others.max(axis=1)
    return margin


def grow_forest(
    inputs: Floats, targets: Integers, class_count: int, trees: int, tries: int, seed: int
) -> Forest:
    columns = np.array(inputs.T, np.float32, order="C")
    targets = targets.astype(np.int32)
    column, child = np.empty((2, 2 * trees * len(targets)), np.int32)
    threshold = np.zeros(len(column), np.float32)
    roots, used = np.empty(trees, np.int32), 0
    rng = np.random.default_rng(seed)
    for tree in range(trees):
        roots[tree] = used
        used = _grow_tree(
            columns, targets, class_count, tries, rng.random(4093), column, threshold, child, used
        )
    return Forest(
        roots, column[:used].copy(), threshold[:used].copy(), child[:used].copy(), class_count
    )


@njit(cache=True, nogil=True)
def _grow_tree(
    columns: Floats,
    targets: Integers,
    class_count: int,
    tries: int,
    draws: Floats,
    column: Integers,
    threshold: Floats,
    child: Integers,
    root: int,
) -> int:
    """Grow one tree to pure leaves from node `root` on; return the first unused node."""
    size = len(targets)
    order = np.arange(size)
    spans = np.zeros((2 * size, 2), np.int64)
    counts = np.zeros((2, class_count), np.int64)
    spans[0, 1] = size
    node, used, drawn = root, root + 1, 0
    while node < used:
        start, stop = spans[node - root, 0], spans[node - root, 1]
        column[node], child[node] = -1, targets[order[start + int(draws[drawn] * (stop - start))]]
        pure = True
        for i in range(start, stop):
            pure &= targets[order[i]] == child[node]
        best = 0.0
        for _ in range(0 if pure else tries):
            drawn = (drawn + 2) % (len(draws) - 1)
            tried = int(draws[drawn] * len(columns))
            low, high = np.inf, -np.inf
            for i in range(start, stop):
                low = min(low, columns[tried, order[i]])
                high = max(high, columns[tried, order[i]])
            cut = np.float32(low + draws[drawn + 1] * (high - low))
            above = squares = squares_above = 0
            for i in range(start, stop):
                side = int(columns[tried, order[i]] > cut)
                growth = 2 * counts[side, targets[order[i]]] + 1
                counts[side, targets[order[i]]] += 1
                above += side
                squares += growth
                squares_above += side * growth
            for i in range(start, stop):
                counts[0, targets[order[i]]] = counts[1, targets[order[i]]] = 0
            if 0 < above < stop - start:
                purity = squares_above / above + (squares - squares_above) / (stop - start - above)
                if purity > best:
                    best, column[node], threshold[node] = purity, tried, cut
        if best > 0:
            middle = start
            for i in range(start, stop):
                if columns[column[node], order[i]] <= threshold[node]:
                    order[i], order[middle] = order[middle], order[i]
                    middle += 1
            child[node] = used
            spans[used - root, 0], spans[used - root, 1] = start, middle
            spans[used - root + 1, 0], spans[used - root + 1, 1] = middle, stop
            used += 2
        node += 1
    return used


@njit(cache=True, nogil=True)
def _count_votes(
    inputs: Floats,
    roots: Integers,
    column: Integers,
    threshold: Floats,
    child: Integers,
    votes: Floats,
) -> None:
    for row in range(len(inputs)):
        for node in roots:
            while column[node] >= 0:
                node = child[node] + (inputs[row, column[node]] > threshold[node])
            votes[row, child[node]] += 1
