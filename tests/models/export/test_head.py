from dataclasses import replace

import numpy as np

from terralabel.models.export import head as heads
from terralabel.models.export.head import Lesson, fit_head
from terralabel.models.export.onnx_model import onnx_model
from terralabel.models.export.trunk import IMAGE, Trunk
from terralabel.models.features.deep import runtime, weights
from terralabel.models.learning.calibration import softmax
from tests.models.features.deep.tiny_model import save_tiny_model
from tests.support.images import tile


def lesson_of(classes, width=192):
    rng, count = np.random.default_rng(0), len(classes)
    features = (rng.normal(0, 1, (3, width))[classes] + rng.normal(0, 1, (count, width))).astype(
        "f4"
    )
    copies, rows = features + np.float32(0.1), np.arange(count)
    return Lesson(features, np.eye(3)[classes], *np.ones((2, count)), rows, copies, rows)


def test_the_file_answers_as_the_head_and_does_not_grow_with_the_pool(tmp_path, monkeypatch):
    monkeypatch.setattr(heads, "CENTRES", 40)
    trunk = Trunk(weights.fetch(save_tiny_model(tmp_path)), is_small=False)
    few, many = (fit_head(lesson_of(np.arange(n) % 3), slice(128, None)) for n in (30, 600))
    files = [onnx_model(trunk, head, np.eye(3)).SerializeToString() for head in (few, many)]
    assert len(files[0]) == len(files[1])
    image = np.asarray(tile("sand", 0))
    probabilities, unfamiliar = runtime.start(files[1], 1, False).run(None, {IMAGE: image})
    expected = softmax(many.inverse_temperature * many.scores(trunk.features(image)))[0]
    np.testing.assert_allclose(probabilities, expected, atol=0.01)
    assert unfamiliar


def test_a_rare_class_is_learnt():
    lesson = lesson_of(np.r_[np.arange(2000) % 2, [2] * 30])
    head = fit_head(lesson.of(np.arange(2030) < 2005), slice(128, None))
    assert (head.scores(lesson.features[2005:]).argmax(axis=1) == 2).all()


def test_an_unsure_teacher_is_followed_and_its_doubt_is_kept():
    lesson = lesson_of(classes := np.arange(90) % 3)
    head = fit_head(replace(lesson, confidence=np.full(90, 0.5)), slice(128, None))
    probabilities = softmax(head.inverse_temperature * head.scores(lesson.features))
    assert (probabilities.argmax(axis=1) == classes).all()
    assert abs(probabilities.max(axis=1).mean() - 0.5) < 0.1
