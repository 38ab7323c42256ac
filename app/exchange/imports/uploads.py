"""Keep uploaded files in the workspace, under the hash of their content."""

import filecmp
import hashlib
import secrets
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import IO
from zipfile import ZipFile, ZipInfo

from terralabel.app.core import limits
from terralabel.app.core.atomic_files import atomic_file
from terralabel.app.core.workspace import Workspace
from terralabel.app.pool.tables import LOOSE_FILES
from terralabel.app.readers.gis.files import is_sidecar
from terralabel.app.readers.scenes.file_names import is_band_file
from terralabel.app.readers.sheets.sheet import is_sheet
from terralabel.app.readers.storage.places import Place, kind_of

PACKED_BYTES = 16 * limits.MB


def store_uploads(
    workspace: Workspace, files: Sequence[tuple[str, IO[bytes]]], folder: str = ""
) -> Iterator[Place]:
    """Small files are packed into one zip: thousands of them then cost one write to disk.

    So are files of any size that are read together: a scene's bands, and a table with its images.
    All files of an uploaded `folder` are packed, so that their source has its name.
    """
    packs: list[dict[str, IO[bytes]]] = []
    together = folder or any(
        is_sheet(name) or is_band_file(name) or ".tfw" in name for name, _ in files
    )
    for name, file in files:
        if name.lower().endswith(".zip") or (file.seek(0, 2) > PACKED_BYTES and not together):
            yield store_alone(workspace, name, file)
            continue
        # Two different files may come under one name.
        if (pack := next((pack for pack in packs if name not in pack), None)) is None:
            packs.append(pack := {})
        pack[name] = file
    for pack in packs:
        yield Place("zip", _keep(workspace, partial(_pack, pack)), folder or LOOSE_FILES)


def is_uploaded_folder(name: str) -> bool:
    """Whether a zip of this name among the uploads stands for a folder."""
    return name != LOOSE_FILES and not name.lower().endswith(".zip")


def store_with_sidecars(workspace: Workspace, name: str, files: Mapping[str, IO[bytes]]) -> Place:
    """A mask or a boundary. The files of a Shapefile become one zip."""
    pack = {other: file for other, file in files.items() if is_sidecar(other, name)}
    if not pack:
        return store_alone(workspace, name, files[name])
    return Place("zip", _keep(workspace, partial(_pack, pack | {name: files[name]})), f"{name}.zip")


def store_alone(workspace: Workspace, name: str, file: IO[bytes]) -> Place:
    path = _keep(workspace, partial(_copy, file))
    return Place(kind_of(path, name), path, name)


def _copy(file: IO[bytes], target: IO[bytes]) -> None:
    file.seek(0)
    shutil.copyfileobj(file, target)


def _pack(files: dict[str, IO[bytes]], target: IO[bytes]) -> None:
    with ZipFile(target, "w") as archive:
        for name, file in files.items():
            # A bare ZipInfo has a fixed date, so the same files give the same bytes.
            info = ZipInfo(name.replace("\0", "").rstrip("/") or "unnamed")
            info.file_size = file.seek(0, 2)
            with archive.open(info, "w") as member:
                _copy(file, member)


def _keep(workspace: Workspace, write: Callable[[IO[bytes]], None]) -> Path:
    arriving = workspace.uploads / f"{secrets.token_hex(8)}.arriving"
    with atomic_file(arriving) as file:
        write(file)
    with arriving.open("rb") as written:
        digest = hashlib.file_digest(written, "sha256").hexdigest()
    # The same upload may be there already and open, and Windows replaces no open file.
    if (kept := workspace.uploads / digest).exists() and filecmp.cmp(arriving, kept, shallow=False):
        arriving.unlink()
        return kept
    return arriving.replace(kept)
