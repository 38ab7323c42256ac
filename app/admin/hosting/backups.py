"""A whole workspace as one zip. Sources outside the workspace are not part of it.

The database is in it as an SQLite file, wherever it lives, so a backup restores to either kind.
"""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from sqlalchemy.exc import OperationalError

from terralabel.app.admin.hosting.postgresql_move import move_to_postgresql
from terralabel.app.core.atomic_files import atomic_file
from terralabel.app.core.database import is_out_of_room
from terralabel.app.core.database_marker import DATABASE
from terralabel.app.core.migrate import refuse_if_newer, save_as_sqlite
from terralabel.app.core.workspace import Workspace, database_address, open_workspace
from terralabel.app.errors import Problem


def back_up(workspace: Workspace, target: Path) -> None:
    """Safe while the server runs: the database comes first, and a stored file never changes.

    It writes nothing to the workspace, whose disk may be full, and needs no migration first.
    """
    if target.resolve().is_relative_to(workspace.root):
        raise Problem("Put the backup outside the workspace that it is meant to outlast.")
    if target.is_dir():
        raise Problem(f"{target} is a folder. Name the file to write.")
    try:
        _write_backup(workspace, target)
    except OperationalError as error:
        if is_out_of_room(error):
            raise Problem(f"Cannot save {target} ({error.orig}). Is its disk full?") from None
        raise


def _write_backup(workspace: Workspace, target: Path) -> None:
    with (
        atomic_file(target) as file,
        TemporaryDirectory(dir=target.parent, suffix=".partial") as scratch,
    ):
        with workspace.engine.begin() as connection:
            refuse_if_newer(workspace.root, connection)
            save_as_sqlite(connection, snapshot := Path(scratch) / DATABASE)
        with ZipFile(file, "w", strict_timestamps=False) as archive:
            archive.write(snapshot, DATABASE, ZIP_DEFLATED, compresslevel=1)
            for path in sorted(workspace.root.rglob("*")):
                name = path.relative_to(workspace.root)
                if path.is_file() and _worth_keeping(name):
                    archive.write(path, name.as_posix())


def restore(backup: Path, folder: Path) -> None:
    """Unpack into an empty folder, and an empty database if one is set, whole or not at all."""
    address = database_address(folder)
    if folder.exists() and any(folder.iterdir()):
        raise Problem(f"{folder} is not empty. Restore into a new folder; nothing was changed.")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder) as scratch:
        try:
            with ZipFile(backup) as archive:
                if DATABASE not in archive.namelist():
                    raise Problem(f"{backup} is not a terralabel backup.")
                if (
                    sum(member.file_size for member in archive.infolist())
                    > shutil.disk_usage(folder).free
                ):
                    raise Problem(f"The disk of {folder} has too little room for this backup.")
                archive.extractall(scratch)
        except BadZipFile as error:
            raise Problem(f"{backup} is damaged or not a backup: {error}.") from None
        open_workspace(Path(scratch), on_sqlite=True).engine.dispose()
        if address:
            move_to_postgresql(Path(scratch), address)
            for path in Path(scratch).glob(f"{DATABASE}*"):
                path.unlink()
        for path in Path(scratch).iterdir():
            path.rename(folder / path.name)


def _worth_keeping(name: Path) -> bool:
    passing = any(part.endswith((".partial", ".arriving")) for part in name.parts)
    return not (passing or name.parts[0] == "cache" or name.parts[0].startswith("terralabel."))
