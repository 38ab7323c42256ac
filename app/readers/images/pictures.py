"""Decode image files to upright arrays, and bring deep ones onto the project's scale."""

import io
import re
import struct
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from statistics import mode
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, UnidentifiedImageError

from terralabel.app.core import limits
from terralabel.app.readers.images import jpeg
from terralabel.app.readers.images.bands import colours_first, matched
from terralabel.app.readers.images.masks import Boxes, masked
from terralabel.app.readers.storage.places import Unreadable, digest_of
from terralabel.app.readers.turns import require_room

# Large images are decoded at no less than this for their digest and the built-in features.
DECODED_SIDE = 128
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "PPM", "AVIF")
GDAL_DRIVERS = {
    **dict.fromkeys((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"), "GTiff"),
    b"\0\0\0\x0c": "JP2OpenJPEG",
}
HEIC_BRANDS = (b"ftypheic", b"ftypheix", b"ftyphevc", b"ftypmif1", b"ftypmsf1")
# How raw files that are not TIFFs start: Olympus, Panasonic, Fujifilm, Canon, Minolta and Sigma.
RAW_START = re.compile(
    rb"IIR[OS]|MMOR|IIU\0|FUJIFILM|....ftypcrx |II....HEAPCCDR|\0MRM|FOVb", re.DOTALL
)
RAW = "it is a camera's raw file or starts with a thumbnail: export the photo as JPEG or TIFF"
FIRST_PAGE_ONLY = "Only the first of several pages or frames is read."
# Shows through transparent pixels. Both black and white marks stay visible on it.
BACKGROUND = 128
STRIP_PIXELS = 2**20

# The size is checked here, against the stated limit, before anything is decoded.
Image.MAX_IMAGE_PIXELS = None

Pixels = NDArray[Any]


class Alternative(NamedTuple):
    """Another way to read a file, which suits a project whose images have this many `bands`."""

    bands: int
    read: Callable[[], "Picture"]
    # Whether it is only for projects of the first `Radiometry.edition`.
    is_outdated: bool = False


@dataclass(frozen=True)
class Picture:
    """`values` is (height, width, bands): uint8, or for deep data float32 with NaN for no data."""

    values: Pixels
    # False when it was decoded at less than its full size.
    whole: bool = True
    # The media type, if every browser shows the file itself just as `values` has it.
    media_type: str | None = None
    # In the file's order; empty if the file names no bands.
    band_names: tuple[str, ...] = ()
    # How many further pages or frames the file has.
    unread: int = 0
    # True if `values` is the first page of a raw file, and so at best its preview.
    is_preview: bool = False
    alternative: Alternative | None = None

    @property
    def bands(self) -> int:
        """Grey and colour images count as three bands, so that they can share a pool."""
        return max(3, int(self.values.shape[2]))

    @property
    def notes(self) -> tuple[str, ...]:
        return (FIRST_PAGE_ONLY,) if self.unread else ()

    def value_range(self) -> tuple[float, float] | None:
        """Where nearly all values of a deep picture lie."""
        if self.values.dtype == np.uint8:
            return None
        known = self.values[np.isfinite(self.values)]
        low, high = np.quantile(known[:: len(known) // 100_000 + 1], [0.002, 0.998])
        return float(low), float(high)

    def digest(self, file_digest: str) -> str:
        """Equal for identical images, whatever their format or metadata."""
        if not self.whole or self.unread:
            return file_digest
        return digest_of(f"{self.values.shape}{self.values.dtype}".encode(), self.values.tobytes())


@dataclass(frozen=True)
class Radiometry:
    """How all of a project's images are read, so that brightness means the same in each.

    Each field but `mask` is settled by the first images that need it, and never changes.
    """

    bands: int | None = None
    low: float | None = None
    high: float | None = None
    band_names: Sequence[str] = ()
    # The sensor that numbers the bands. Empty if unknown; None if scenes are read as stored.
    sensor: str | None = None
    # Reflectance is the first times a value, plus the second. Empty if that is unknown.
    units: Sequence[float] = ()
    # Projects and model files of edition 1 learned from one page of a TIFF with several channels,
    # and from the inks of 16-bit CMYK, so they go on reading files that way.
    edition: int = 1
    # The parts of every picture that are left out. A person may change it at any time.
    mask: Boxes = ()

    def settled_by(
        self,
        bands: Sequence[int],
        ranges: Sequence[tuple[float, float]],
        names: Sequence[tuple[str, ...]] = (),
    ) -> Self:
        low, high = self.low, self.high
        if low is None and ranges:
            lows, highs = zip(*ranges, strict=True)
            low = min(0.0, float(np.quantile(lows, 0.1, method="lower")))
            high = float(np.quantile(highs, 0.9, method="higher"))
        if self.bands or not bands:
            return replace(self, low=low, high=high)
        count = mode(bands)
        fitting = [each for each in names if len(each) in (0, count)]
        band_names = mode(fitting) if fitting else ()
        return type(self)(count, low, high, band_names, edition=2, mask=self.mask)

    def fitted(self, picture: Picture) -> Picture:
        """Where a file can be read in two ways, the one that this project's other files have."""
        other = picture.alternative
        if other and other.bands == self.bands and (self.edition == 1 or not other.is_outdated):
            return other.read()
        return picture

    def order(self, count: int, names: Sequence[str], eight_bit: bool) -> list[int]:
        """A file's bands in the project's order. Unnamed ones lie as in the project's files."""
        if self.bands not in (None, max(count, 3)):
            its, theirs = (
                f"{n}-band" if n > 3 else "grey or colour" for n in (count, self.bands or 3)
            )
            raise Unreadable(f"it is a {its} image, and this project's are {theirs}")
        if count < 3 or (count == 3 and eight_bit and not names):
            return list(range(count))
        if not self.band_names:
            return colours_first(names) if names and count == 3 else list(range(count))
        own = matched(names or self.band_names, self.band_names, self.sensor)
        return [own[band] for band in colours_first(self.band_names)]

    def order_of(self, picture: Picture) -> list[int]:
        values = picture.values
        return self.order(values.shape[2], picture.band_names, values.dtype == np.uint8)

    def covers(self, picture: Picture) -> bool:
        return self.bands == picture.bands and (
            picture.values.dtype == np.uint8 or self.low is not None
        )

    def pixels(self, picture: Picture) -> Pixels:
        """The picture on the 0..255 scale that features expect, masked and without holes."""
        order = self.order_of(picture := self.fitted(picture))
        values = picture.values if order == sorted(order) else picture.values.take(order, 2)
        if values.dtype == np.uint8:
            return masked(values, self.mask)
        # A deep picture sent for prediction to a pool of 8-bit ones has only its own range.
        own = picture.value_range() if self.low is None else None
        scale = self.settled_by([], [own]) if own else self
        return masked(stretch(values, scale.low or 0, scale.high or 0), self.mask)


def as_image(values: Pixels) -> Image.Image:
    """A Pillow image of one or three 8-bit bands."""
    return Image.fromarray(values[:, :, 0] if values.shape[2] == 1 else values)


def stretch(values: Pixels, low: float, high: float) -> Pixels:
    scaled: Pixels = (values - np.float32(low)) * np.float32(
        255 / (high - low) if high > low else 1
    )
    return np.nan_to_num(scaled, copy=False, nan=0, posinf=255, neginf=0)


def decode(data: bytes, side: int | None = None, *, to_show: bool = False) -> Picture:
    """The first frame of an image. A large one may come smaller, but never below `side`.

    That is its shorter side, or its longer one if it is only `to_show`.
    """
    if not data:
        raise Unreadable("the file is empty")
    driver = GDAL_DRIVERS.get(data[:4])
    # Pillow silently drops the bands of a TIFF, the low byte of a 16-bit colour PNG and the
    # transparency of a grey one of 2 or 4 bits.
    if driver or (data[1:4] == b"PNG" and data.startswith((b"\x10", b"\2\0", b"\4\0"), 24)):
        from terralabel.app.readers.images.tiff import decode_deep

        return decode_deep(data, driver or "PNG", side)
    formats = _heic_formats() if data[4:12] in HEIC_BRANDS and not _is_avif(data) else FORMATS
    try:
        with Image.open(io.BytesIO(data), formats=formats) as image:
            picture = _from_pillow(image, side, to_show)
            unread = 0 if to_show else _further_frames(image)
            return replace(picture, unread=unread) if unread else picture
    except UnidentifiedImageError:
        other = "it is not a JPEG, PNG, WebP, AVIF, GIF, BMP, PGM or TIFF image"
        raise Unreadable(RAW if RAW_START.match(data) else other) from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        is_open_ended = data.startswith(jpeg.START) and not data.endswith(jpeg.END)
        if is_open_ended and (mended := jpeg.with_end_marker(data)):
            return replace(decode(mended, side, to_show=to_show), media_type=None)
        raise Unreadable(f"the image is damaged ({error})") from None


def _is_avif(data: bytes) -> bool:
    """The first box lists the formats that the file keeps to."""
    brands = data[8 : min(int.from_bytes(data[:4]), 256)]
    return data[4:8] == b"ftyp" and (b"avif" in brands or b"avis" in brands)


def _further_frames(image: Image.Image) -> int:
    """Those of a camera's JPEG are only previews and depth maps."""
    try:
        return 0 if image.format == "MPO" else getattr(image, "n_frames", 1) - 1
    except (OSError, ValueError, EOFError, IndexError, struct.error):
        return 1  # a damaged one


@cache
def _heic_formats() -> tuple[str, ...]:
    try:
        from pillow_heif import register_heif_opener
    except ImportError:
        raise Unreadable("it is a HEIC image, which needs terralabel's `heic` extra") from None
    register_heif_opener()
    return ("HEIF",)


def check_dimensions(width: int, height: int) -> None:
    if width * height > limits.IMAGE_PIXELS:
        raise Unreadable(
            f"it has {width:,} × {height:,} pixels, above the limit of {limits.IMAGE_PIXELS:,} "
            "for one sample; a TIFF of any size can be cut into tiles"
        )


def upright(values: Pixels, orientation: object) -> Pixels:
    """Apply an EXIF orientation: 5 to 8 swap the axes, and the rest is mirroring."""
    if orientation in (5, 6, 7, 8):
        values = values.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        values = values[:, ::-1]
    if orientation in (3, 4, 7, 8):
        values = values[::-1]
    return np.ascontiguousarray(values)


def plain_media_type(data: bytes) -> str | None:
    """`Picture.media_type` of a file known to be sound. Of a JPEG it reads only the header."""
    is_jpeg = data.startswith(jpeg.START)
    if not (is_jpeg and data.endswith(jpeg.END)):
        return decode(data, 16).media_type if is_jpeg or data[1:4] == b"PNG" else None
    with Image.open(io.BytesIO(data), formats=["JPEG"]) as image:
        return _media_type(image)


def _media_type(image: Image.Image) -> str | None:
    is_upright = image.getexif().get(ExifTags.Base.Orientation, 1) == 1
    as_is = image.format in ("JPEG", "PNG") and image.mode in ("L", "RGB") and is_upright
    return Image.MIME[image.format or ""] if as_is and not image.has_transparency_data else None


def is_lossy(data: bytes) -> bool:
    """Whether it is a JPEG, HEIC or AVIF file."""
    return data.startswith(jpeg.START) or data[4:12] in HEIC_BRANDS or _is_avif(data)


def _on_background(image: Image.Image) -> Image.Image:
    """Strip by strip, since each step makes a copy."""
    flat, rows = Image.new("RGB", image.size), STRIP_PIXELS // image.width + 1
    for top in range(0, image.height, rows):
        strip = image.crop((0, top, image.width, min(top + rows, image.height))).convert("RGBA")
        ground = Image.new("RGBA", strip.size, (BACKGROUND,) * 3)
        flat.paste(Image.alpha_composite(ground, strip).convert("RGB"), (0, top))
    return flat


def _from_pillow(image: Image.Image, side: int | None, to_show: bool) -> Picture:
    size = image.size
    check_dimensions(*size)
    if side and min(size) >= 2 * side:
        image.draft(None, (side, side))
    require_room(4 * image.width * image.height)
    image.load()
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    media_type = _media_type(image)
    if image.has_transparency_data:
        image = _on_background(image)
    elif image.mode.startswith(("I", "F")):
        image = image.convert("F")
    elif image.mode not in ("L", "RGB"):
        image = image.convert("RGB")
    if side and to_show and image.mode != "F":
        image.thumbnail((side, side), Image.Resampling.HAMMING, reducing_gap=1.5)
    elif side and min(image.size) >= 4 * side:
        image = image.reduce(min(image.size) // (2 * side))
    values = np.atleast_3d(np.asarray(image))
    if values.dtype != np.uint8 and not np.isfinite(values).any():
        raise Unreadable("every pixel is marked as no data")
    return Picture(upright(values, orientation), image.size == size, media_type)
