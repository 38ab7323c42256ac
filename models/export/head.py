"""The head of an exported model: kernel ridge regression from a backbone's features to classes.

Its kernels sit on a fixed number of centres, so its size does not depend on the pool's. It works
in two spaces, since photographs are told apart best by the last layer's features as they are, and
terrain along the axes that alterations leave alone. Examples that were set aside choose the blend.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import scipy
from numpy.typing import NDArray

from terralabel.models.arrays import Floats, Integers
from terralabel.models.learning.calibration import softmax
from terralabel.models.learning.novelty import fit_novelty, weakness
from terralabel.models.neighbors.axes import onto_sphere, plain_axes
from terralabel.models.outside.axes import Examples, fit_axes

CENTRES = 768
PENALTY = 0.1
# One picture in this many is set aside, to choose the blend, the temperature and the limits.
SET_ASIDE = 5
# Fewer rows than this have no look-alikes to tell noise from.
LEAST_ROWS = 11
UNFAMILIAR_SHARE = 0.05


@dataclass(frozen=True, eq=False)
class Lesson:
    """Rows of features, with their shares of the classes, and the numbers of their pictures.

    `sources` gives the row of which each of the altered `copies` is a copy.
    """

    features: Floats
    targets: Floats
    confidence: Floats
    weights: Floats
    pictures: Integers
    copies: Floats
    sources: Integers

    def of(self, is_kept: NDArray[np.bool_]) -> "Lesson":
        theirs, places = is_kept[self.sources], np.cumsum(is_kept) - 1
        own = self.features, self.targets, self.confidence, self.weights
        features, targets, confidence, weights = (each[is_kept] for each in own)
        copies = self.copies[theirs], places[self.sources[theirs]]
        return Lesson(features, targets, confidence, weights, self.pictures[is_kept], *copies)


@dataclass(frozen=True, eq=False)
class Space:
    """The features from column `start` on go along `axes`, and onto the sphere of the `centres`."""

    start: int
    axes: Floats
    centres: Floats
    weights: Floats

    @classmethod
    def along(cls, start: int, axes: Floats, centres: Floats) -> Self:
        points = onto_sphere(centres[:, start:] @ axes)
        return cls(start, axes, points, np.empty(0))

    def squares(self, values: Floats) -> Floats:
        """(n, centres) squared distances."""
        points = onto_sphere(values[:, self.start :] @ self.axes)
        squares: Floats = np.maximum(2 - 2 * points @ self.centres.T, 0)
        return squares


@dataclass(frozen=True, eq=False)
class Head:
    """Features are standardised first. The spaces' scores add up; so do the distances to
    their nearest centres, which are the isolation that `novelty` judges.
    """

    mean: Floats
    scale: Floats
    spaces: tuple[Space, ...]
    inverse_temperature: float
    novelty: Floats

    def scores(self, features: Floats) -> Floats:
        values = (features - self.mean) * self.scale
        return np.asarray(sum(1 / (1 + s.squares(values)) @ s.weights for s in self.spaces))


def fit_head(lesson: Lesson, object_columns: slice) -> Head:
    mean, spread = lesson.features.mean(axis=0), lesson.features.std(axis=0)
    # Quiet columns are raised half way, on a log scale, to the usual spread.
    scale = 1 / np.sqrt((spread + spread.mean()) * spread.mean() / 2 + 1e-12)
    source = np.r_[np.arange(len(lesson.features)), lesson.sources]
    values = (np.vstack([lesson.features, lesson.copies]) - mean) * scale
    targets, weights = lesson.targets[source], lesson.weights[source]
    is_aside = _set_aside(lesson.pictures)
    spaces, aside = _spaces(lesson.of(~is_aside), mean, scale, object_columns), is_aside[source]

    trials, finals, isolation = [], [], np.zeros(aside.sum())
    for space in spaces:
        squares = space.squares(values)
        trial, final = _ridges(space, 1 / (1 + squares), targets, weights, aside)
        trials.append(1 / (1 + squares[aside]) @ trial)
        finals.append(final)
        isolation += np.sqrt(squares[aside].min(axis=1))
    blend = _blend(trials, targets[aside], weights[aside])
    scores = np.tensordot(blend, trials, 1)
    fitted = zip(spaces, blend, finals, strict=True)
    return Head(
        mean,
        scale,
        tuple(replace(space, weights=share * final) for space, share, final in fitted),
        _inverse_temperature(scores, targets[aside], lesson.confidence[source][aside, None]),
        fit_novelty(isolation, weakness(scores), UNFAMILIAR_SHARE),
    )


def _set_aside(pictures: Integers) -> NDArray[np.bool_]:
    """Whole pictures if there are enough, since the cells of one are much alike."""
    names, units = np.unique(pictures, return_inverse=True)
    units = units if len(names) >= SET_ASIDE else np.arange(len(pictures))
    return np.asarray(np.random.default_rng(0).permutation(units.max() + 1)[units] % SET_ASIDE == 0)


def _spaces(lesson: Lesson, mean: Floats, scale: Floats, object_columns: slice) -> list[Space]:
    originals, copies = (lesson.features - mean) * scale, (lesson.copies - mean) * scale
    look_alikes = onto_sphere(originals @ plain_axes(originals))
    steady = fit_axes(Examples(originals, look_alikes, lesson.targets, copies, lesson.sources))[0]
    classes = lesson.targets.argmax(axis=1)
    classes = np.r_[classes, classes[lesson.sources]]
    # A rare class gets more than its share of the centres.
    turn = np.random.default_rng(0).random(len(classes)) * np.sqrt(np.bincount(classes))[classes]
    centres = np.vstack([originals, copies])[np.argsort(turn)[:CENTRES]]
    plain = plain_axes(originals[:, object_columns])
    return [Space.along(object_columns.start, plain, centres), Space.along(0, steady, centres)]


def _ridges(
    space: Space, kernel: Floats, targets: Floats, weights: Floats, aside: NDArray[np.bool_]
) -> list[Floats]:
    """The subset of regressors: weights without the rows that are `aside`, and then with them."""
    gram = 1 / (3 - 2 * space.centres.astype(float) @ space.centres.T)
    normal, moments = PENALTY * (gram + 0.01 * np.eye(len(gram))), np.zeros(1)
    solutions = []
    for rows in ~aside, aside:
        root = np.sqrt(weights[rows, None], dtype=float)
        weighted = root * kernel[rows]
        normal, moments = (
            normal + weighted.T @ weighted,
            moments + weighted.T @ (root * targets[rows]),
        )
        solutions.append(scipy.linalg.solve(normal, moments, assume_a="pos").astype(np.float32))
    return solutions


def _blend(trials: Sequence[Floats], targets: Floats, weights: Floats) -> Floats:
    """The two spaces' shares that leave the least squared error."""
    lead, missing = trials[0] - trials[1], targets - trials[1]
    share = weights @ (lead * missing).sum(axis=1) / (weights @ (lead**2).sum(axis=1) + 1e-12)
    return np.array([share, 1 - share], np.float32).clip(0, 1)


def _inverse_temperature(scores: Floats, targets: Floats, sure: Floats) -> float:
    """The one that makes the targets likeliest, with the teacher's doubt spread over the others."""
    targets = sure * targets + (1 - sure) * (1 - targets) / (targets.shape[1] - 1)
    tried = np.geomspace(0.5, 20, 50)
    fits = [(targets * np.log(softmax(each * scores) + 1e-4)).sum() for each in tried]
    return float(tried[np.argmax(fits)])
