"""Give rosbags a bag from any place, and one that was cut off before its index was written."""

import io
import struct
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from types import SimpleNamespace
from typing import IO, Any

from rosbags import rosbag1, rosbag2
from rosbags.rosbag1.reader import ChunkInfo, Header, IndexData, RecordType, read_uint32

from terralabel.app.readers.recordings.names import PACKED_BAG_SUFFIXES, ROS_1_SUFFIXES
from terralabel.app.readers.storage.places import Unreadable
from terralabel.app.readers.storage.ranges import RangeFile

ROS_1_START = b"#ROSBAG V2.0\n"
MCAP_MAGIC = b"\x89MCAP0\r\n"
# That of a file without a summary, which rosbags then reads from its start.
MCAP_FOOTER = struct.pack("<BQ20x", 2, 20) + MCAP_MAGIC
MCAP_DATA_END = 0x0F


class BagPath:
    """As much of a path as rosbags uses. It reads the first `size` bytes of a file, then `tail`."""

    def __init__(self, file: IO[bytes], suffix: str, size: int, tail: bytes = b"") -> None:
        self._file, self.suffix, self._size, self._tail = file, suffix, size, tail

    def __str__(self) -> str:
        return "bag"

    def exists(self) -> bool:
        return True

    def is_dir(self) -> bool:
        return False

    def stat(self) -> SimpleNamespace:
        return SimpleNamespace(st_size=self._size + len(self._tail))

    def open(self, _mode: str) -> RangeFile:
        return RangeFile(self._fetch, self.stat().st_size, least_fetched=2**14)

    def _fetch(self, start: int, end: int) -> bytes:
        self._file.seek(min(start, self._size))
        own = self._file.read(max(0, min(end, self._size) - start))
        return own + self._tail[max(0, start - self._size) : max(0, end - self._size)]


def opened_bag(file: IO[bytes], name: str) -> tuple[Any, bool]:
    """A reader of rosbags, and whether the bag was cut off."""
    name, size = name.lower(), file.seek(0, io.SEEK_END)
    if name.endswith(PACKED_BAG_SUFFIXES):
        raise Unreadable("the whole bag is compressed: unpack it with `zstd -d` first")
    suffix = f".{name.rpartition('.')[2]}"
    path: Any = BagPath(file, suffix, size)
    if name.endswith(ROS_1_SUFFIXES):
        reader = rosbag1.Reader(path)
        with suppress(rosbag1.ReaderError, AssertionError, IndexError):
            reader.open()
            return reader, False
        _index_again(reader, path.open("rb"))
        return reader, True
    file.seek(max(0, size - len(MCAP_MAGIC)))
    if is_cut_off := suffix == ".mcap" and file.read() != MCAP_MAGIC:
        path = BagPath(file, suffix, _end_of_whole_records(file, size), MCAP_FOOTER)
    (newer := rosbag2.Reader(path)).open()
    return newer, is_cut_off


def _end_of_whole_records(file: IO[bytes], size: int) -> int:
    end = len(MCAP_MAGIC)
    while file.seek(end) + 9 <= size:
        kind, length = struct.unpack("<BQ", file.read(9))
        if kind in (0, MCAP_DATA_END) or end + 9 + length > size:
            break
        end += 9 + length
    return end


def _index_again(reader: rosbag1.Reader, file: Any) -> None:
    """Fill in the reader from the chunks that are whole, as `rosbag reindex` would."""
    if file.read(len(ROS_1_START)) != ROS_1_START:
        raise Unreadable("it is no ROS bag, or its start is damaged")
    connections, indexes = {}, defaultdict[int, list[IndexData]](list)
    with suppress(rosbag1.ReaderError, OSError, ValueError, RuntimeError, EOFError):
        for position, header in _records(file):
            if header.get_uint8("op") != RecordType.CHUNK:
                continue
            reader.bio = file
            chunk = reader.chunks[position] = reader.read_chunk()
            file.seek(chunk.datapos)
            reader.bio = inside = io.BytesIO(chunk.decompressor(file.read(chunk.datasize)))
            for offset, record in _records(inside):
                number = record.get_uint32("conn")
                if record.get_uint8("op") == RecordType.CONNECTION:
                    connections[number] = reader.read_connection()
                else:
                    indexes[number].append(IndexData(record.get_time("time"), position, offset))
    reader.bio, reader.indexes = file, {number: sorted(indexes[number]) for number in connections}
    reader.connections = [c._replace(msgcount=len(indexes[c.id])) for c in connections.values()]
    times = [entry.time for index in reader.indexes.values() for entry in index]
    reader.chunk_infos = [ChunkInfo(0, min(times), max(times) + 1, {})] if times else []


def _records(file: Any) -> Iterator[tuple[int, Header]]:
    """Each whole record's position and header, with the file at that position."""
    position, size = file.tell(), file.seek(0, io.SEEK_END)
    while file.seek(position) < size:
        header = Header.read(file)
        if (end := read_uint32(file) + file.tell()) > size:
            return
        yield file.seek(position), header
        position = end
