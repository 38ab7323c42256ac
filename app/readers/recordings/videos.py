"""MP4, MOV, MKV, WebM and AVI files, decoded by FFmpeg through PyAV."""

import logging
import math
import re
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import IO, Any, TypeAlias, cast

import av
import av.logging
import numpy as np
from av.video.reformatter import VideoReformatter

from terralabel.app.readers.images.pictures import Pixels, check_dimensions
from terralabel.app.readers.recordings.frames import (
    RecordedFrame,
    RecordingInfo,
    RecordingReader,
    step_of,
)
from terralabel.app.readers.storage.places import Unreadable, digest_of

# A playlist that is named like a video must not make FFmpeg open other files or addresses.
ONLY_VIDEO = {"format_whitelist": "mov,matroska,avi,mpegts", "protocol_whitelist": "none"}
# Read an AVI file by its index. Else its frames are counted, and damage shifts all later times.
BY_INDEX = {"fflags": "+sortdts+genpts"}
# FFmpeg paints over damage, and tells of it only in its log.
DAMAGE = re.compile(
    r"error while decoding|concealing|invalid nal|damaged|corrupt|error at mb|marker does not"
    r"|could not find ref|cu_qp_delta|ebml|exceeds containing|overread|error (dc|count|y=)",
    re.IGNORECASE,
)
ENDS_EARLY = re.compile(r"ended prematurely|partial file", re.IGNORECASE)
NO_INDEX = (
    "its index is missing, so none of its frames can be found: the recording was cut off before "
    "the camera wrote that. A repair tool such as untrunc can rebuild it"
)
# A video may end this many seconds before the time that it declares, and still be whole.
END_SLACK = 1.0
# An index may point a little past the time that was asked for.
SEEK_MARGINS = (0, 2, 20)
# Packets wait undecoded in case a later key frame makes them needless.
MOST_HELD = 1000
# In packets: no decoder holds a frame back for longer.
MOST_DELAY = 64

Packet: TypeAlias = "av.Packet[Any]"

av.logging.set_level(av.logging.INFO)
av.logging.set_skip_repeated(False)
logging.getLogger("libav").addHandler(logging.NullHandler())
logging.getLogger("libav").propagate = False


@dataclass
class DecodedFrame(RecordedFrame):
    time: float
    stored: av.VideoFrame
    reader: "VideoReader"

    def converted(self) -> Pixels:
        width = max(1, round(self.stored.width * self.reader.pixel_aspect))
        check_dimensions(width, self.stored.height)
        rgb = self.reader.colours.reformat(self.stored, width, format="rgb24", threads=1)
        return _upright(rgb.to_ndarray(), self.reader.matrix)

    def digest(self) -> str:
        is_planar = self.stored.format.name.startswith("yuv")
        frame = self.stored if is_planar else self.stored.reformat(format="yuv420p", threads=1)
        size = math.ceil(frame.format.components[0].bits / 8)
        rows = (
            np.frombuffer(cast(bytes, plane), np.uint8).reshape(-1, plane.line_size)[
                ::2, : size * plane.width
            ]
            for plane in frame.planes
        )
        return digest_of(repr(self.reader.matrix).encode(), *(each.tobytes() for each in rows))


