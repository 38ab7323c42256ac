"""From the classes of regions to the classes of pixels.

The regions around a pixel vote on it, each by how near it is and how much like the pixel it looks.
A pixel that is unlike them all, such as one of a narrow river, may take a class from further away,
if it has a colour that is typical of that class. No pixel looks at another, so windows join
without seams.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import scipy
from numpy.typing import NDArray

from terralabel.models.arrays import Floats, Integers
from terralabel.models.jit import compiled
from terralabel.models.regions.description import Regions
from terralabel.models.regions.superpixels import NO_REGION, colour_planes

VOTERS = 12
# The pixel's own region counts this many times.
OWN_WEIGHT = 1.5
# A vote is weighted by its region's confidence to this power, so that a guess yields to an answer.
CONFIDENCE_POWER = 3
# Colours are alike within this many times the typical variance in a region.
TOLERANCE = 5
# Each class has up to this many typical colours.
SHADES = 6
# The weight of a typical colour, beside that of a region that is centred on the pixel.
SHADE_WEIGHT = 0.04


class Ballots(NamedTuple):
    """Colours that vote for classes."""

    colours: Floats
    classes: Integers
    confidence: Floats


@dataclass(frozen=True, eq=False)
class Voters:
    """The regions of one whole file, and the typical colours of its classes."""

    regions: Ballots
    shades: Ballots
    centres: Floats
    # The regions that have a class, and a k-d tree of their centres.
    known: Integers
    tree: Any
    # The squared distances, in place and in colour, at which a vote falls to a quarter.
    scales: tuple[float, float]

    @classmethod
    def of(cls, regions: Regions, classes: Integers, confidence: Floats) -> Self:
        """A region whose class is not above 0 has no vote, and keeps that class."""
        colours, centres = regions.colours.astype(np.float32), regions.centres.astype(np.float32)
        ballots = Ballots(colours, classes.astype(np.int32), confidence.astype(np.float32))
        known = np.flatnonzero(classes > 0)
        scales = 1.0, 1.0
        if len(known):
            variance = np.median((regions.spreads[known] ** 2).sum(axis=1)) + 1
            scales = float(regions.sizes[known].mean()), TOLERANCE * float(variance)
        tree = scipy.spatial.KDTree(centres[known], balanced_tree=False)
        return cls(ballots, _shades(ballots, known), centres, known, tree, scales)

    def around(self, numbers: Integers) -> Integers:
        """A row for each region, filled for those among `numbers` with their nearest voters."""
        present = np.zeros(len(self.centres) + 1, bool)
        present[numbers] = True
        here, count = np.flatnonzero(present[:NO_REGION]), min(VOTERS, len(self.known))
        near = np.empty((len(self.centres), count), np.int32)
        if count:
            near[here] = self.known[self.tree.query(self.centres[here], range(1, count + 1))[1]]
        return near


def _shades(regions: Ballots, known: Integers) -> Ballots:
    """Each class's regions are split by the first band, and each part gives its median colour."""
    ordered, parts = known[np.argsort(regions.colours[known, 0], kind="stable")], []
    for each in np.unique(regions.classes[known]):
        own = ordered[regions.classes[ordered] == each]
        parts += np.array_split(own, min(SHADES, len(own)))
    colours = np.array([np.median(regions.colours[part], axis=0) for part in parts], np.float32)
    return Ballots(
        colours.reshape(len(parts), regions.colours.shape[1]),
        np.array([regions.classes[part[0]] for part in parts], np.int32),
        np.array([regions.confidence[part].mean() for part in parts], np.float32),
    )


def sharpen(
    pixels: NDArray[np.number],
    numbers: Integers,
    voters: Voters,
    top: int = 0,
    left: int = 0,
    step: int = 1,
) -> tuple[Integers, Floats]:
    """The class and confidence of each pixel of a window; 0 and 0 for one in no region.

    Pixel (i, j) lies at (top + i·step, left + j·step) in its file.
    """
    y, x = top + step * np.arange(numbers.shape[0]), left + step * np.arange(numbers.shape[1])
    numbers = np.ascontiguousarray(numbers, np.int32)
    nearby = voters.around(numbers), voters.centres, voters.regions
    return _vote(colour_planes(pixels), numbers, y, x, *nearby, voters.shades, *voters.scales)


# Without `fastmath`, so that a pixel's result cannot depend on its place in the window.
@compiled()
def _vote(
    colours: Floats,
    numbers: Integers,
    ys: Integers,
    xs: Integers,
    near: Integers,
    centres: Floats,
    regions: Ballots,
    shades: Ballots,
    reach: float,
    tolerance: float,
) -> tuple[Integers, Floats]:
    height, width, bands = colours.shape
    found, sure = np.zeros((height, width), np.int32), np.zeros((height, width), np.float32)
    weights = np.empty(near.shape[1])
    votes = np.zeros(max(int(regions.classes.max()), 0) + 1 if len(centres) else 0)
    per_colour, per_place = 1 / tolerance, 1 / reach

    def unlikeness(y: int, x: int, others: Floats, row: int) -> float:
        squares = np.float32(0)
        for band in range(bands):
            squares += (colours[y, x, band] - others[row, band]) ** 2
        return 1 + float(squares) * per_colour

    for y in range(height):
        for x in range(width):
            own = numbers[y, x]
            if own == NO_REGION:
                continue
            best = found[y, x] = regions.classes[own]
            if best <= 0:
                continue
            for rank in range(len(weights)):
                region = near[own, rank]
                far = (ys[y] - centres[region, 0]) ** 2 + (xs[x] - centres[region, 1]) ** 2
                apart = unlikeness(y, x, regions.colours, region) * (1 + far * per_place)
                weights[rank] = (OWN_WEIGHT if region == own else 1) / apart**2
                voted = regions.classes[region]
                votes[voted] += weights[rank] * regions.confidence[region] ** CONFIDENCE_POWER
                if votes[voted] > votes[best]:
                    best = voted
            total = support = 0.0
            for rank in range(len(weights)):
                region = near[own, rank]
                votes[regions.classes[region]] = 0
                total += weights[rank]
                if regions.classes[region] == best:
                    support += weights[rank] * regions.confidence[region]
            most, confidence = total, support / total
            for shade in range(len(shades.classes) if total < SHADE_WEIGHT else 0):
                weight = SHADE_WEIGHT / unlikeness(y, x, shades.colours, shade) ** 2
                if weight > most:
                    best, most = shades.classes[shade], weight
                    confidence = shades.confidence[shade] * weight / (weight + total)
            found[y, x], sure[y, x] = best, confidence
    return found, sure
