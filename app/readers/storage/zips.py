"""A zip's files, as Explorer, PowerShell and macOS write them."""

import stat
import struct
import zlib
from collections.abc import Iterator
from copy import copy
from tempfile import SpooledTemporaryFile
from typing import IO, cast
from zipfile import ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from inflate64 import Inflater

from terralabel.app.core import limits
from terralabel.app.errors import Ambiguous
from terralabel.app.readers.storage.ranges import RangeFile

# Explorer packs large files with this method, which `zipfile` lacks.
DEFLATE64 = 9
# Few, since they can unpack to 20,000 times as many.
PACKED_BYTES = 4096
NAME_IS_UTF8 = 0x800
# A zip's directory does not say how long the header before each member is.
HEADER_BYTES = 1024


class ZipSource:
    """`encoding` is that of the names that are not marked as UTF-8. A Mac marks none."""

    def __init__(self, file: str | IO[bytes], encoding: str | None) -> None:
        self._zip, self._encoding = ZipFile(file), encoding or "utf-8"
        self.members: dict[str, ZipInfo] = {}
        self._doubled: list[str] = []
        for member in self._zip.infolist():
            if not (name := _with_slashes(self._name_of(member))).endswith("/"):
                if name in self.members:
                    self._doubled.append(name)
                self.members[name] = member

    def walk(self, skipped: dict[str, str]) -> Iterator[tuple[str, str]]:
        for name in self._doubled:
            skipped[name] = "the zip has several files of this name, and only the last is read"
        for name, member in self.members.items():
            if stat.S_ISLNK(member.external_attr >> 16):
                skipped[name] = "it is a link, and links in a zip are not followed"
            else:
                yield name, f"{member.file_size}:{member.CRC}"

    def member(self, name: str) -> ZipInfo:
        return self.members[_with_slashes(name)]

    def read(self, member: ZipInfo) -> bytes:
        if isinstance(self._zip.fp, RangeFile):
            # Fetched before the zip's lock is taken, so that threads fetch in parallel.
            self._zip.fp.hold(member.header_offset, HEADER_BYTES + member.compress_size)
        with self.open(member) as file:
            return file.read()

    def open(self, member: ZipInfo) -> IO[bytes]:
        if member.compress_type != DEFLATE64:
            return self._zip.open(member)
        file = SpooledTemporaryFile(16 * limits.MB)  # noqa: SIM115
        try:
            for piece in self._inflated(member):
                file.write(piece)
        except BaseException:
            file.close()
            raise
        file.seek(0)
        return file

    def _inflated(self, member: ZipInfo) -> Iterator[bytes]:
        # Taken for a stored file without a checksum, it gives its packed bytes.
        packed = copy(member)
        packed.compress_type, packed.file_size = ZIP_STORED, member.compress_size
        del packed.CRC
        inflater, size, checksum = Inflater(), 0, 0
        with self._zip.open(packed) as file:
            while size <= member.file_size and (piece := file.read(PACKED_BYTES)):
                try:
                    piece = inflater.inflate(piece)
                except ValueError:
                    break
                size, checksum = size + len(piece), zlib.crc32(piece, checksum)
                yield piece
        if (size, checksum) != (member.file_size, member.CRC):
            raise BadZipFile("its size or checksum is wrong")

    def _name_of(self, member: ZipInfo) -> str:
        if member.flag_bits & NAME_IS_UTF8 or member.orig_filename.isascii():
            return member.filename
        try:
            # `zipfile` has read the name as cp437, which keeps every byte.
            return member.orig_filename.encode("cp437").decode(self._encoding).partition("\0")[0]
        except UnicodeError:
            raise Ambiguous(
                f"The name “{member.filename}” in the zip is not {self._encoding.upper()}. Windows "
                "writes cp850 in western Europe, cp437 in the US and cp932 in Japan.",
                "encoding",
            ) from None


def stored_part(archive: IO[bytes], member: ZipInfo) -> IO[bytes]:
    """A member that is not compressed. To seek in it, `zipfile` would read all before it."""
    archive.seek(member.header_offset + 26)
    offset = member.header_offset + 30 + sum(struct.unpack("<HH", archive.read(4)))

    def fetch(start: int, end: int) -> bytes:
        archive.seek(offset + start)
        return archive.read(end - start)

    return cast(IO[bytes], RangeFile(fetch, member.file_size))


def _with_slashes(name: str) -> str:
    """PowerShell puts backslashes between folders."""
    return name.replace("\\", "/")