class VideoReader(RecordingReader):
    def __init__(self, file: IO[bytes]) -> None:
        super().__init__()
        self._file, self.colours = file, VideoReformatter()
        # Whether a packet was at fault since the last frame. It may give no frame at all.
        self._has_lost = False
        self._open()
        stream = self._stream
        self.pixel_aspect = float(stream.sample_aspect_ratio or 1)
        self._interval = 1 / float(stream.average_rate or stream.guessed_rate or 25)
        self._is_avi = self._container.format.name == "avi"
        first = next((frame for frame, _ in self._decode(self._packets())), None)
        if first is None:
            raise Unreadable(f"none of its frames ({stream.codec_context.name}) can be decoded")
        self.matrix = _matrix_of(first)
        # An AVI file has no times of display, only of decoding, which run a few frames ahead.
        self._start = self._seconds(first.dts) if self._is_avi else self._earliest(first)
        height, width, _ = DecodedFrame(0, first, self).pixels.shape
        self.info = RecordingInfo(self._declared_duration(), width, height, self._start)

    def close(self) -> None:
        self._container.close()

    def decoded(self, every: float, start: float, end: float) -> Iterator[RecordedFrame]:
        for margin in (*(each for each in SEEK_MARGINS if each < start), math.inf):
            self._go_to(start - margin)
            frames = self._timed(every, start)
            first = next(frames, None)
            if margin == math.inf or (first and first[0].time <= start):
                break
        damaged_from: float | None = None
        while first and first[0].time < end:
            frame, is_sound = first
            if (self._has_lost or not is_sound) and damaged_from is None:
                damaged_from = min(self.reached or frame.time, frame.time)
            self._has_lost = False
            if is_sound and damaged_from is not None:
                self._note_damage(damaged_from, frame.time, start)
                damaged_from = None
            self.reached = frame.time + (self._seconds(frame.stored.duration) or self._interval)
            if is_sound:
                yield frame
            first = next(frames, None)
        if first:
            self.reached = end
        else:
            self.is_cut_off |= self.reached < self.info.duration - END_SLACK
        if damaged_from is not None:
            self._note_damage(damaged_from, self.reached, start)

    def _note_damage(self, since: float, until: float, start: float) -> None:
        if until > max(since, start):
            self.damage.append((max(since, start), until))

    def _open(self) -> None:
        self._file.seek(0)
        with av.logging.Capture() as log:
            try:
                self._container = av.open(
                    self._file,
                    "r",
                    container_options=ONLY_VIDEO | BY_INDEX,
                    metadata_errors="replace",
                )
            except av.FFmpegError:
                if any("moov atom not found" in line for _, _, line in log) and self._is_mp4():
                    raise Unreadable(NO_INDEX) from None
                raise Unreadable("it is no video, or its start is damaged") from None
        covers = av.stream.Disposition.attached_pic
        videos = [each for each in self._container.streams.video if not each.disposition & covers]
        if not videos:
            raise Unreadable("it holds no video")
        self._stream, self._streams = videos[0], len(self._container.streams)
        if self._stream.codec_context is None:
            raise Unreadable("its video is in a codec that FFmpeg cannot decode")
        check_dimensions(self._stream.width, self._stream.height)
        # Imports run a process on each core. One thread also keeps the log in step with the frames.
        self._stream.thread_count = 1

    def _is_mp4(self) -> bool:
        self._file.seek(4)
        return self._file.read(4) in (b"ftyp", b"wide", b"mdat")

    def _go_to(self, time: float) -> None:
        """To the key frame before it. Only a file that is opened anew is surely at its start."""
        try:
            if time > 0:
                ticks = (time + self._start) / float(self._stream.time_base or 1)
                self._container.seek(round(ticks), stream=self._stream)
                return
        except av.FFmpegError:
            pass
        self.close()
        self._open()

    def _timed(self, every: float, start: float) -> Iterator[tuple[DecodedFrame, bool]]:
        time = -self._interval
        for frame, is_sound in self._decode(self._needed(every, start)):
            ticks = frame.dts if self._is_avi else frame.pts
            time = time + self._interval if ticks is None else self._time_of(ticks)
            yield DecodedFrame(round(time, 3), frame, self), is_sound

    def _decode(self, packets: Iterator[Packet]) -> Iterator[tuple[av.VideoFrame, bool]]:
        """Each frame, and whether it is sound. Damage lasts until the next key frame."""
        decoder, is_last, is_damaged = self._stream.codec_context, False, False
        # A frame comes out a few packets after it went in, and is known by its time.
        damaged = deque[int | None](maxlen=MOST_DELAY)
        while not is_last:
            with av.logging.Capture() as log:
                is_last = (packet := next(packets, None)) is None
                try:
                    frames, has_fault = decoder.decode(packet), False
                except av.FFmpegError:
                    frames, has_fault = [], True
            self.is_cut_off |= any(ENDS_EARLY.search(line) for _, _, line in log)
            has_fault |= any(DAMAGE.search(line) for _, _, line in log)
            self._has_lost |= has_fault
            if packet is not None:
                is_damaged = (
                    has_fault or packet.is_corrupt or (is_damaged and not packet.is_keyframe)
                )
                damaged.extend([packet.pts] * is_damaged)
            yield from ((each, not (each.is_corrupt or each.pts in damaged)) for each in frames)

    def _packets(self) -> Iterator[Packet]:
        try:
            yield from (packet for packet in self._container.demux(self._stream) if packet.size)
        except av.FFmpegError:
            self.is_cut_off = True

    def _needed(self, every: float, start: float) -> Iterator[Packet]:
        """Packets from the last key frame before `start`. The decoder is told which to skip."""
        decoder, held, earliest = self._stream.codec_context, list[Packet](), (-1, math.inf)
        # H.264 can skip a frame on which no other builds. That saves up to half of the time.
        may_skip = decoder.name == "h264" and not self._is_avi
        for packet in self._packets():
            ticks = packet.dts if self._is_avi else packet.pts
            time = start if ticks is None else self._time_of(ticks)
            if time < start and earliest[0] < 0 and len(held) < MOST_HELD:
                held = [packet] if packet.is_keyframe else [*held, packet]
                continue
            yield from held
            step, held = step_of(time, every), []
            is_unwanted = time < start or (step == earliest[0] and time > earliest[1])
            earliest = earliest if is_unwanted else (step, time)
            decoder.skip_frame = "NONREF" if may_skip and is_unwanted else "DEFAULT"
            yield packet
        yield from held

    def _seconds(self, ticks: int | None) -> float:
        return float((ticks or 0) * (self._stream.time_base or 0))

    def _time_of(self, ticks: int) -> float:
        return round(self._seconds(ticks) - self._start, 3)

    def _earliest(self, first: av.VideoFrame) -> float:
        """Where a player starts, which is before the first frame if the sound begins sooner."""
        declared = self._container.start_time
        own = self._seconds(first.pts)
        return (
            own
            if declared is None or own - declared / av.time_base < 0.1
            else declared / av.time_base
        )

    def _declared_duration(self) -> float:
        stream = self._stream
        if self._is_avi:
            return stream.frames * float(stream.time_base or 0)
        if stream.duration:
            return max(0, self._seconds((stream.start_time or 0) + stream.duration) - self._start)
        # Matroska gives the end of each track as a tag. The file's own may be that of its sound.
        if tag := re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", stream.metadata.get("DURATION", "")):
            return max(0, 3600 * int(tag[1]) + 60 * int(tag[2]) + float(tag[3]) - self._start)
        whole = (self._container.duration or 0) / av.time_base
        return max(0, whole - self._start) if self._streams == 1 else 0


@contextmanager
def open_video(file: IO[bytes]) -> Iterator[RecordingReader]:
    with closing(VideoReader(file)) as reader:
        yield reader


def _matrix_of(frame: av.VideoFrame) -> tuple[int, ...]:
    """The signs of a, b, c and d, with which the pixel (x, y) is shown at (ax + cy, bx + dy)."""
    side_data: Any = frame.side_data.get("DISPLAYMATRIX")
    if side_data is None:
        return 1, 0, 0, 1
    a, b, _, c, d = np.frombuffer(side_data, np.int32)[:5].tolist()
    kept = (a, 0, 0, d) if abs(a) >= abs(b) else (0, b, c, 0)
    return tuple((each > 0) - (each < 0) for each in kept)


def _upright(values: Pixels, matrix: tuple[int, ...]) -> Pixels:
    a, b, c, d = matrix
    if b or c:
        values, a, d = values.swapaxes(0, 1), c, b
    return np.ascontiguousarray(values[:: d or 1, :: a or 1])
