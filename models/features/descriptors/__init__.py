"""The costly image descriptors that the batch classifiers read, by name.

Each takes pixels of shape (H, W, B), uint8 or float32 on a 0 to 255 scale, of any size, and gives
a float32 vector whose length depends on neither size nor bands. They describe brightness alone:
colour is in the built-in features they are joined to.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from terralabel.models.features.descriptors import glcm, lbp, multifractal, shape, sift
from terralabel.models.features.descriptors.grey import Floats, Pixels


@dataclass(frozen=True)
class Descriptor:
    #: Raise it when the values change, so that stored ones are computed again.
    version: int
    compute: Callable[..., Floats]
    #: Learns from some of the pool's images the `vocabulary` that `compute` then takes.
    learn: Callable[[Iterable[Pixels]], Floats] | None = None

    def bound_to(self, vocabulary: Floats | None) -> Callable[[Pixels], Floats]:
        return self.compute if self.learn is None else partial(self.compute, vocabulary=vocabulary)


DESCRIPTORS: dict[str, Descriptor] = {
    "glcm": Descriptor(1, glcm.cooccurrence_properties),
    "lbp": Descriptor(1, lbp.pattern_histograms),
    "multifractal": Descriptor(1, multifractal.multifractal_spectrum),
    "shape": Descriptor(1, shape.shape_features),
    "sift": Descriptor(1, sift.word_histogram, sift.learn_vocabulary),
}

VOCABULARY_IMAGES = 300


def vocabulary_positions(pool_size: int) -> list[int]:
    """Which of a pool's images a vocabulary is learnt from."""
    drawn = np.random.default_rng(0).permutation(pool_size)[:VOCABULARY_IMAGES]
    return sorted(drawn.tolist())


def describe_images(images: Sequence[Pixels], name: str) -> Floats:
    """One descriptor of every image, as (n_images, n_values)."""
    descriptor = DESCRIPTORS[name]
    examples = (images[position] for position in vocabulary_positions(len(images)))
    compute = descriptor.bound_to(descriptor.learn(examples) if descriptor.learn else None)
    return np.stack([compute(pixels) for pixels in images])
