"""What every reader of recordings provides."""

import io
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from terralabel.app.readers.images.pictures import Pixels, as_image
from terralabel.app.readers.recordings.names import seconds_text
from terralabel.app.readers.storage.places import Unreadable

JPEG_QUALITY = 92
MOST_STRETCHES_NAMED = 3
# Damage that lies within this many seconds of other damage is told as one.
NEAR = 0.5

# From and to, in seconds.
Stretch = tuple[float, float]


@dataclass(frozen=True)
class RecordingInfo:
    """`start` is time 0 on the file's own clock. `duration` is what it declares, or else 0."""

    duration: float
    width: int
    height: int
    start: float = 0
    topic: str | None = None
    # Whether reading from the middle is about as quick as reading from the start.
    seeks_quickly: bool = True


class RecordedFrame(ABC):
    # Seconds from the recording's start, to the millisecond.
    time: float

    @abstractmethod
    def converted(self) -> Pixels: ...

    @abstractmethod
    def digest(self) -> str:
        """Of what the file holds, so that no library's rounding of colours can change it."""

    @cached_property
    def pixels(self) -> Pixels:
        """(height, width, 3) in 8 bits, upright and with square pixels."""
        return self.converted()

    def jpeg(self) -> bytes:
        as_image(self.pixels).save(file := io.BytesIO(), "JPEG", quality=JPEG_QUALITY)
        return file.getvalue()


class RecordingReader(ABC):
    info: RecordingInfo

    def __init__(self) -> None:
        # Of the last call of `frames`: what could not be decoded, and how far it came.
        self.damage: list[Stretch] = []
        self.reached = 0.0
        # Whether the file ends before its time. Reading to its end may be needed to tell.
        self.is_cut_off = False

    @abstractmethod
    def decoded(self, every: float, start: float, end: float) -> Iterator[RecordedFrame]:
        """Sound frames in time order. It may leave out any that `frames` would pass over."""

    def frames(
        self, every: float, start: float = 0, end: float = math.inf
    ) -> Iterator[RecordedFrame]:
        """The first frame of each `every` seconds, counted from time 0. With 0, every frame."""
        self.damage, self.reached, last = [], 0.0, -1
        for frame in self.decoded(every, start, end):
            if start <= frame.time < end and (step := step_of(frame.time, every)) > last:
                last = step
                yield frame

    def frame_at(self, time: float) -> RecordedFrame:
        """The first frame at or after `time`."""
        for frame in islice(self.frames(0, time), 1):
            return frame
        raise Unreadable(f"it has no frame at {seconds_text(time)} s")


def step_of(time: float, every: float) -> int:
    """Which of the stretches of `every` seconds holds this time, as it is to the millisecond."""
    return math.floor((time + 0.0005) / every) if every else round(time * 1000)


def faults_of(damage: Sequence[Stretch], cut_off_at: float | None, declared: float) -> list[str]:
    """What is wrong with a recording that gave some frames, in clauses."""
    stretches: list[Stretch] = []
    for start, end in sorted(damage):
        if stretches and start <= stretches[-1][1] + NEAR:
            start, earlier_end = stretches.pop()
            end = max(end, earlier_end)
        stretches.append((start, end))
    faults = []
    if stretches and cut_off_at is not None and stretches[-1][1] >= cut_off_at - NEAR:
        cut_off_at = stretches.pop()[0]
    if stretches:
        named = [f"from {a:.1f} to {b:.1f} s" for a, b in stretches[:MOST_STRETCHES_NAMED]]
        more = len(stretches) - len(named)
        named += [f"and in {more:,} more places"] * bool(more)
        faults.append(f"it is damaged {', '.join(named)}, and frames there are left out")
    if cut_off_at is not None:
        of = f" of {declared:.1f}" if declared > cut_off_at + 0.1 else ""
        faults.append(
            f"it is cut off after {cut_off_at:.1f}{of} s, and gives the frames up to there"
        )
    return faults
