"""List and read the files of a folder, a zip or a single file, on a disk or in an S3 store."""

import hashlib
import os
import re
import shutil
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any, cast
from zipfile import ZIP_STORED, BadZipFile, ZipInfo

from terralabel.app.core import limits
from terralabel.app.core.jobs import unreachable_files
from terralabel.app.errors import Problem
from terralabel.app.readers.storage import disk, s3
from terralabel.app.readers.storage.litter import litter_reason
from terralabel.app.readers.storage.ranges import LEAST_FETCHED, RangeFile, read_ahead
from terralabel.app.readers.storage.zips import ZipSource, stored_part
from terralabel.app.readers.text import checked_encoding
from terralabel.app.readers.turns import allowance, require_room

# `s3:/` is accepted too, since `Path` turns `s3://` into it.
S3_ADDRESS = re.compile(r"s3://?(?P<bucket>[^/]*)/?(?P<key>.*?)/*", re.IGNORECASE | re.DOTALL)
QUOTED = re.compile(r"""["'“‘](.+)["'”’]""", re.DOTALL)
STREAMED_BYTES = 4 * limits.MB
GONE = "the file is no longer in its source"
CHANGED = "the file has changed since it was imported"


class Unreadable(Problem):
    """One file cannot be used. The message is the reason, without the file's name."""


