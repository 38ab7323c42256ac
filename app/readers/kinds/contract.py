"""What a kind of sample provides. Import, display, export and prediction all read through it.

A kind subclasses `FileKind`, `ContainerKind` or `SceneKind`, by how its samples lie in a source.
Frames have a way of their own, in `readers/recordings/`.
Its methods run in any process, use no database, and raise `Unreadable` for a file at fault.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from terralabel.app import registry
from terralabel.app.errors import Problem
from terralabel.app.readers.images.pictures import Picture, Pixels, Radiometry
from terralabel.app.readers.images.views import View, visible
from terralabel.app.readers.options import Options
from terralabel.app.readers.raw_samples import RawSample, Survey
from terralabel.app.readers.scenes.layout import SceneFile, Tile, Window
from terralabel.app.readers.storage.places import CHANGED, Place, Unreadable, digest_of


@dataclass(frozen=True)
class SampleFile:
    """All that another process needs to read a stored sample."""

    kind: "SampleKind"
    place: Place
    name: str
    file_digest: str
    container: str | None = None
    # The file that illustrates a sample without pixels.
    image: str | None = None
    tile: Tile | None = None
    locator: Mapping[str, Any] | None = None

    @property
    def is_row(self) -> bool:
        return bool(self.kind.own_features)

    def picture(self, side: int | None = None) -> Picture:
        return self.kind.picture(self, side)

    def read(self) -> bytes:
        """The image file that is the sample, or that illustrates it."""
        return self.place.around().read(self.image) if self.image else self.kind.data(self)

    def verified(self, picture: Picture) -> Picture:
        """A sample that is part of a file is known by its pixels."""
        if picture.digest("") != self.file_digest:
            raise Unreadable(CHANGED)
        return picture


@dataclass(frozen=True)
class SampleKind(ABC):
    # Stored with each sample.
    name: ClassVar[str]
    # What an import's progress counts.
    plural: ClassVar[str]
    # A kind without pixels brings its own features, and gives their name here.
    own_features: ClassVar[str | None] = None
    # Whether a sample's own bytes may go to a browser, or into a training set, as they are.
    is_image_file: ClassVar[bool] = False
    # Whether it is offered only the files that no other kind takes.
    is_fallback: ClassVar[bool] = False

    @abstractmethod
    def picture(self, file: SampleFile, side: int | None) -> Picture:
        """The pixels to learn from. They may come reduced, but not below `side`."""

    def data(self, file: SampleFile) -> bytes:
        """The bytes of a sample that is an image file."""
        data = file.place.read(file.name)
        if digest_of(data) != file.file_digest:
            raise Unreadable(CHANGED)
        return data

    def shown(self, file: SampleFile, radiometry: Radiometry, side: int, view: View) -> Pixels:
        """What a person sees, in one or three 8-bit bands."""
        return visible(file.picture(side), radiometry, view)

    def surroundings(self, file: SampleFile, side: int, view: View) -> Pixels | None:
        """A wider view that helps to judge the sample, if there is one."""
        return None


class FileKind(SampleKind):
    """Each file is one sample."""

    plural = "files"

    @abstractmethod
    def takes(self, name: str, options: Options) -> bool: ...

    @abstractmethod
    def decode(self, data: bytes, side: int | None) -> Picture: ...

    def fields(self, data: bytes) -> Mapping[str, str | float]:
        """What the file says about itself, such as when it was made."""
        return {}

    def picture(self, file: SampleFile, side: int | None) -> Picture:
        return self.decode(file.read(), side)


class ContainerKind(SampleKind):
    """A file holds many samples. It is surveyed once, then read in spans of neighbouring ones."""

    span: ClassVar[int] = 256

    @abstractmethod
    def takes(self, name: str, options: Options) -> bool: ...

    @abstractmethod
    def survey(
        self, place: Place, name: str, options: Options, columns: Mapping[str, Sequence[str]]
    ) -> Survey:
        """`columns` are the project's feature columns, once it has any."""

    @abstractmethod
    def read(self, place: Place, name: str, survey: Survey, span: range) -> Iterator[RawSample]: ...

    def is_quick(self, name: str, size: int) -> bool:
        """Whether surveying a file of `size` bytes takes less time than starting a process."""
        return False


class SceneKind(SampleKind):
    """Samples are cut from a scene a block at a time, so memory does not grow with the scene."""

    # Whether ordinary images are cut as well.
    cuts_images: ClassVar[bool] = False

    @abstractmethod
    def applies(self, options: Options) -> bool: ...

    @abstractmethod
    def blocks(self, scene: SceneFile, options: Options) -> dict[Window, int]:
        """Windows that cover the scene, each with the number of samples to expect."""

    @abstractmethod
    def cut(self, scene: SceneFile, block: Window, options: Options) -> Iterator[RawSample]: ...


def sample_kinds() -> tuple[SampleKind, ...]:
    return registry.load(registry.SAMPLE_KINDS)


def kind_named(name: str) -> SampleKind:
    for kind in sample_kinds():
        if kind.name == name:
            return kind
    raise Problem(f"This version of terralabel cannot read samples of the kind “{name}”.")
