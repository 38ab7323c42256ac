"""Register sources and queue their import."""

import hashlib
import secrets
import shutil
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import IO
from zipfile import ZipFile, ZipInfo

from sqlalchemy import select
from sqlalchemy.orm import Session

from terralabel.app import limits
from terralabel.app.jobs.queue import enqueue, waiting
from terralabel.app.jobs.tables import Job
from terralabel.app.pool.sources import Place, kind_of
from terralabel.app.pool.tables import Source
from terralabel.app.projects.tables import Project
from terralabel.app.workspace import Workspace, atomic_file

IMPORT = "import"
PACKED_BYTES = 16 * limits.MB


def start_import(
    workspace: Workspace,
    db: Session,
    project: Project,
    places: Sequence[Place],
    *,
    labels_by: int | None = None,
    join: bool = False,
) -> Job:
    """With `labels_by`, a user's id, each file's folder becomes its label in that user's name.

    With `join`, the sources are added to an import that has not started, if there is one.
    """
    ids = [_source(workspace, db, project, place).id for place in places]
    for job in waiting(db, project.id, IMPORT) if join else ():
        if job.params["labels_by"] == labels_by:
            job.params = {**job.params, "sources": [*job.params["sources"], *ids]}
            return job
    return enqueue(db, project.id, IMPORT, {"sources": ids, "labels_by": labels_by})


def store_uploads(workspace: Workspace, files: Sequence[tuple[str, IO[bytes]]]) -> Iterator[Place]:
    """Keep uploads under the hash of their content.

    Small files are packed into one zip: thousands of them then cost one write to disk.
    """
    packs: list[dict[str, IO[bytes]]] = []
    for name, file in files:
        if name.lower().endswith(".zip") or file.seek(0, 2) > PACKED_BYTES:
            path = _keep(workspace, partial(_copy, file))
            yield Place(kind_of(path, name), path, name)
            continue
        # Two different files may come under one name.
        if (pack := next((pack for pack in packs if name not in pack), None)) is None:
            packs.append(pack := {})
        pack[name] = file
    for pack in packs:
        yield Place("zip", _keep(workspace, partial(_pack, pack)), "uploaded files")


def _copy(file: IO[bytes], target: IO[bytes]) -> None:
    file.seek(0)
    shutil.copyfileobj(file, target)


def _pack(files: dict[str, IO[bytes]], target: IO[bytes]) -> None:
    with ZipFile(target, "w") as archive:
        for name, file in files.items():
            file.seek(0)
            # A bare ZipInfo has a fixed date, so the same files give the same bytes.
            archive.writestr(ZipInfo(name.replace("\0", "").rstrip("/") or "unnamed"), file.read())


def _keep(workspace: Workspace, write: Callable[[IO[bytes]], None]) -> Path:
    arriving = workspace.uploads / f"{secrets.token_hex(8)}.arriving"
    with atomic_file(arriving) as file:
        write(file)
    with arriving.open("rb") as written:
        digest = hashlib.file_digest(written, "sha256").hexdigest()
    return arriving.replace(workspace.uploads / digest)


def _source(workspace: Workspace, db: Session, project: Project, place: Place) -> Source:
    inside = place.path.is_relative_to(workspace.root)
    location = (place.path.relative_to(workspace.root) if inside else place.path).as_posix()
    source = db.scalar(
        select(Source).filter_by(project_id=project.id, location=location, name=place.name)
    )
    if source is None:
        source = Source(project_id=project.id, kind=place.kind, location=location, name=place.name)
        db.add(source)
        db.flush()
    return source