@dataclass(frozen=True)
class Place:
    """Where a source is. `name` is what the sample is called when the source is a single file.

    With a `bucket`, `path` is a key in it. `encoding` is that of its text, and of a zip's names.
    """

    kind: str
    path: Path
    name: str
    bucket: str = ""
    encoding: str | None = None
    follows_links: bool = False
    # The folder in which a project caches the frames of its recordings.
    stills: Path | None = field(default=None, compare=False)

    @property
    def address(self) -> str:
        return f"s3://{self.bucket}/{self._key()}".rstrip("/") if self.bucket else str(self.path)

    @property
    def has_sidecars(self) -> bool:
        """Whether GDAL reads the files beside a raster."""
        return self.kind != "zip" and not self.bucket

    def entries(
        self, leave_out: Path | None = None, skipped: dict[str, str] | None = None
    ) -> dict[str, str]:
        """Each file's name and stamp. `leave_out` is a folder to pass over: the workspace.

        `skipped` receives the name of each file or folder that is passed over, with the reason.
        """
        return dict(self.walk(leave_out, skipped))

    def walk(
        self, leave_out: Path | None = None, skipped: dict[str, str] | None = None
    ) -> Iterator[tuple[str, str]]:
        """As `entries`, but one file at a time."""
        skipped = {} if skipped is None else skipped
        found: Iterable[tuple[str, str]]
        if self.kind == "zip":
            archive = self._zip(self._stamp())
            _check_expansion(archive.members.values())
            found = archive.walk(skipped)
        elif self.kind == "file":
            found = [(self.name, self._stamp())]
        elif self.bucket:
            # A key that ends in a slash stands for a folder.
            listed = s3.objects(self.bucket, f"{self._key()}/".lstrip("/"))
            found = (entry for entry in listed if entry[0][-1:] not in ("", "/"))
        else:
            found = disk.walk(self.path, leave_out, self.follows_links, skipped)
        for name, stamp in found:
            if reason := litter_reason(name):
                skipped[name] = reason
            else:
                yield name, stamp

    def read(self, name: str) -> bytes:
        with _reading():
            if self.kind == "zip":
                archive = self._zip(self.version())
                _check_size((member := archive.member(name)).file_size)
                return archive.read(member)
            if self.bucket:
                most = min(limits.IMAGE_BYTES, allowance.get())
                data = s3.read(self.bucket, self._key_of(name), most)
                _check_size(limits.IMAGE_BYTES + 1 if data is None else len(data))
                return data or b""
            with open(self._file(name), "rb", buffering=0) as file:  # noqa: PTH123
                _check_size(os.fstat(file.fileno()).st_size)
                return file.readall()

    def read_each(self, names: Iterable[str]) -> Iterator[tuple[str, Callable[[], bytes]]]:
        """Each name with a function that reads it. From a store, several come at once."""
        return read_ahead(self.read, names, remote=bool(self.bucket))

    def open(self, name: str, least_fetched: int = LEAST_FETCHED) -> IO[bytes]:
        """A stream, for a file too large to `read`. A store sends `least_fetched` at a time."""
        with _reading():
            if self.kind == "zip":
                archive = self._zip(self.version())
                return archive.open(archive.member(name))
            if self.bucket:
                return _remote_file(
                    self.bucket, self._key_of(name), self.stamp_of(name), least_fetched
                )
            return self.file(name).open("rb")

    @contextmanager
    def open_seekable(self, name: str) -> Iterator[IO[bytes]]:
        """A stream to jump about in. A file that `is_packed` is first unpacked."""
        if self.kind != "zip":
            with self.open(name, STREAMED_BYTES) as file:
                yield file
        elif self.is_packed(name):
            with self.open(name) as packed, TemporaryFile() as file:
                with _reading():
                    shutil.copyfileobj(packed, file)
                file.seek(0)
                yield file
        else:
            with replace(self, kind="file").open(self.name, STREAMED_BYTES) as archive:
                yield stored_part(archive, self._zip(self.version()).member(name))

    def is_packed(self, name: str) -> bool:
        """Whether it is compressed or encrypted in a zip."""
        if self.kind != "zip":
            return False
        with _reading():
            member = self._zip(self.version()).member(name)
        return member.compress_type != ZIP_STORED or bool(member.flag_bits & 1)

    def stamp_of(self, name: str) -> str:
        """Changes with the file, or with the zip that it is in."""
        with _reading():
            if self.kind != "folder":
                stamp = self.version()
            elif self.bucket:
                stamp = s3.recent_stamp(self.bucket, self._key_of(name))
            else:
                stamp = disk.stamp_of(os.stat(self._file(name)))  # noqa: PTH116
        if not stamp:
            raise Unreadable(GONE)
        return stamp

    def version(self) -> str:
        """Changes when a single file or a zip does."""
        return s3.recent_stamp(self.bucket, self._key()) if self.bucket else disk.stamp(self.path)

    def around(self) -> "Place":
        """Where the images that a table names are: in its source, or beside a lone table."""
        return replace(self, kind="folder", path=self.path.parent) if self.kind == "file" else self

    def file(self, name: str) -> Path:
        """The path of a file that is on a disk and not in a zip."""
        if self.bucket:
            raise Unreadable("it is not on a disk")
        with _reading():
            return Path(self._file(name))

    def _file(self, name: str) -> str | Path:
        return (
            self.path if self.kind == "file" else disk.inside(self.path, name, self.follows_links)
        )

    def _key(self) -> str:
        return "/".join(self.path.parts)

    def _key_of(self, name: str) -> str:
        if self.kind == "file":
            return self._key()
        if ".." in name.split("/"):
            raise Unreadable("its name leads outside the imported folder")
        return "/".join([*self.path.parts, name])

    def _stamp(self) -> str:
        return s3.stamp(self.bucket, self._key()) if self.bucket else disk.stamp(self.path)

    def _zip(self, version: str) -> ZipSource:
        path = self._key() if self.bucket else str(self.path)
        return _cached_zip(self.bucket, path, version, self.encoding)


def kind_of(path: Path, name: str) -> str:
    return "folder" if path.is_dir() else _kind_of_file(name)


def place_at(where: str | Path, encoding: str | None = None) -> Place:
    """The source at a path or an s3:// address that a user named."""
    encoding, where = checked_encoding(encoding), _unquoted(str(where))
    if address := S3_ADDRESS.fullmatch(where):
        return replace(_place_in(address["bucket"], address["key"]), encoding=encoding)
    if scheme := re.match(r"([a-zA-Z][\w+.:-]+)://", where):
        raise Problem(f"A source is a path or an s3:// address, not {scheme[1]}://.")
    real = Path(os.path.realpath(Path(where).expanduser()))
    if not where or not real.exists():
        raise Problem(f"There is no file or folder at {where}.")
    return Place(
        kind_of(real, real.name), real, real.name, "", encoding, follows_links=real.is_dir()
    )


