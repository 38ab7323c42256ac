"""List and read the files of a folder, a zip or a single file."""

import hashlib
import os
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from zipfile import BadZipFile, ZipFile, ZipInfo

from terralabel.app import limits
from terralabel.app.errors import Problem

LITTER = {"__macosx", ".ds_store", "thumbs.db", "desktop.ini"}


class Unreadable(Problem):
    """One file cannot be used. The message is the reason, without the file's name."""


@dataclass(frozen=True)
class Place:
    """Where a source is. `name` is what the sample is called when the source is a single file."""

    kind: str
    path: Path
    name: str

    def entries(self, leave_out: Path | None = None) -> dict[str, str]:
        """Each file's name and stamp. `leave_out` is a folder to pass over: the workspace."""
        if self.kind == "zip":
            members = [info for info in _open_zip(self.path).infolist() if not info.is_dir()]
            _check_expansion(members)
            found = {info.filename: f"{info.file_size}:{info.CRC}" for info in members}
        elif self.kind == "folder":
            found = dict(_walk(self.path, leave_out))
        else:
            found = {self.name: _stamp(self.path)}
        return {name: stamp for name, stamp in found.items() if not _is_litter(name)}

    def read(self, name: str) -> bytes:
        try:
            if self.kind == "zip":
                archive = _open_zip(self.path)
                _check_size(archive.getinfo(name).file_size)
                return archive.read(name)
            path = self.file(name)
            _check_size(path.stat().st_size)
            return path.read_bytes()
        except (KeyError, FileNotFoundError):
            raise Unreadable("the file is no longer in its source") from None
        except OSError as error:
            raise Unreadable(f"the file cannot be read ({error.strerror or error})") from None
        except (BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            cause = "it needs a password" if "password" in str(error) else error
            raise Unreadable(f"the file cannot be unpacked ({cause})") from None

    def version(self) -> str:
        """Changes when a single file or a zip does."""
        return _stamp(self.path)

    def around(self) -> "Place":
        """Where the images that a table names are: in its source, or beside a lone table."""
        return Place("folder", self.path.parent, self.name) if self.kind == "file" else self

    def for_gdal(self, name: str) -> tuple[str, str]:
        """A path at which GDAL reads the file in place, and a stamp that changes with it."""
        path = self.path if self.kind == "zip" else self.file(name)
        if not (stamp := _stamp(path)):
            raise Unreadable("the file is no longer in its source")
        return f"/vsizip/{{{path}}}/{name}" if self.kind == "zip" else str(path), stamp

    def file(self, name: str) -> Path:
        """The path of a file that is not in a zip."""
        if self.kind == "file":
            return self.path
        path = Path(os.path.realpath(self.path / name))
        if not path.is_relative_to(self.path):
            raise Unreadable("it is a link that leads outside the imported folder")
        if path.exists() and not path.is_file():
            raise Unreadable("it is not a plain file; a linked folder is imported on its own")
        return path


def kind_of(path: Path, name: str) -> str:
    if path.is_dir():
        return "folder"
    return "zip" if name.lower().endswith(".zip") else "file"


def place_at(path: Path) -> Place:
    """The source at a path that a user named."""
    real = Path(os.path.realpath(path.expanduser()))
    if not real.exists():
        raise Problem(f"There is no file or folder at {path}.")
    return Place(kind_of(real, real.name), real, real.name)


def digest_of(*parts: bytes | memoryview) -> str:
    digest = hashlib.sha256()
    for part in parts:
        digest.update(part)
    return digest.hexdigest()[:32]


def _is_litter(name: str) -> bool:
    *folders, file = name.lower().split("/")
    hidden_folder = any(part.startswith(".") and part.strip(".") for part in folders)
    return hidden_folder or file.startswith("._") or not LITTER.isdisjoint([*folders, file])


def _walk(root: Path, leave_out: Path | None) -> Iterator[tuple[str, str]]:
    pending = [(root, "")]
    while pending:
        folder, prefix = pending.pop()
        try:
            children = list(os.scandir(folder))
        except OSError:
            if folder == root:
                raise
            yield prefix.rstrip("/"), ""  # reading it will give the reason
            continue
        for child in children:
            if not child.is_dir(follow_symlinks=False):
                yield prefix + child.name, _stamp(child)
            elif Path(child) != leave_out and not _is_litter(f"{child.name}/"):
                pending.append((Path(child), f"{prefix}{child.name}/"))


def _stamp(file: Path | os.DirEntry[str]) -> str:
    try:
        status = file.stat()
    except OSError:
        return ""
    return f"{status.st_size}:{status.st_mtime_ns}"


def _check_size(size: int) -> None:
    if size > limits.IMAGE_BYTES:
        raise Unreadable(f"the file is larger than {limits.IMAGE_BYTES // limits.MB} MB")


def _check_expansion(members: list[ZipInfo]) -> None:
    if len(members) > limits.ZIP_ENTRIES:
        raise Unreadable(f"the zip holds more than {limits.ZIP_ENTRIES:,} files")
    if sum(member.file_size for member in members) > limits.ZIP_UNPACKED_BYTES:
        raise Unreadable(f"the zip unpacks to over {limits.ZIP_UNPACKED_BYTES // limits.GB} GB")


def _open_zip(path: Path) -> ZipFile:
    return _cached_zip(path, _stamp(path))


@lru_cache(maxsize=16)
def _cached_zip(path: Path, _version: str) -> ZipFile:
    """Opening reads the whole directory, which takes far longer than reading one image."""
    try:
        # A Mac writes UTF-8 names without the flag that says so.
        return ZipFile(path, metadata_encoding="utf-8")
    except BadZipFile:
        raise Unreadable("the zip is damaged or incomplete") from None
    except UnicodeDecodeError:
        raise Unreadable(
            "the zip's file names are not UTF-8: unpack it and import the folder"
        ) from None
