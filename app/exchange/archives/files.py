"""Carry the files that a project's samples are read from."""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO
from zipfile import ZipFile, ZipInfo

from sqlalchemy import select
from sqlalchemy.orm import Session

from terralabel.app.core.atomic_files import atomic_file
from terralabel.app.core.limits import MB
from terralabel.app.core.workspace import Workspace
from terralabel.app.core.zip_stream import Member
from terralabel.app.errors import Problem
from terralabel.app.pool.samples import place_of
from terralabel.app.pool.tables import RemovedSample, Sample, Scene, Source
from terralabel.app.readers.storage.places import Place, Unreadable

# What GDAL reads beside a raster: its no-data value, mask and overviews.
SIDECARS = (".aux.xml", ".msk", ".ovr")


class SourceFiles:
    """Only files that samples use: a folder may hold others that are nobody's business."""

    def __init__(self, workspace: Workspace, db: Session, project_id: int) -> None:
        sources = db.scalars(select(Source).filter_by(project_id=project_id))
        self.places = {source.id: place_of(workspace, source) for source in sources}
        self.names: dict[int, set[str]] = defaultdict(set)
        self.rasters: dict[int, set[str]] = defaultdict(set)
        self.beside: dict[int, set[str]] = defaultdict(set)
        # Removed samples come along, so that they can still be put back.
        for table in Sample, RemovedSample:
            samples = select(table.source_id, table.name, table.sheet, table.image)
            for source_id, name, sheet, image in db.connection().execute(
                samples.filter_by(project_id=project_id, scene_id=None)
            ):
                self.names[source_id].add(sheet or name)
                self.beside[source_id].update([image] if image else [])
        for scene in db.scalars(select(Scene).filter_by(project_id=project_id)):
            self.rasters[scene.source_id].update(part.name for part in scene.layout.parts)
        # Known once `members` has run.
        self.missing = 0
        self.unpacked: list[int] = []

    def members(self) -> Iterator[Member]:
        for source_id, place in self.places.items():
            beside = self.beside[source_id]
            for name in sorted(self.names[source_id] | self.rasters[source_id] | beside):
                try:
                    file = (place.around() if name in beside else place).open(name)
                except Unreadable:
                    self.missing += 1
                    continue
                yield from _member(source_id, name, file)
                if name in self.rasters[source_id] and place.has_sidecars:
                    yield from self._sidecars(source_id, place, name)

    def _sidecars(self, source_id: int, place: Place, name: str) -> Iterator[Member]:
        for suffix in SIDECARS:
            path = Path(f"{place.file(name)}{suffix}")
            if path.is_file() and not path.is_symlink():
                self.unpacked.append(source_id)
                yield from _member(source_id, name + suffix, path.open("rb"))


def _member(source_id: int, name: str, file: IO[bytes]) -> Iterator[Member]:
    with file:
        yield Member(f"sources/{source_id}/{name}", iter(partial(file.read, MB), b""))


def files_by_source(archive: ZipFile) -> dict[str, dict[str, ZipInfo]]:
    found: dict[str, dict[str, ZipInfo]] = defaultdict(dict)
    for entry in archive.infolist():
        if entry.filename.startswith("sources/") and not entry.is_dir():
            _, source, name = entry.filename.split("/", 2)
            found[source][name] = entry
    return found


def restore_as_zip(archive: ZipFile, files: dict[str, ZipInfo], target: Path) -> None:
    """Inside a zip, any name is valid on any system."""
    with atomic_file(target) as written, ZipFile(written, "w") as pack:
        for name, entry in files.items():
            copy = ZipInfo(name)
            copy.file_size = entry.file_size
            with archive.open(entry) as source, pack.open(copy, "w") as file:
                shutil.copyfileobj(source, file, MB)


def restore_as_folder(archive: ZipFile, files: dict[str, ZipInfo], target: Path) -> None:
    for name, entry in files.items():
        if PureWindowsPath(name).anchor or ".." in PureWindowsPath(name).parts:
            raise Problem(f"The archive has a file outside its folder: {name}.")
        with archive.open(entry) as source, atomic_file(target / name) as file:
            shutil.copyfileobj(source, file, MB)
