import numpy as np
import pytest

from terralabel.app.readers.images.masks import hidden, kept_box, masked
from terralabel.models.export.frames import FrameMask, prepared
from terralabel.models.export.trunk import IMAGE, INPUTS
from terralabel.models.features.deep import runtime
from terralabel.models.features.deep.graph import Graph
from terralabel.models.features.deep.pixels import DEVIATION, squeezed, standardised

SIZE = 28, 42
BONNET_AND_CLOCK = (0, 0.7, 1, 1), (0, 0, 0.1, 1), (0.6, 0.1, 0.9, 0.3)


def prepare(image, boxes=()):
    graph = Graph()
    pixels = prepared(graph, IMAGE, SIZE, FrameMask(boxes, kept_box(boxes)))
    model = graph.model(INPUTS, {"pixels": (pixels, np.float32, [1, 3, *SIZE])})
    return runtime.start(model.SerializeToString(), 1, False).run(None, {IMAGE: image})[0][0]


def levels_apart(found, image):
    return abs(found - standardised(squeezed(image, *SIZE))).mean() * DEVIATION.mean()


@pytest.mark.parametrize("boxes", [(), BONNET_AND_CLOCK])
@pytest.mark.parametrize("shape", [(1, 1), (10, 10), (40, 70), (3, 500), (480, 635)])
def test_a_frame_is_masked_and_shrunk_as_the_server_does(shape, boxes):
    y, x = np.indices(shape) / np.array(shape)[:, None, None]
    image = (255 * np.dstack([y, x, (1 + np.sin(9 * x * y)) / 2])).astype(np.uint8)
    assert levels_apart(prepare(image, boxes), masked(image, boxes)) < 3


def test_fine_stripes_become_grey():
    stripes = (255 * (np.indices((280, 420, 3)).sum(axis=0) % 2)).astype(np.uint8)
    assert levels_apart(prepare(stripes), np.full_like(stripes, 128)) < 1


@pytest.mark.parametrize("shape", [(30, 50), (481, 643)])
def test_nothing_under_the_mask_counts(shape):
    image = np.random.default_rng(0).integers(256, size=(*shape, 3), dtype=np.uint8)
    other = np.where(hidden(BONNET_AND_CLOCK, *shape)[:, :, None], ~image, image)
    assert (prepare(image, BONNET_AND_CLOCK) == prepare(other, BONNET_AND_CLOCK)).all()
