"""An image topic of a ROS 1 bag, a ROS 2 bag or an MCAP file, read through rosbags."""

import math
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from typing import IO, Any

from rosbags import rosbag1
from rosbags.rosbag2.storage_mcap import DECOMPRESSORS
from rosbags.typesys import Stores, get_typestore

from terralabel.app.errors import Ambiguous, Problem
from terralabel.app.readers.images.pictures import Pixels
from terralabel.app.readers.recordings.bag_files import opened_bag
from terralabel.app.readers.recordings.frames import (
    RecordedFrame,
    RecordingInfo,
    RecordingReader,
    step_of,
)
from terralabel.app.readers.recordings.ros_images import pixels_of
from terralabel.app.readers.storage.places import Unreadable, digest_of

IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
ZSTD_START = b"\x28\xb5\x2f\xfd"
NANOSECONDS = 10**9
# After a part that cannot be read, reading goes on this many seconds later, then twice as many.
LEAP = 0.5

# rosbags gives SQLite every bag under one name, so two must not be opened at the same moment.
_opening = threading.Lock()
_typestore = cache(get_typestore)


@dataclass
class BagFrame(RecordedFrame):
    time: float
    values: Pixels
    data: memoryview

    def converted(self) -> Pixels:
        return self.values

    def digest(self) -> str:
        return digest_of(self.data)


class BagReader(RecordingReader):
    """Times count from the bag's first message, on the clock of the recorder."""

    def __init__(self, bag: Any, is_cut_off: bool, name: str, topic: str | None) -> None:
        super().__init__()
        self._bag, self.is_cut_off = bag, is_cut_off
        images = [each for each in bag.connections if each.msgtype in IMAGE_TYPES and each.msgcount]
        topic = _chosen(sorted({each.topic for each in images}), topic, name, is_cut_off)
        self._connections = [each for each in images if each.topic == topic]
        is_ros_1 = isinstance(bag, rosbag1.Reader)
        types = _typestore(Stores.ROS1_NOETIC if is_ros_1 else Stores.ROS2_HUMBLE)
        self._deserialize = types.deserialize_ros1 if is_ros_1 else types.deserialize_cdr
        self._start, self._duration = bag.start_time, bag.duration / NANOSECONDS
        self._fault = "none of its images can be decoded"
        # A few damaged ones may come first. If all of these fail, so will the rest.
        first = next(self.decoded(self._duration / 10 + 0.001, 0, math.inf), None)
        if first is None:
            raise Unreadable(f"in {topic}, {self._fault}")
        height, width, _ = first.pixels.shape
        start = self._start / NANOSECONDS
        self.info = RecordingInfo(self._duration, width, height, start, topic, not is_cut_off)

    def decoded(self, every: float, start: float, end: float) -> Iterator[RecordedFrame]:
        last, previous = -1, None
        for time, kind, data in self._messages(start, end):
            # An image stands for as long as the one before it did.
            self.reached, previous = 2 * time - (time if previous is None else previous), time
            if time < start or step_of(time, every) == last:
                continue
            last = step_of(time, every)
            try:
                data = DECOMPRESSORS["zstd"](data, 0) if data.startswith(ZSTD_START) else data
                message: Any = self._deserialize(data, kind)
                frame = BagFrame(time, pixels_of(message), message.data.data)
            except Exception as error:
                self._fault = str(error) if isinstance(error, Unreadable) else self._fault
                self.damage.append((time, min(end, (last + 1) * every if every else time)))
            else:
                yield frame
        self.reached = end if end < self._duration else self.reached

    def _messages(self, start: float, end: float) -> Iterator[tuple[float, str, bytes]]:
        since, leap = max(0, start - 0.001), LEAP
        while since <= min(end, self._duration):
            first = self._start + round(since * NANOSECONDS)
            messages = self._bag.messages(self._connections, first)
            try:
                while True:
                    with _opening:
                        connection, stamp, data = next(messages)
                    if (time := round((stamp - self._start) / NANOSECONDS, 3)) >= end:
                        return
                    since, leap = time, LEAP
                    yield time, connection.msgtype, bytes(data)
            except StopIteration:
                return
            except Problem:
                raise
            except Exception:
                self.damage.append((since, min(since + leap, end, self._duration)))
                since, leap = since + leap, 2 * leap
            finally:
                messages.close()


@contextmanager
def open_bag(file: IO[bytes], name: str, topic: str | None) -> Iterator[RecordingReader]:
    try:
        with _opening:
            bag, is_cut_off = opened_bag(file, name)
    except Problem:
        raise
    except Exception as error:
        cause = str(error).removesuffix(".")[:200]
        raise Unreadable(f"it is damaged, or no bag of ROS 1 or 2 ({cause})") from None
    with closing(bag):
        yield BagReader(bag, is_cut_off, name, topic)


def _chosen(topics: list[str], asked: str | None, name: str, is_cut_off: bool) -> str:
    listed = ", ".join(topics[:20])
    if not topics:
        cut_off = "it is cut off before its first image"
        raise Unreadable(cut_off if is_cut_off else "it has no topic of Image or CompressedImage")
    if asked is None and len(topics) > 1:
        raise Ambiguous(f"“{name}” has several image topics: {listed}.", "topic")
    with suppress(StopIteration):
        return next(each for each in topics if not asked or each.strip("/") == asked.strip("/ "))
    raise Unreadable(f"it has no images in the topic {asked}, only in {listed}")
