"""Time the built-in features on EuroSAT tiles beside scikit-image's GLCM and LBP."""

import os
import subprocess
import sys
import tempfile
import time
from itertools import islice

import numpy as np
from skimage.feature import graycomatrix, graycoprops, local_binary_pattern

from benchmarks.collections import images
from terralabel.models.features.colour_texture import describe

PROPERTIES = ("contrast", "dissimilarity", "homogeneity", "energy", "correlation", "ASM")
FIRST_CALL = """
import time, numpy
from terralabel.models.features.colour_texture import describe
start = time.process_time()
describe(numpy.zeros((64, 64, 3), numpy.uint8))
print(time.process_time() - start)
"""


def glcm_and_lbp(pixels: np.ndarray) -> np.ndarray:
    grey = pixels.mean(2).astype(np.uint8)
    angles = np.arange(4) * np.pi / 4
    matrix = graycomatrix(grey // 8, [1, 2, 4], angles, levels=32, symmetric=True, normed=True)
    properties = np.array([graycoprops(matrix, name) for name in PROPERTIES])
    parts = [properties.mean(2).ravel(), np.ptp(properties, axis=2).ravel()]
    for points, radius in (8, 1), (16, 2), (24, 3):
        codes = local_binary_pattern(grey, points, radius, "uniform").astype(int)
        parts.append(np.bincount(codes.ravel(), minlength=points + 2) / codes.size)
    return np.concatenate(parts)


def milliseconds(function, tiles: list[np.ndarray]) -> float:
    start = time.process_time()
    for tile in tiles:
        function(tile)
    return 1000 * (time.process_time() - start) / len(tiles)


def cold_compile_seconds() -> float:
    with tempfile.TemporaryDirectory() as empty:
        environment = os.environ | {"NUMBA_CACHE_DIR": empty}
        return float(subprocess.check_output([sys.executable, "-c", FIRST_CALL], env=environment))


def main() -> None:
    tiles = list(islice(images("eurosat"), 0, None, 135))
    functions = {"terralabel": describe, "scikit-image": glcm_and_lbp}
    lengths = [len(function(tiles[0])) for function in functions.values()]
    rounds = [[milliseconds(function, tiles) for function in functions.values()] for _ in range(7)]
    ours, theirs = times = np.median(rounds, axis=0)
    for name, length, taken in zip(functions, lengths, times, strict=True):
        print(f"{name:13}{length:4} features  {taken:.3f} ms a tile")
    print(f"{theirs / ours:.1f}x faster (target 8x); cold compile {cold_compile_seconds():.1f} s")


if __name__ == "__main__":
    main()
