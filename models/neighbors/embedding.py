"""From a sample's features to a space in which look-alikes are near."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from terralabel.models.features.relevance import feature_weights
from terralabel.models.neighbors.arrays import Floats, Integers, Storable, chunks
from terralabel.models.neighbors.search import nearest, squared_norms

DIMENSIONS = 63
PRINCIPAL_AXES = 384
CLIP = 5.0
FITTED_ROWS = 8000
NOISE_RANKS = (1, 2, 4, 7)
# Without a cap a yes-or-no column, on which all neighbours agree, would outweigh the rest.
SIGNAL_CAP = 50
HEIGHT = 0.8
LEARNED_WEIGHT = 1.0


@dataclass(frozen=True, eq=False)
class Features(Storable):
    """What is known of n samples.

    `measured` (n, d) holds built-in image features or table columns, with NaN for a missing cell.
    `learned` (n, e) holds deep or imported embeddings.
    """

    measured: Floats
    learned: Floats | None = None

    def __post_init__(self) -> None:
        if self.measured.ndim != 2:
            raise ValueError(f"Features need one row a sample, not shape {self.measured.shape}.")
        if self.learned is not None and (self.learned.ndim != 2 or len(self.learned) != len(self)):
            raise ValueError(
                f"Embeddings of shape {self.learned.shape} do not fit {len(self)} samples."
            )

    def __len__(self) -> int:
        return len(self.measured)

    def __getitem__(self, rows: Integers | slice) -> "Features":
        return Features(self.measured[rows], None if self.learned is None else self.learned[rows])

    @property
    def widths(self) -> tuple[int, int]:
        return self.measured.shape[1], 0 if self.learned is None else self.learned.shape[1]

    def joined(self) -> Floats:
        """Both blocks side by side."""
        return self.measured if self.learned is None else np.hstack([self.measured, self.learned])


@dataclass(frozen=True, eq=False)
class Embedding(Storable):
    """A fitted transform: centre, scale, clip, project, and lift onto the unit sphere."""

    measured_width: int
    center: Floats
    scale: Floats
    axes: Floats

    def standardize(self, features: Features, dtype: type[np.floating] = np.float32) -> Floats:
        """Columns on one scale; a missing cell takes its column's mean."""
        expected = self.measured_width, len(self.center) - self.measured_width
        if features.widths != expected:
            raise ValueError(
                f"Expected {expected[0]} features and {expected[1]} embedding values a sample, "
                f"but got {features.widths[0]} and {features.widths[1]}."
            )
        values = features.joined() - self.center
        values[~np.isfinite(values)] = 0
        values *= self.scale
        measured = values[:, : self.measured_width]
        np.clip(measured, -CLIP, CLIP, out=measured)
        return values.astype(dtype, copy=False)

    def transform(self, features: Features, dtype: type[np.floating] = np.float32) -> Floats:
        """(n, k) points on the unit sphere."""
        points = np.empty((len(features), self.axes.shape[1] + 1), dtype)
        for rows in chunks(len(features), len(self.center)):
            points[rows] = _onto_sphere(self.standardize(features[rows], dtype) @ self.axes)
        return points


def fit_embedding(features: Features) -> Embedding:
    width, learned_width = features.widths
    if len(features) == 0 or width + learned_width == 0:
        raise ValueError("An index needs at least one sample with at least one feature.")
    drawn = np.random.default_rng(0).permutation(len(features))[:FITTED_ROWS]
    sample = features[np.sort(drawn)]
    center, spread = _column_moments(sample.joined())
    if learned_width:
        # A backbone's own scales carry meaning, so its block is scaled as one.
        spread[width:] = np.sqrt((spread[width:] ** 2).sum() / max(width, 1) / LEARNED_WEIGHT)
    scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0)
    values = Embedding(width, center, scale, np.empty((0, 0))).standardize(sample)
    weights = np.ones(len(center), np.float32)
    if width:
        relevance = feature_weights(values[:, :width])
        weights[:width] = relevance / np.sqrt((relevance**2).mean())
    values *= weights
    return Embedding(width, center, scale, weights[:, None] * _steady_axes(values))


def _steady_axes(values: Floats) -> Floats:
    """Directions that vary much over the pool and little between neighbours.

    What separates two look-alikes is mostly noise, so it is whitened away, as in locality
    preserving projections (He and Niyogi 2003). Half-whitened components find the look-alikes.
    """
    variance, principal = np.linalg.eigh(_covariance(values))
    variance = np.maximum(variance[-PRINCIPAL_AXES:], 1e-6)
    principal = principal[:, -PRINCIPAL_AXES:].astype(np.float32)
    values = values @ principal
    size, width = values.shape
    axes = np.diag(variance**-0.25 / np.sqrt(np.sqrt(variance).sum()))[:, -DIMENSIONS:]
    if size > 2 * max(NOISE_RANKS):
        noise = _noise_covariance(values, _onto_sphere(values @ axes.astype(np.float32)))
        # The fewer rows there are to a column, the less the estimate can be trusted.
        floor = (0.001 + 0.3 * width / size) * np.trace(noise) / width + 1e-4 * variance.mean()
        ratio, axes = eigh(np.diag(variance), noise + floor * np.eye(width))
        ratio, axes = ratio[-DIMENSIONS:], axes[:, -DIMENSIONS:]
        signal = np.minimum(np.maximum(ratio - 1, ratio / 10), SIGNAL_CAP)
        axes = axes * np.sqrt(signal / ratio / signal.sum())
    return np.ascontiguousarray(principal @ axes[:, ::-1], np.float32)


def _noise_covariance(values: Floats, points: Floats) -> Floats:
    found = nearest(points, points, max(NOISE_RANKS) + 1)
    total: Floats = np.sum([_covariance(values - values[found[:, r]]) for r in NOISE_RANKS], 0)
    return total / (2 * len(NOISE_RANKS))


def _onto_sphere(projected: Floats) -> Floats:
    """Compare by angle, as seen from a little above the pool's centre.

    Angles suit many dimensions. The height keeps the distance from the centre, which a few need.
    """
    lifted = np.hstack([projected, np.full((len(projected), 1), HEIGHT, projected.dtype)])
    lifted /= np.sqrt(squared_norms(lifted))[:, None]
    return lifted


def _covariance(centered: Floats) -> Floats:
    return np.asarray(centered.T @ centered, np.float64) / len(centered)


def _column_moments(values: Floats) -> tuple[Floats, Floats]:
    """Mean and standard deviation of each column's finite cells."""
    mean, deviation = np.zeros((2, values.shape[1]))
    for column, cells in enumerate(values.T):
        known = cells[np.isfinite(cells)].astype(np.float64)
        if len(known):
            mean[column] = known.mean()
            deviation[column] = known.std() if np.ptp(known) else 0
    return mean, deviation
