"""A certificate's download: byte for byte the first of its kind, or refused with the cause."""

import hashlib
import logging
from collections.abc import Iterator
from tempfile import SpooledTemporaryFile

from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session

from terralabel.app.core.limits import MB
from terralabel.app.core.projects.tables import Project
from terralabel.app.core.workspace import Workspace
from terralabel.app.errors import Conflict, Problem
from terralabel.app.exchange.exports.formats import ExportFormat, format_named
from terralabel.app.exchange.exports.options import ExportOptions
from terralabel.app.quality.certification.frozen_maps import MAP_FORMATS, require_frozen_ground
from terralabel.app.quality.certification.snapshot import frozen_snapshot
from terralabel.app.quality.certification.tables import Certification
from terralabel.app.readers.storage.places import digest_of

# Only a format that reads nothing but what `FrozenSnapshot` overrides can write a frozen export.
FROZEN_FORMATS = {
    name: format_named(name) for name in ("csv", "xlsx", "jsonl", "imagefolder", "label-studio")
}
MOST_IN_MEMORY = 32 * MB

log = logging.getLogger(__name__)


def formats_of(attempt: Certification) -> dict[str, ExportFormat]:
    """Points judge a map's pixels, and vouch for no list of its regions."""
    maps = {name: format_named(name) for name in attempt.outline.get("maps", ())}
    return maps if attempt.by_points else FROZEN_FORMATS | maps


def offered_formats(db: Session, project: Project, attempt: Certification) -> list[ExportFormat]:
    """Those that a page offers. The first is the one to recommend: a map, if there is one."""
    formats = formats_of(attempt).values()
    lists = [each for each in formats if each.name not in MAP_FORMATS and each.applies(db, project)]
    return [*(each for each in formats if each.name in MAP_FORMATS), *lists]


def certified_file(
    workspace: Workspace, attempt: Certification, chosen: ExportFormat, options: ExportOptions
) -> Iterator[bytes]:
    """The whole file is made and checked before its first piece, so no refusal cuts it short."""
    if chosen not in formats_of(attempt).values():
        raise Problem(f"This certified export comes as one of: {', '.join(formats_of(attempt))}.")
    with SpooledTemporaryFile(MOST_IN_MEMORY) as file:
        digest = hashlib.sha256()
        with workspace.read() as db:
            frozen = frozen_snapshot(workspace, db, attempt, options)
            project, is_map = frozen.project, chosen.name in MAP_FORMATS
            if is_map:
                require_frozen_ground(frozen)
            elif not chosen.applies(db, project):
                raise Problem(f"This project has nothing to export as {chosen.title}.")
            for piece in chosen.write(frozen):
                digest.update(piece)
                file.write(piece)
            # A restored archive has another uid, and other sample ids in its files.
            asked = options.model_dump_json(exclude={"format"}, exclude_defaults=True)
            name = chosen.name if is_map else chosen.suffix
            kind = digest_of(f"{project.uid} {name} {asked}".encode())
        if _first_digest(workspace, attempt, kind, digest.hexdigest()) != digest.hexdigest():
            raise Conflict(_difference(attempt, chosen))
        file.seek(0)
        yield from iter(lambda: file.read(MB), b"")


def _first_digest(workspace: Workspace, attempt: Certification, kind: str, digest: str) -> str:
    """The digest of the first download of this kind, which may be this one."""
    if first := attempt.outline.get("downloads", {}).get(kind):
        return str(first)
    try:
        with workspace.write() as db:
            stored = db.get_one(Certification, attempt.id)
            downloads: dict[str, str] = {kind: digest} | stored.outline.get("downloads", {})
            stored.outline = stored.outline | {"downloads": downloads}
    except OperationalError as error:
        # A full or read-only workspace must still give up its results.
        log.warning("The digest of a certified download was not stored: %s", error.orig)
        return digest
    return downloads[kind]


def _difference(attempt: Certification, chosen: ExportFormat) -> str:
    causes = ["another version of terralabel writes it differently"]
    if chosen.name == "imagefolder":
        causes.insert(0, "image files were saved anew")
        if "columns" not in attempt.outline:
            causes.insert(0, "the groups or the source's name were changed")
    return (
        f"This file would differ from the first download of it: {', or '.join(causes)}. "
        "Put that back as it was, or certify the project again."
    )
