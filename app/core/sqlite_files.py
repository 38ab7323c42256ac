"""Connect to an SQLite file, if only to read it: its disk may be full or read-only.

Even a reader writes in WAL mode, to an index of the log beside the file. The ways around that are
those of https://sqlite.org/wal.html, under "Read-Only Databases" and "Without Shared-Memory".
"""

import sqlite3
from pathlib import Path

# How long a writer waits for its turn.
WAIT_SECONDS = 60

# Past a quota, a disk fails with an I/O error.
_CANNOT_WRITE = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_READONLY)


class ReadOnly(sqlite3.Connection):
    """A connection that lasts one transaction, so that the next can write if room was made."""

    def __init__(self, path: Path) -> None:
        self._path, self._modified = path, path.stat().st_mtime_ns
        has_log, has_index = (Path(f"{path}-{end}").exists() for end in ("wal", "shm"))
        self._locked = has_log and has_index
        way = "readonly_shm=1" if self._locked else "vfs=unix-none" if has_log else "immutable=1"
        address = f"{path.resolve().as_uri()}?mode=ro&{way}"
        super().__init__(address, WAIT_SECONDS, uri=True, check_same_thread=False)
        if not self._locked:
            self.execute("PRAGMA locking_mode=EXCLUSIVE")

    def is_outdated(self) -> bool:
        """Whether the file changed while it was read: without locks, another program can write."""
        return not self._locked and self._path.stat().st_mtime_ns != self._modified


def connect(path: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(path, timeout=WAIT_SECONDS, check_same_thread=False)
    try:
        connection.execute("PRAGMA journal_mode=WAL")
        connection.execute("PRAGMA synchronous=FULL")
    except sqlite3.OperationalError as error:
        connection.close()
        refused = cannot_write(error) or error.sqlite_errorcode == sqlite3.SQLITE_CANTOPEN
        if not (refused and has_data(path)):
            raise
        return ReadOnly(path)
    return connection


def has_data(path: Path) -> bool:
    """Existing is not enough, since merely connecting leaves an empty file."""
    return path.is_file() and path.stat().st_size > 0


def cannot_write(error: BaseException | None) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in _CANNOT_WRITE
