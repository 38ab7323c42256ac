"""Inputs that no default was tuned on, made once from real data and kept in the cache.

Their classes are for timing only: which picture a photo or a frame was cut from, or whether the
ground is green.
"""

import csv
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import rasterio
from PIL import ExifTags, Image
from pillow_heif import register_heif_opener

from benchmarks.collections import CACHE, DATA, images
from tests.support.images import encoded
from tests.support.rasters import raster
from tests.support.recordings import write_video

PHOTO = 4000, 3000
PHOTOS = 240
TILE = 64
PICTURES = "landscape", "aerial", "materials"
# A recording shows each of them for so many seconds in turn, at so many frames a second.
STRETCH, RATE = 20, 10


@dataclass(frozen=True)
class Input:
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
    landscape = np.asarray(Image.open(DATA / "formats" / "exif" / "Landscape_1.jpg"))
    materials = np.vstack([np.hstack(row) for row in rows])
    for name, values in zip(PICTURES, (landscape, aerial, materials), strict=True):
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
    """With a table of fields beside them. Every tenth has a near-copy, compressed harder."""
    rows = ["file,site,depth"]
    with ZipFile(path, "w") as archive:
        for name, number, crop in _crops(546, (224, 168)):
            for quality in (90, 60)[: 1 + (number % 10 == 9)]:
                file = f"{name}/{number}-{quality}.jpg"
                archive.writestr(file, encoded(crop, "JPEG", quality=quality))
                rows.append(f"{file},site {number % 7},{number / 10}")
        archive.writestr("metadata.csv", "\n".join(rows))


@cache
def _ground(side):
    with rasterio.open(DATA / "rasters" / "naip_4band.tif") as scene:
        bands = scene.read()[:, :side, :side]
    return np.pad(bands, [(0, 0), *((0, side - n) for n in bands.shape[1:])], "symmetric")


def _scene(path, bands, seed=0):
    noise = np.random.default_rng(seed).integers(0, 16, bands.shape, np.uint16)
    path.write_bytes(raster(16 * bands.astype(np.uint16) + noise, compress="lzw", tiled=True))


def _dated(side, year):
    """By 2023, the top quarter has changed."""
    bands = _ground(side)
    changed = bands[:, : side // 4, :: -1 if year == "2023" else 1]
    return np.concatenate([changed, bands[:, side // 4 :]], axis=1)


def _two_dates(side):
    def make(folder):
        folder.mkdir()
        for year in "2019", "2023":
            _scene(folder / f"{year}-06-30.tif", _dated(side, year), int(year))

    return make


def _drive(path, seconds, size, start=0):
    """A camera that wanders over each picture in turn."""
    canvases = [np.asarray(canvas) for _, canvas in _canvases()]
    room = np.subtract(canvases[0].shape[1::-1], size)

    def frames():
        for at in range(seconds * RATE):
            left, top = (room * (1 + np.sin([start + at / 170, at / 230])) / 2).astype(int)
            yield canvases[at // (STRETCH * RATE) % 3][top:, left:][: size[1], : size[0]]

    write_video(path, frames(), RATE)


def _drives(folder):
    _drive(folder / "first.mp4", 60, (1280, 720), start=4)
    _drive(folder / "second.mp4", 600, (1280, 720))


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


def _by_time(name):
    return PICTURES[int(float(name.partition("#t=")[2]) // STRETCH) % 3]


def _by_colour(side):
    @cache
    def is_green(year):
        red, _, _, infrared = _dated(side, year).astype(np.int16)
        return (excess := infrared - red) > np.median(excess[::8, ::8])

    def class_of(name):
        x, y = map(int, name.partition("#")[2].split(","))
        return "green" if is_green(name[:4])[y, x] else "bare"

    return class_of


INPUTS = {
    "images": Input("images.zip", _small_images, _by_folder),
    "photos": Input("photos", _photos, _by_folder),
    "rows": Input("large.csv", _table(100_000), _by_folder),
    "tiles": Input("scene.tif", lambda p: _scene(p, _ground(4096)), _by_colour(4096)),
    "farm": Input("farm", _two_dates(640), _by_colour(640)),
    "county": Input("county", _two_dates(2800), _by_colour(2800)),
    "clip": Input("clip.webm", lambda p: _drive(p, 60, (640, 360)), _by_time),
    "drives": Input("drives", _drives, _by_time),
}
