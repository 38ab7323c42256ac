"""Load a model file and classify with it."""

import json
import warnings
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np
from numpy.typing import ArrayLike

from terralabel.app.core.limits import GB
from terralabel.app.errors import Problem, TooLarge
from terralabel.app.features.feature_set import feature_set
from terralabel.app.learning.header import FORMAT, HEADER, VERSION, Header
from terralabel.app.learning.inference import Classified, Predictor, student_in
from terralabel.app.learning.outside_recordings import (
    Listener,
    informed,
    readable,
    refuse,
    time_ranges,
)
from terralabel.app.readers.images.encoders import is_plain, plain_file, tiff_file
from terralabel.app.readers.items import (
    Reading,
    portions_of,
    read_file,
    read_portion,
)
from terralabel.app.readers.portions import Portion
from terralabel.app.readers.storage.places import Place, Unreadable, place_at
from terralabel.models.arrays import under_prefix
from terralabel.models.classifiers import CLASSIFIERS
from terralabel.models.neighbors.index import PoolIndex

__all__ = ["LoadedModel", "load_model", "read_header", "time_ranges"]

UNPACKED_BYTES = 8 * GB


def _warn(name: str, damage: str) -> None:
    warnings.warn(f"“{name}”: {damage}.", stacklevel=1)


@dataclass(frozen=True)
class LoadedModel:
    predictor: Predictor

    @property
    def header(self) -> Header:
        return self.predictor.header

    @property
    def classes(self) -> list[str]:
        return self.header.classes

    def predict(
        self,
        source: str | Path,
        *,
        whole: bool = False,
        encoding: str | None = None,
        every: float | None = None,
        topic: str | None = None,
        on_fault: Listener = refuse,
        on_damage: Listener = _warn,
    ) -> Iterator[Classified]:
        """Every sample of an image, folder, zip, scene, table, video or bag.

        The model of a tiled project cuts rasters into its tiles, unless `whole` is set.
        `on_fault(name, reason)` hears of a file that cannot be read; by default it raises.
        `encoding` is that of a table, or of the names in a zip, if it is not UTF-8.
        A recording gives a frame for each `every` seconds, of `topic` if it is a bag with several.
        `on_damage(name, reason)` hears of one that gives only some; by default it warns.
        """
        reading = replace(self.header.reading_for(whole), every=every, topic=topic)
        return self.answers(place_at(source, encoding), reading, on_fault, on_damage)

    def answers(
        self, place: Place, reading: Reading, on_fault: Listener, on_damage: Listener
    ) -> Iterator[Classified]:
        return informed(self.classify(portions_of(place, reading), reading, on_fault, on_damage))

    def classify(
        self, portions: Iterable[Portion], reading: Reading, on_fault: Listener, on_damage: Listener
    ) -> Iterator[Classified]:
        """Each frame of a recording as if it came alone."""
        sides = self.predictor.sides
        items = (item for portion in portions for item in read_portion(portion, reading, sides))
        return self.predictor.classify(readable(items, on_fault, on_damage))

    def predict_frame(self, frame: ArrayLike) -> Classified:
        """One image in memory: (height, width), or (height, width, bands) with red first."""
        values = np.asarray(frame)
        if values.ndim not in (2, 3) or not values.size or values.dtype.kind not in "uif":
            raise Problem(f"A frame is (height, width, bands) of numbers, not {values.shape}.")
        values = np.atleast_3d(values)
        # Through the file reader, so that it is reduced and scaled just as a file would be.
        data = plain_file(values, "PPM") if is_plain(values) else tiff_file(values)
        try:
            items = list(read_file("frame", data, self.header.reading, self.predictor.sides))
        except Unreadable as reason:
            raise Problem(f"The frame cannot be classified: {reason}.") from None
        return next(self.predictor.classify(items))


def load_model(path: str | Path) -> LoadedModel:
    """Nothing in the file is run: it holds JSON and plain arrays."""
    header = read_header(path)
    with _refusing_damage(path), np.load(path, allow_pickle=False) as arrays:
        if header.classifier not in CLASSIFIERS:
            raise Problem(f"This version of terralabel has no classifier “{header.classifier}”.")
        descriptors = [
            feature_set(f"{name}:{version}", arrays.get(f"words.{name}"))
            for name, version in header.descriptors.items()
        ]
        index = PoolIndex.from_arrays(under_prefix("index", arrays))
        ask = CLASSIFIERS[header.classifier].learner().load(arrays, header.seed)
        student = student_in(arrays)
        words = under_prefix("words", arrays)
    return LoadedModel(Predictor(header, index, ask, descriptors, student, vocabularies=words))


def read_header(path: str | Path) -> Header:
    with _refusing_damage(path), ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > UNPACKED_BYTES:
            raise TooLarge(f"{path} unpacks to more than {UNPACKED_BYTES // GB} GB.")
        found = json.loads(archive.read(HEADER))
        if found["format"] != FORMAT:
            raise ValueError(f"it is a {found['format']}")
        if found["version"] > VERSION:
            raise Problem(f"{path} was written by a newer terralabel. Upgrade terralabel.")
        return Header.model_validate(found)


@contextmanager
def _refusing_damage(path: str | Path) -> Iterator[None]:
    try:
        yield
    except (BadZipFile, zlib.error, EOFError, KeyError, ValueError, TypeError) as error:
        raise Problem(f"{path} is no terralabel model file, or is damaged: {error}") from None
