"""Inputs that no default was tuned on, made once from real data and kept in the cache.

Their classes are for timing only. They say which picture a photo was cut from, or where a tile is.
"""

import csv
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import rasterio
from PIL import ExifTags, Image
from pillow_heif import register_heif_opener

from benchmarks.collections import CACHE, DATA, images
from tests.support.images import encoded
from tests.support.rasters import raster

PHOTO = 4000, 3000
PHOTOS = 240
TILE = 64


@dataclass(frozen=True)
class Input:
    kind: str
    file: str
    make: Callable[[Path], None]
    class_of: Callable[[str], str]

    def path(self) -> Path:
        path = CACHE / "interfaces" / self.file
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            print(f"Making {path}, once …", flush=True)
            self.make(partial := path.with_name(f"partial-{self.file}"))
            partial.rename(path)
        return path


def _canvases():
    """Real pictures, repeated at their own resolution so that their detail stays, with noise."""
    rng, (width, height) = np.random.default_rng(0), np.add(PHOTO, 1000)
    with rasterio.open(DATA / "rasters" / "naip_4band.tif") as scene:
        aerial = scene.read([1, 2, 3]).transpose(1, 2, 0)
    swatches = [each[:200, :200] for each in images("kth_tips_grey") if min(each.shape[:2]) >= 200]
    rows = rng.permutation(swatches)[:100].reshape(10, 10, 200, 200, 3)
    pictures = {
        "landscape": np.asarray(Image.open(DATA / "formats" / "exif" / "Landscape_1.jpg")),
        "aerial": aerial,
        "materials": np.vstack([np.hstack(row) for row in rows]),
    }
    for name, values in pictures.items():
        missing = (0, height - values.shape[0]), (0, width - values.shape[1]), (0, 0)
        canvas = np.pad(values, missing, "symmetric") + rng.integers(
            -3, 4, (height, width, 3), "i2"
        )
        yield name, Image.fromarray(canvas.clip(0, 255).astype(np.uint8))


def _crops(count, size):
    """Each with its class and number, at a random place and under a random colour cast."""
    rng = np.random.default_rng(1)
    for name, canvas in _canvases():
        for number in range(count // 3):
            left, top = rng.integers(0, np.subtract(canvas.size, size))
            cast = (np.arange(256) * rng.uniform(0.8, 1.1, (3, 1))).clip(0, 255).astype(int)
            crop = canvas.crop((left, top, left + size[0], top + size[1]))
            yield name, number, crop.point(cast.ravel().tolist())


def _photos(folder):
    """JPEG, every fourth held upright as a phone stores it, and one PNG and HEIC a class."""
    register_heif_opener()
    for name, number, photo in _crops(PHOTOS, PHOTO):
        suffix = {0: "png", 1: "heic"}.get(number, "jpg")
        exif = Image.Exif()
        exif[ExifTags.Base.Orientation] = 6 if number % 4 == 3 else 1
        options = {
            "jpg": {"quality": 90, "exif": exif},
            "heic": {"quality": 50, "enc_params": {"preset": "ultrafast"}, "tile_size": 512},
        }
        (folder / name).mkdir(parents=True, exist_ok=True)
        photo.save(folder / name / f"{number}.{suffix}", **options.get(suffix, {}))


def _small_images(path):
    with ZipFile(path, "w") as archive:
        for name, number, crop in _crops(600, (224, 168)):
            archive.writestr(f"{name}/{number}.jpg", encoded(crop, "JPEG", quality=90))


def _scene(side):
    def make(path):
        with rasterio.open(DATA / "rasters" / "naip_4band.tif") as scene:
            bands = scene.read()[:, :side, :side]
        bands = np.pad(bands, [(0, 0), *((0, side - n) for n in bands.shape[1:])], "symmetric")
        noise = np.random.default_rng(0).integers(0, 16, bands.shape, np.uint16)
        path.write_bytes(raster(16 * bands.astype(np.uint16) + noise, compress="lzw", tiled=True))

    return make


def _table(count):
    """Satellite's rows, drawn again and again with noise. A row's id starts with its class."""

    def make(path):
        header, *rows = csv.reader((DATA / "tables" / "satellite.csv").read_text().splitlines())
        rng = np.random.default_rng(0)
        with path.open("w", newline="") as file:
            (table := csv.writer(file)).writerow(["id", *header])
            for number, at in enumerate(rng.integers(len(rows), size=count)):
                *values, name = rows[at]
                table.writerow([f"{name}/{number}", *rng.normal(np.float64(values)).round(1), name])

    return make


def _by_folder(name):
    return name.split("/")[0]


def _by_place(name):
    return ("west", "east")[int(name.split("#")[1].split(",")[0]) // (5 * TILE) % 2]


INPUTS = {
    "600 images": Input("images", "small.zip", _small_images, _by_folder),
    "240 photos": Input("images", "photos", _photos, _by_folder),
    "100,000 rows": Input("table", "large.csv", _table(100_000), _by_folder),
    "4,096 tiles": Input("scene", "scene.tif", _scene(64 * TILE), _by_place),
}
