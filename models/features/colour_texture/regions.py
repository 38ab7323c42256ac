"""How colour and texture vary together across an image, and where things lie in it."""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from terralabel.models.features.colour_texture.colour import log_light
from terralabel.models.features.colour_texture.filters import Floats, flat, halve
from terralabel.models.features.colour_texture.texture import EDGE, SPOT, WEIGHTED_2, Scale

BRIGHTNESS_GRID = 6
EDGE_GRID = 4


def log_euclidean(covariances: NDArray[np.floating], floor: float) -> NDArray[np.float64]:
    """Upper triangles of the matrix logarithms, where plain distance suits covariances."""
    values, axes = np.linalg.eigh(covariances.astype(np.float64))
    logarithms = (axes * np.log(np.abs(values) + floor)[..., None, :]) @ axes.mT
    return np.asarray(logarithms[..., _upper(values.shape[-1])]).ravel()


@cache
def _upper(size: int) -> NDArray[np.bool_]:
    return np.triu(np.ones((size, size), bool))


def region_covariance(
    quarter: Floats, fine: Scale, half: Scale, red_green: Scale, yellow_blue: Scale
) -> NDArray[np.float64]:
    """Covariance of nine maps of colour and texture over 4 × 4 blocks.

    It tells apart "the dark parts are smooth and blue" from "the bright parts are smooth and grey",
    which no separate statistic of colour or texture can. `quarter` is the opponent colours at
    quarter size; `fine` is brightness at full size, and the other scales are at half size.
    """
    blocks = fine.fields[2]
    edge, tint_edge = half.fields[0][EDGE], yellow_blue.fields[0][EDGE]
    products = half.derivatives[:2] * yellow_blue.derivatives[:2]
    shared, total = halve(np.array([products[0] + products[1], edge**2 + tint_edge**2]))
    colour_edge = red_green.fields[1][EDGE] + yellow_blue.fields[1][EDGE]
    strengths = np.array([blocks[EDGE], blocks[SPOT], half.fields[1][EDGE], colour_edge])
    directed = np.sqrt(blocks[WEIGHTED_2] ** 2 + blocks[WEIGHTED_2 + 1] ** 2) / (blocks[EDGE] + 0.3)
    # The factors bring all maps to about the same spread.
    maps = [4 * log_light(quarter[0]), *quarter[1:] / 6, *np.log(strengths + 0.5)]
    maps += [3 * directed, 2 * shared / (total + 1)]
    rows = flat(np.array(maps)).astype(np.float64)
    rows -= np.add.reduce(rows, axis=1, keepdims=True) / rows.shape[1]
    return log_euclidean(rows @ rows.T / rows.shape[1], 0.02)


def layout(brightness: Floats, fields: Floats) -> list[Floats]:
    """Coarse grids of relative brightness and of edges, for subjects all framed alike."""
    mean, deviation = cv2.meanStdDev(brightness)
    light = (_grid(brightness, BRIGHTNESS_GRID) - mean.item()) / (deviation.item() + 1)
    cos, sin, edge = (_grid(plane, EDGE_GRID) for plane in fields[WEIGHTED_2 : EDGE + 1])
    norm = edge + edge.sum() / edge.size
    return [light, cos / norm, sin / norm, edge / norm]


def _grid(plane: Floats, side: int) -> Floats:
    cells = cv2.resize(plane, (side, side), interpolation=cv2.INTER_AREA)
    return np.asarray(cells, np.float32).ravel()
