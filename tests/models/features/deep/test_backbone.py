import sys

import huggingface_hub
import numpy as np
import pytest
from safetensors.numpy import save_file
from skimage import data

from terralabel.models.features.deep import backbone
from tests.models.features.deep.tiny_model import WIDTH, save_tiny_model


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return backbone.load(save_tiny_model(tmp_path_factory.mktemp("model")), threads=1)


def test_the_published_model_gives_what_transformers_gives():
    try:
        model = backbone.load(threads=1)
    except backbone.BackboneError as error:
        pytest.skip(str(error))
    y, x = np.mgrid[:112, :112]
    pixels = np.dstack([2 * x, 2 * y, x * y % 256]).astype(np.uint8)
    # Every 96th value from the Dinov2Model of transformers, on PyTorch 2.13.
    expected = [0.5503, -0.5508, 0.966, 4.2444, 1.4589, -2.0454]
    expected += [-1.0503, 3.4833, -1.9077, 1.4473, 1.7668, -5.4296]
    np.testing.assert_allclose(model.embed([pixels])[0, ::96], expected, atol=2e-3)


def test_an_embedding_does_not_depend_on_its_batch(tiny):
    images = [data.astronaut()[: 1 + 40 * k, : 300 - 20 * k] for k in range(backbone.BATCH + 3)]
    together = tiny.embed(images)
    assert together.shape == (len(images), 3 * WIDTH)
    np.testing.assert_allclose(together, [tiny.embed([i])[0] for i in images], atol=1e-4)
    assert together.std(0).mean() > 0.05


def test_grey_float_and_multispectral_images_embed_as_they_are_displayed(tiny):
    grey = data.camera()[:64, :64, None].copy()
    grey[0] = 255
    overexposed = np.where(grey == 255, 900, grey.astype(np.float32))
    first, *others = tiny.embed([grey.repeat(3, 2), grey, overexposed, grey.repeat(5, 2)])
    np.testing.assert_allclose(others, [first] * 3, atol=1e-4)


def test_the_version_follows_the_weights_and_not_their_folder(tiny, tmp_path):
    assert backbone.load(save_tiny_model(tmp_path / "same")).version == tiny.version
    assert backbone.load(save_tiny_model(tmp_path / "other", seed=1)).version != tiny.version


def test_a_folder_without_the_right_weights_is_refused(tmp_path):
    with pytest.raises(backbone.BackboneError, match=r"has no model\.safetensors"):
        backbone.load(str(tmp_path))
    (tmp_path / "model.safetensors").write_text("version https://git-lfs")
    with pytest.raises(backbone.BackboneError, match="not hold the weights of a DINOv2"):
        backbone.load(str(tmp_path))
    save_file({"conv1.weight": np.ones(3, np.float32)}, tmp_path / "model.safetensors")
    with pytest.raises(backbone.BackboneError, match="not hold the weights of a DINOv2"):
        backbone.load(str(tmp_path))


def test_a_failed_download_says_how_to_work_offline(monkeypatch):
    def offline(*_):
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)
    with pytest.raises(backbone.BackboneError, match="name a folder"):
        backbone.load("some/model")


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(backbone.BackboneError, match="deep extra"):
        backbone.load()
