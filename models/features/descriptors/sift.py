"""A bag of visual words: SIFT patches on a grid, counted by the nearest of 200 learnt patches."""

from collections.abc import Iterable

import cv2
import numpy as np
from sklearn.cluster import MiniBatchKMeans

from terralabel.models.features.descriptors.grey import Floats, Pixels, grey_plane

WORDS = 200
GRID_STEP = 8
MOST_POINTS_A_SIDE = 16
#: OpenCV's patch is six times as wide as its keypoint: 16 pixels.
KEYPOINT_SIZE = 16 / 6
PATCHES_AN_IMAGE = 64


def _grid(side: int) -> list[float]:
    count = min(max(side // GRID_STEP, 1), MOST_POINTS_A_SIDE)
    return [(point + 0.5) * side / count for point in range(count)]


def dense_sift(pixels: Pixels) -> Floats:
    """(n_patches, 128), as square roots of shares so that Euclidean distance is Hellinger's."""
    plane = np.rint(grey_plane(pixels)).astype(np.uint8)
    plane = np.pad(plane, [(0, max(0, GRID_STEP - side)) for side in plane.shape], mode="edge")
    rows, columns = (_grid(side) for side in plane.shape)
    keypoints = [cv2.KeyPoint(x, y, KEYPOINT_SIZE, 0) for y in rows for x in columns]
    patches = np.asarray(cv2.SIFT.create().compute(plane, keypoints)[1], np.float32)
    return np.asarray(np.sqrt(patches / np.maximum(patches.sum(axis=1, keepdims=True), 1)))


def learn_vocabulary(images: Iterable[Pixels]) -> Floats:
    """(200, 128) words. Images with fewer distinct patches than that give repeated words."""
    rng = np.random.default_rng(0)
    drawn = [rng.permutation(dense_sift(pixels))[:PATCHES_AN_IMAGE] for pixels in images]
    patches = np.unique(np.concatenate(drawn), axis=0)
    if len(patches) <= WORDS:
        return np.resize(patches, (WORDS, patches.shape[1]))
    clustering = MiniBatchKMeans(WORDS, batch_size=2048, n_init=1, random_state=0).fit(patches)
    return np.asarray(clustering.cluster_centers_, np.float32)


def word_histogram(pixels: Pixels, vocabulary: Floats) -> Floats:
    """The square root of each word's share of the image's patches."""
    patches = dense_sift(pixels)
    nearest = ((vocabulary**2).sum(axis=1) - 2 * patches @ vocabulary.T).argmin(axis=1)
    shares = np.bincount(nearest, minlength=len(vocabulary)) / len(patches)
    return np.asarray(np.sqrt(shares), np.float32)
