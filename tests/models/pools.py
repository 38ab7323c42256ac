"""Small synthetic pools for the learner's tests."""

import numpy as np

from terralabel.models.learning import Labels
from terralabel.models.neighbors.embedding import Features
from terralabel.models.neighbors.index import build_index


def blobs(size=600, classes=4, width=8, spread=1.0, seed=0):
    """Rows and their classes; the classes take turns, so any leading rows hold them all."""
    rng = np.random.default_rng(seed)
    truth = np.arange(size) % classes
    centers = rng.normal(size=(classes, width)) * 2
    return (centers[truth] + spread * rng.normal(size=(size, width))).astype(np.float32), truth


def indexed_blobs(**options):
    rows, truth = blobs(**options)
    return build_index(Features(rows)), truth


def labels_of(rows, truth, bulk=False):
    rows = np.asarray(rows, np.int64)
    return Labels(rows, truth[rows], np.broadcast_to(bulk, len(rows)))


def read_only(arrays):
    frozen = {name: array.copy() for name, array in arrays.items()}
    for array in frozen.values():
        array.flags.writeable = False
    return frozen
