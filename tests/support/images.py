"""Made-up images in classes that any learner can tell apart."""

import io
from zipfile import ZipFile

import numpy as np
from PIL import Image

TINTS = {
    "forest": (30, 120, 40),
    "water": (30, 70, 190),
    "sand": (210, 180, 110),
    "snow": (235, 235, 240),
}
CLASSES = ["forest", "water", "sand"]


def tile(kind, seed, side=32):
    rng = np.random.default_rng([seed, list(TINTS).index(kind)])
    values = rng.normal(TINTS[kind], 14, (side, side, 3)) + rng.normal(0, 6, 3)
    return Image.fromarray(values.clip(0, 255).astype(np.uint8))


def encoded(image, format="PNG", **options):
    image.save(buffer := io.BytesIO(), format, **options)
    return buffer.getvalue()


def collection(each=20, classes=CLASSES, first=0):
    """Files by name. The folder is the true class."""
    return {
        f"{kind}/{number}.png": encoded(tile(kind, number))
        for kind in classes
        for number in range(first, first + each)
    }


def zipped(files):
    with ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def write_folder(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def true_class(sample):
    return sample["name"].split("/")[0]
