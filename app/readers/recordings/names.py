"""Which files are recordings, and what their frames are called."""

import posixpath
import re
from collections.abc import Collection

VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi")
ROS_1_SUFFIXES = (".bag", ".bag.active")
PACKED_BAG_SUFFIXES = (".db3.zstd", ".mcap.zstd")
ROS_2_SUFFIXES = (".mcap", ".db3", *PACKED_BAG_SUFFIXES)
BAG_SUFFIXES = ROS_1_SUFFIXES + ROS_2_SUFFIXES

# In seconds. A frame gives a hundred regions or more, so those are taken less often.
DEFAULT_EVERY, DEFAULT_EVERY_FOR_REGIONS = 1.0, 5.0
LEAST_EVERY, MOST_EVERY = 0.001, 3600.0

FRAME_NAME = re.compile(r"(.+)#t=(\d+(?:\.\d+)?)(?:#\d+,\d+)?", re.DOTALL | re.ASCII)


def is_recording(name: str) -> bool:
    return name.lower().endswith(VIDEO_SUFFIXES + BAG_SUFFIXES)


def is_bag(name: str) -> bool:
    return name.lower().endswith(BAG_SUFFIXES)


def bag_descriptions(recordings: Collection[str]) -> set[str]:
    """The names of the files that ROS 2 writes beside its bags."""
    bags = (name for name in recordings if name.lower().endswith(ROS_2_SUFFIXES))
    return {posixpath.join(posixpath.dirname(name), "metadata.yaml") for name in bags}


def drive_of(name: str) -> str:
    """ROS 2 splits a long recording into the files NAME_0, NAME_1 and so on. They are one drive."""
    return re.sub(r"_\d+\.(db3|mcap)$", "", name)


def seconds_text(seconds: float) -> str:
    return f"{seconds:.3f}".rstrip("0").removesuffix(".")


def frame_name(recording: str, time: float) -> str:
    return f"{recording}#t={seconds_text(time)}"


def split_frame_name(name: str) -> tuple[str, float] | None:
    """The recording and the time of a frame, or of a region of one."""
    found = FRAME_NAME.fullmatch(name)
    return (found[1], float(found[2])) if found and is_recording(found[1]) else None
