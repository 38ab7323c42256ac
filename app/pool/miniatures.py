"""Small copies of large photos, in the cache. A thumbnail then takes 2 ms, and not 30 or more."""

import io
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from terralabel.app.core.workspace import Workspace
from terralabel.app.readers.images.pictures import (
    DECODED_SIDE,
    GDAL_DRIVERS,
    Picture,
    as_image,
    decode,
)
from terralabel.app.readers.kinds.contract import SampleFile

SIDE = 512
# A smaller file is quick to decode, and its miniature would be a large share of it.
LEAST_BYTES = 300_000
JPEG_END = b"\xff\xd9"


def miniature_of(picture: Picture, file: bytes) -> bytes | None:
    """A JPEG of a picture that is decoded already. None unless it is a large 8-bit photo."""
    values = picture.values
    is_photo = values.dtype == np.uint8 and values.shape[2] in (1, 3) and not picture.band_names
    if picture.whole or len(file) < LEAST_BYTES or not is_photo:
        return None
    image = as_image(values)
    image.thumbnail((SIDE, SIDE))
    image.save(buffer := io.BytesIO(), "JPEG", quality=88)
    return buffer.getvalue()


@dataclass(frozen=True)
class Miniatures:
    """A project's miniatures, named by the digests of their files."""

    folder: Path

    def keep(self, file_digest: str, miniature: bytes) -> None:
        """A failed write does no harm: a miniature that is missing or cut short is made again."""
        with suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
            (self.folder / f"{file_digest}.jpg").write_bytes(miniature)

    def to_show(self, file: SampleFile, side: int) -> bytes:
        """The file's miniature, if that is about as large as `side`; else the file."""
        if side > SIDE:
            return file.read()
        miniature = b""
        with suppress(OSError):
            miniature = (self.folder / f"{file.file_digest}.jpg").read_bytes()
        if not miniature.endswith(JPEG_END):
            data = file.read()
            may_be_photo = len(data) >= LEAST_BYTES and data[:4] not in GDAL_DRIVERS
            if not (made := may_be_photo and miniature_of(decode(data, DECODED_SIDE), data)):
                return data
            self.keep(file.file_digest, miniature := made)
        with Image.open(io.BytesIO(miniature), formats=["JPEG"]) as image:
            return miniature if max(image.size) >= 0.75 * side else file.read()


def miniatures_of(workspace: Workspace, project_id: int) -> Miniatures:
    return Miniatures(workspace.cache / f"miniatures-{project_id}")


def stills_folder(workspace: Workspace, project_id: int) -> Path:
    """Where the frames of a project's recordings are cached."""
    return miniatures_of(workspace, project_id).folder / "frames"