def stored_place(
    kind: str, location: str, name: str, root: Path, options: Mapping[str, Any]
) -> Place:
    """`location` is an s3:// address, an absolute path, or an upload's path from `root`."""
    encoding = options.get("encoding")
    if location.startswith("s3://"):
        bucket, _, key = location.removeprefix("s3://").partition("/")
        return Place(kind, Path(key), name, bucket, encoding)
    follows_links = bool(options.get("follows_links")) and Path(location).is_absolute()
    return Place(kind, root / location, name, "", encoding, follows_links)


def digest_of(*parts: bytes | memoryview) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.hexdigest()[:32]


def _unquoted(typed: str) -> str:
    """Explorer's “Copy as path” adds quotes, and a terminal's copy often a space."""
    quoted = QUOTED.fullmatch(typed.strip())
    return typed if os.path.lexists(typed) else quoted[1] if quoted else typed.strip()


def _place_in(bucket: str, key: str) -> Place:
    # What was typed is not repeated: it may hold a secret.
    if not re.fullmatch(r"[a-zA-Z0-9][\w.-]*", bucket, re.ASCII):
        raise Problem(
            "An S3 address is s3://BUCKET/PREFIX. The endpoint and the keys come from "
            "AWS_ENDPOINT_URL, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
        )
    if key and not {"", ".", ".."}.isdisjoint(key.split("/")):
        raise Problem("No part of an S3 address may be empty, “.” or “..”.")
    name = key.rpartition("/")[2] or bucket
    try:
        if next(s3.objects(bucket, f"{key}/".lstrip("/"), page=1), None) or not key:
            return Place("folder", Path(key), name, bucket)
    except s3.Denied:
        # Keys that may not list the bucket may still read one object.
        if not key or not s3.stamp(bucket, key):
            raise
    if s3.stamp(bucket, key):
        return Place(_kind_of_file(name), Path(key), name, bucket)
    raise Problem(f"There is no file or folder at s3://{bucket}/{key}.")


def _kind_of_file(name: str) -> str:
    return "zip" if name.lower().endswith(".zip") else "file"


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except KeyError:
        raise Unreadable(GONE) from None
    except disk.Refused as reason:
        raise Unreadable(str(reason)) from None
    except OSError as error:
        if error.filename:
            unreachable_files.note(error.filename)
        if isinstance(error, FileNotFoundError):
            raise Unreadable(GONE) from None
        raise Unreadable(f"the file cannot be read ({error.strerror or error})") from None
    except (BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        cause = "it needs a password" if "password" in str(error) else error
        raise Unreadable(f"the file cannot be unpacked ({cause})") from None


def _check_size(size: int) -> None:
    require_room(size)
    if size > limits.IMAGE_BYTES:
        raise Unreadable(f"the file is larger than {limits.IMAGE_BYTES // limits.MB} MB")


def _check_expansion(members: Collection[ZipInfo]) -> None:
    if len(members) > limits.ZIP_ENTRIES:
        raise Unreadable(f"the zip holds more than {limits.ZIP_ENTRIES:,} files")
    if sum(member.file_size for member in members) > limits.ZIP_UNPACKED_BYTES:
        raise Unreadable(f"the zip unpacks to over {limits.ZIP_UNPACKED_BYTES // limits.GB} GB")


def _remote_file(
    bucket: str, key: str, version: str, least_fetched: int = LEAST_FETCHED
) -> IO[bytes]:
    if not version:
        raise FileNotFoundError(f"There is no file at s3://{bucket}/{key}.")
    file = RangeFile(
        partial(s3.read_range, bucket, key, version), s3.size_in(version), least_fetched
    )
    return cast(IO[bytes], file)


@lru_cache(maxsize=16)
def _cached_zip(bucket: str, path: str, version: str, encoding: str | None) -> ZipSource:
    """Opening reads the whole directory, which takes far longer than reading one image."""
    try:
        return ZipSource(_remote_file(bucket, path, version) if bucket else path, encoding)
    except (BadZipFile, UnicodeDecodeError):
        raise Unreadable("the zip is damaged or incomplete") from None
