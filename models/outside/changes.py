"""Fixed changes to an 8-bit image that test a model. None is made as the taught ones are."""

import io
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter
from scipy.ndimage import uniform_filter1d


def saved(format: str, quality: int, image: Image.Image) -> Image.Image:
    image.save(file := io.BytesIO(), format, quality=quality)
    return Image.open(file)


def scaled(factor: float, image: Image.Image) -> Image.Image:
    return image.resize((max(1, int(factor * image.width)), max(1, int(factor * image.height))))


def lit(gain: float | Sequence[float], haze: float, image: Image.Image) -> NDArray[np.uint8]:
    values = np.asarray(image) * np.array(gain) + haze
    return np.asarray(values.clip(0, 255).round(), np.uint8)


CHANGES: dict[str, Callable[[Image.Image], Any]] = {
    "JPEG 95": partial(saved, "JPEG", 95),
    "JPEG 75": partial(saved, "JPEG", 75),
    "twice": partial(scaled, 2),
    "half": partial(scaled, 0.5),
    "70% light": partial(lit, 0.7, 0),
    "blur": lambda image: image.filter(ImageFilter.GaussianBlur(1)),
    "balance": partial(lit, [1.08, 1, 0.92], 0),
    "motion": lambda image: uniform_filter1d(np.asarray(image), 7, axis=1),
    "WebP 80": partial(saved, "WEBP", 80),
    "median": lambda image: image.filter(ImageFilter.MedianFilter(3)),
    "haze": partial(lit, 0.85, 30),
}


def changed(pixels: NDArray[np.uint8], name: str) -> NDArray[np.uint8]:
    return np.asarray(CHANGES[name](Image.fromarray(pixels)))
