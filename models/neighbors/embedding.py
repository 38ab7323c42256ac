"""From a sample's features to a few half-whitened principal components."""

from dataclasses import dataclass

import numpy as np

from terralabel.models.neighbors.arrays import Floats, Integers, Storable, chunks

DIMENSIONS = 96
CLIP = 5.0
FITTED_ROWS = 10_000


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
    """A fitted transform: centre, scale, clip, project."""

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
        values = (features.joined() - self.center) * self.scale
        values[~np.isfinite(values)] = 0
        measured = values[:, : self.measured_width]
        np.clip(measured, -CLIP, CLIP, out=measured)
        return values.astype(dtype, copy=False)

    def transform(self, features: Features, dtype: type[np.floating] = np.float32) -> Floats:
        embedded = np.empty((len(features), self.axes.shape[1]), dtype)
        for rows in chunks(len(features), len(self.center)):
            embedded[rows] = self.standardize(features[rows], dtype) @ self.axes
        return embedded


def fit_embedding(features: Features) -> Embedding:
    width, learned_width = features.widths
    if len(features) == 0 or width + learned_width == 0:
        raise ValueError("An index needs at least one sample with at least one feature.")
    drawn = np.random.default_rng(0).permutation(len(features))[:FITTED_ROWS]
    sample = features[np.sort(drawn)]
    center, spread = _column_moments(sample.joined())
    if learned_width:
        # A backbone's own scales carry meaning, so its block is scaled as one, to equal weight.
        spread[width:] = np.sqrt((spread[width:] ** 2).sum() / max(width, 1))
    scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0)
    values = Embedding(width, center, scale, np.empty((0, 0))).standardize(sample)
    variance, axes = np.linalg.eigh((values.T @ values).astype(np.float64) / len(values))
    variance = np.maximum(variance[::-1][:DIMENSIONS], 1e-6)
    axes = axes[:, ::-1][:, :DIMENSIONS] / variance**0.25 / np.sqrt(np.sqrt(variance).sum())
    return Embedding(width, center, scale, np.ascontiguousarray(axes, np.float32))


def _column_moments(values: Floats) -> tuple[Floats, Floats]:
    """Mean and standard deviation of each column's finite cells."""
    mean, deviation = np.zeros((2, values.shape[1]))
    for column, cells in enumerate(values.T):
        known = cells[np.isfinite(cells)].astype(np.float64)
        if len(known):
            mean[column] = known.mean()
            deviation[column] = known.std() if np.ptp(known) else 0
    return mean, deviation
