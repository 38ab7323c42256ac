"""What is known of a scene without opening it. Importing this does not load GDAL."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from terralabel.app.readers.recordings.stills import Still
from terralabel.app.readers.storage.places import Place


class Window(NamedTuple):
    """Whole pixels of a scene, from its top left corner."""

    x: int
    y: int
    width: int
    height: int

    def within(self, outer: "Window") -> tuple[slice, slice]:
        """Its rows and columns in an array that covers `outer`."""
        x, y = self.x - outer.x, self.y - outer.y
        return slice(max(y, 0), y + self.height), slice(max(x, 0), x + self.width)


@dataclass(frozen=True)
class Part:
    """One file of a scene: all of its bands, or the one called `band`."""

    name: str
    band: str = ""
    alpha: bool = False
    # The file's size and time when it was surveyed.
    stamp: str = ""
    # After the file's own scale and offset, each value is multiplied by `gain`, and `offset` added.
    gain: float = 1
    offset: float = 0
    zero_is_missing: bool = False
    # The stored values that mark no data, if not just the one that the file declares.
    fills: tuple[float, ...] = ()
    # An ordinary image, which is decoded whole.
    is_photo: bool = False
    # If the file is a recording, the frame of it that is the photo.
    still: Still | None = None


@dataclass(frozen=True)
class Layout:
    parts: tuple[Part, ...]
    width: int
    height: int
    # WKT, or None for a scene that is not georeferenced.
    crs: str | None
    # (a, b, c, d, e, f): pixel corner (x, y) lies at (a·x + b·y + c, d·x + e·y + f).
    transform: tuple[float, ...]
    # Whether the file stores whole rows, so that it is cheapest to read in whole rows.
    striped: bool
    bands: int = 0
    band_names: tuple[str, ...] = ()
    eight_bit: bool = False
    # Each band's 0.2nd, 2nd, 98th and 99.8th percentile.
    percentiles: tuple[tuple[float, ...], ...] = ()
    # The scene's bands in the project's order, which starts with the three that are displayed.
    order: tuple[int, ...] = ()
    # A key of `SENSORS`, empty if it is unknown, or None if the scene is read as it is stored.
    sensor: str | None = None
    # Reflectance is the first times a value, plus the second. Empty if that is unknown.
    units: tuple[float, ...] = ()
    # Of a single file, the bands that are read, if not all.
    kept: tuple[int, ...] = ()
    # What was found or assumed, in sentences for the import's report.
    notes: tuple[str, ...] = ()
    # The values that the project takes for 0 and 255. Empty for 8 bits.
    scale: tuple[float, ...] = ()
    # The project's mask. What it hides is in no region.
    mask: tuple[tuple[float, ...], ...] = ()

    @property
    def is_photo(self) -> bool:
        return self.parts[0].is_photo

    @property
    def is_terrain(self) -> bool:
        """It is not just a photograph, however large."""
        return bool(self.crs) or self.bands > 3 or len(self.parts) > 1

    def noting(self, note: str) -> Self:
        return replace(self, notes=(*self.notes, note)) if note else self

    def with_bands(self, bands: Sequence[int]) -> Self:
        is_stack = len(self.parts) == 1
        return replace(
            self,
            parts=self.parts if is_stack else tuple(self.parts[band] for band in bands),
            kept=tuple(bands) if is_stack else (),
            bands=len(bands),
            band_names=tuple(self.band_names[band] for band in bands),
            percentiles=tuple(self.percentiles[band] for band in bands),
        )

    @property
    def value_range(self) -> tuple[float, float] | None:
        if self.eight_bit:
            return None
        return min(band[0] for band in self.percentiles), max(band[3] for band in self.percentiles)


@dataclass(frozen=True)
class SceneFile:
    """All that is needed to read a scene."""

    place: Place
    name: str
    layout: Layout

    def is_untouched(self) -> bool:
        return all(self.place.stamp_of(part.name) == part.stamp for part in self.layout.parts)

    def tile_name(self, window: Window) -> str:
        return f"{self.name}#{window.x},{window.y}"


class Tile(NamedTuple):
    """A `window` at the scene's edge is smaller than `size`. That of a region is its box."""

    scene: SceneFile
    window: Window
    size: int
