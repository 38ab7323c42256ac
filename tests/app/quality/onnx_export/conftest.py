import pytest

from tests.models.features.deep.tiny_model import save_tiny_mobilenet, save_tiny_model


@pytest.fixture(autouse=True)
def tiny_backbones(tmp_path, monkeypatch):
    """Before any workspace reads its settings."""
    monkeypatch.setenv("TERRALABEL_BACKBONE", save_tiny_model(tmp_path / "dinov2"))
    monkeypatch.setenv("TERRALABEL_SMALL_BACKBONE", save_tiny_mobilenet(tmp_path / "mobilenet"))
