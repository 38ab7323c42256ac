"""The real collections that the benchmarks run on, as features and true classes."""

import os
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from terralabel.models.features import colour_texture
from terralabel.models.features.deep import backbone

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "terralabel-benchmarks"
IMAGES = ("eurosat", "kth_tips_grey", "orl_faces", "yale_faces")
TABLES = ("glass", "ionosphere", "letter", "satellite", "sonar", "vehicle", "vowel")


def load(name: str) -> tuple[np.ndarray, np.ndarray]:
    """Built-in features (or a table's columns) and class numbers, in the file's own order."""
    if name in TABLES:
        cells = np.loadtxt(DATA / "tables" / f"{name}.csv", str, delimiter=",", skiprows=1)
        return cells[:, :-1].astype(np.float32), np.unique(cells[:, -1], return_inverse=True)[1]
    return _cached(name, colour_texture.VERSION, _describe), true_classes(name)


def load_deep(name: str) -> tuple[np.ndarray, np.ndarray]:
    """The default backbone's embeddings of an image collection, in the same order as `load`."""
    return _cached(name, backbone.VERSION, _embed), true_classes(name)


def images(name: str) -> Iterator[np.ndarray]:
    """Each image of a collection as (H, W, 3) uint8."""
    with zipfile.ZipFile(DATA / f"{name}.zip") as archive:
        for member in archive.namelist():
            with archive.open(member) as file:
                yield np.asarray(Image.open(file).convert("RGB"))


def names(name: str) -> list[str]:
    with zipfile.ZipFile(DATA / f"{name}.zip") as archive:
        return archive.namelist()


def true_classes(name: str) -> np.ndarray:
    folders = [member.split("/")[0] for member in names(name)]
    return np.unique(folders, return_inverse=True)[1]


def _describe(name: str) -> np.ndarray:
    return np.array([colour_texture.describe(pixels) for pixels in images(name)])


def _embed(name: str) -> np.ndarray:
    return backbone.load().embed(list(images(name)))


def _cached(name: str, version: str, compute: Callable[[str], np.ndarray]) -> np.ndarray:
    path = CACHE / f"{name}-{version}.npy"
    if not path.exists():
        features = compute(name)
        CACHE.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(f".{os.getpid()}.npy")
        np.save(partial, features)
        partial.replace(path)
    return np.load(path)
