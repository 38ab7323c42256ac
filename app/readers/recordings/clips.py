"""Go through a recording a clip at a time, and keep the frames that show something new."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

from terralabel.app.readers.images.masks import Boxes
from terralabel.app.readers.recordings.frames import RecordingInfo, Stretch
from terralabel.app.readers.recordings.reader import open_recording
from terralabel.app.readers.recordings.standstill import is_same_view, view_of
from terralabel.app.readers.recordings.stills import is_kept, keep_still
from terralabel.app.readers.storage.places import Place
from terralabel.models.arrays import Floats

# Each clip begins with a seek, which wastes up to the time between two key frames.
CLIP_SECONDS = 60
# A damaged header may declare any duration.
MOST_CLIPS = 10_000


class KeptFrame(NamedTuple):
    """It stands for the time up to `until`, in which the view did not change."""

    time: float
    until: float
    digest: str


@dataclass
class ClipFrames:
    kept: list[KeptFrame] = field(default_factory=list)
    passed_over: int = 0
    damage: list[Stretch] = field(default_factory=list)
    # Where its last frame ends, and whether the recording breaks off there.
    reached: float = 0
    is_cut_off: bool = False
    first_view: Floats | None = None
    last_view: Floats | None = None

    def extend(self, later: "ClipFrames") -> list[KeptFrame]:
        """Add the next clip, and return the frames that are new. A stop may span both."""
        new = later.kept
        if new and self.last_view is not None and later.first_view is not None:
            last = self.kept[-1]
            if is_same_view(self.last_view, later.first_view):
                self.kept[-1], new = last._replace(until=new[0].until), new[1:]
            elif last.until >= self.reached and not later.damage:
                self.kept[-1] = last._replace(until=new[0].time)
        self.kept += new
        self.passed_over += later.passed_over + len(later.kept) - len(new)
        self.damage += later.damage
        self.reached = max(self.reached, later.reached)
        self.is_cut_off |= later.is_cut_off
        self.last_view = later.last_view if new else self.last_view
        return new


@dataclass(frozen=True)
class Clip:
    place: Place
    name: str
    topic: str | None
    every: float
    mask: Boxes
    start: float = 0
    end: float = math.inf

    def scan(self) -> ClipFrames:
        """The frames that it keeps go to the cache, so memory does not grow with the clip."""
        found, frames = ClipFrames(), list[tuple[float, str]]()
        with open_recording(self.place, self.name, self.topic) as reader:
            for frame in reader.frames(self.every, self.start, self.end):
                view = view_of(frame.pixels, self.mask)
                if found.last_view is not None and is_same_view(found.last_view, view):
                    found.passed_over += 1
                    continue
                found.first_view, found.last_view = found.first_view if frames else view, view
                frames.append((frame.time, digest := frame.digest()))
                if not is_kept(self.place, digest):
                    keep_still(self.place, digest, frame.jpeg())
        found.damage, found.is_cut_off = reader.damage, reader.is_cut_off
        found.reached = round(reader.reached, 3)
        ends = [*(time for time, _ in frames[1:]), found.reached]
        for (time, digest), end in zip(frames, ends, strict=False):
            until = min([end, *(since for since, _ in found.damage if since > time)])
            found.kept.append(KeptFrame(time, max(round(until, 3), time + 0.001), digest))
        return found


def clip_bounds(info: RecordingInfo, every: float) -> list[Stretch]:
    """They meet where steps of `every` seconds do. The last is open, as a header may be wrong."""
    length = every * math.ceil(max(CLIP_SECONDS, info.duration / MOST_CLIPS) / every)
    count = max(1, round(info.duration / length)) if info.seeks_quickly else 1
    starts = [max(0, at * length - 0.0005) for at in range(count)]
    return list(zip(starts, [*starts[1:], math.inf], strict=True))
