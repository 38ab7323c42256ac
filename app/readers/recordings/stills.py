"""The frames of a pool, as JPEG files in the cache. Seeking in a video takes too long to show one.

Features are computed from these files too, so they are the same whether or not the cache was lost.
"""

import secrets
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from terralabel.app.readers.images import jpeg
from terralabel.app.readers.recordings.reader import open_recording
from terralabel.app.readers.storage.places import CHANGED, Place, Unreadable


@dataclass(frozen=True)
class Still:
    """A frame of a recording. One that is in no pool carries its own `data`."""

    time: float
    digest: str
    topic: str | None = None
    data: bytes | None = field(default=None, compare=False, repr=False)


def read_still(place: Place, recording: str, still: Still) -> bytes:
    if data := still.data or _cached(place, still.digest):
        return data
    with open_recording(place, recording, still.topic) as reader:
        frame = reader.frame_at(still.time)
        if frame.digest() != still.digest:
            raise Unreadable(CHANGED)
        keep_still(place, still.digest, data := frame.jpeg())
    return data


def restore_stills(place: Place, recording: str, stills: Iterable[Still]) -> None:
    """Make the missing ones again in one pass, which suits frames that lie close together."""
    if not (missing := {still.time: still for still in stills if not is_kept(place, still.digest)}):
        return
    first = missing[min(missing)]
    with open_recording(place, recording, first.topic) as reader:
        for frame in reader.frames(0, first.time, max(missing) + 0.001):
            if (still := missing.get(frame.time)) and frame.digest() == still.digest:
                keep_still(place, still.digest, frame.jpeg())


def is_kept(place: Place, digest: str) -> bool:
    return bool(place.stills and _path(place.stills, digest).exists())


def keep_still(place: Place, digest: str, data: bytes) -> None:
    """A failed write does no harm: a still that is missing or cut short is made again."""
    if place.stills:
        partial = place.stills / f"{secrets.token_hex(8)}.partial"
        with suppress(OSError):
            place.stills.mkdir(parents=True, exist_ok=True)
            try:
                partial.write_bytes(data)
                partial.replace(_path(place.stills, digest))
            finally:
                partial.unlink(missing_ok=True)


def _cached(place: Place, digest: str) -> bytes | None:
    with suppress(OSError):
        if place.stills and (data := _path(place.stills, digest).read_bytes()).endswith(jpeg.END):
            return data
    return None


def _path(folder: Path, digest: str) -> Path:
    """A digest may come from an archive, and must not lead out of the folder."""
    return folder / f"{''.join(filter(str.isalnum, digest))}.jpg"
