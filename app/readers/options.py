"""What a user says about how one source is to be read."""

import math
from dataclasses import dataclass, field
from typing import Literal

from terralabel.app.errors import Problem
from terralabel.app.readers.dates import checked_date
from terralabel.app.readers.recordings.names import (
    DEFAULT_EVERY,
    DEFAULT_EVERY_FOR_REGIONS,
    LEAST_EVERY,
    MOST_EVERY,
)
from terralabel.app.readers.storage.places import Place
from terralabel.app.readers.text import checked_encoding

Role = Literal["feature", "id", "label", "image", "ignore"]
# In pixels of area.
SMALLEST_REGION, LARGEST_REGION = 16, 40_000


@dataclass(frozen=True)
class Options:
    """A raster is one sample unless it is cut. `columns` overrides the guessed roles."""

    tile_size: int | None = None
    cloud_mask: Place | None = None
    boundary: Place | None = None
    columns: dict[str, Role] = field(default_factory=dict)
    decimal: Literal[".", ","] | None = None
    # Of text files and of the names in a zip, if it is not UTF-8.
    encoding: str | None = None
    # The value that marks missing pixels or cells, in place of the one that is declared or found.
    nodata: float | None = None
    # Added to every value of a scene, in place of its product's offset.
    offset: float | None = None
    # The boundary's layer, where its file has several.
    layer: str | None = None
    # Whether a table's first row names its columns.
    header: bool | None = None
    # Whether uploaded files correct those of the same names in earlier uploads.
    replace: bool | None = None
    # Whether pictures are cut into regions. Unless it is given, an import decides by its files.
    regions: bool | None = None
    # A region's usual area in pixels.
    region_size: int | None = None
    # When the scenes were taken, in place of what their metadata or names say.
    date: str | None = None
    # The seconds between the frames that are taken from a recording.
    every: float | None = None
    # The image topic of a bag, where it has several.
    topic: str | None = None
    # Whether a table's class column becomes labels, so that it must be certain. Never stored.
    wants_labels: bool = False

    def __post_init__(self) -> None:
        checked_encoding(self.encoding)
        if self.date is not None:
            checked_date(self.date)
        if self.every is not None and not LEAST_EVERY <= self.every <= MOST_EVERY:
            raise Problem(f"every takes seconds, from {LEAST_EVERY:g} to {MOST_EVERY:g}.")
        for name, number in ("nodata", self.nodata), ("offset", self.offset):
            if number is not None and not math.isfinite(number):
                raise Problem(f"{name} takes a finite number. NaN always counts as missing.")

    @property
    def spacing(self) -> float:
        """`every`, or its default."""
        return self.every or (DEFAULT_EVERY_FOR_REGIONS if self.regions else DEFAULT_EVERY)

    def given(self) -> list[str]:
        """The names of the options that are set."""
        return [name for name, value in vars(self).items() if value != getattr(Options(), name)]
