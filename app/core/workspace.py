"""A workspace: a database, and one folder with the uploads and a cache that can be deleted."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, cached_property, partial
from pathlib import Path

from pydantic import SecretStr
from sqlalchemy import event
from sqlalchemy.orm import Session

from terralabel.app import registry
from terralabel.app.core.database import open_engine
from terralabel.app.core.database_marker import (
    DATABASE,
    MARKER,
    check_pair,
    holds_workspace,
    name_in_folder,
    refuse_if_moved,
    require_sqlite,
    require_workspace,
)
from terralabel.app.core.settings import Settings


class Workspace:
    def __init__(self, settings: Settings) -> None:
        registry.load(registry.TABLES)  # foreign keys name tables of other features
        self.settings = settings
        self.root = settings.workspace.resolve()
        self.uploads = self.root / "uploads"
        self.cache = self.root / "cache"
        if address := settings.database_url.get_secret_value():
            from terralabel.app.core.postgresql import engine as postgresql

            self.engine = postgresql.open_engine(address)
        else:
            self.engine = open_engine(self.root / DATABASE)
            event.listen(self.engine, "begin", partial(refuse_if_moved, self.root / MARKER))
        self._writer = self.engine.execution_options(writing=True)
        # SQLite's own wait sleeps for up to 100 ms at a time; a lock hands over at once.
        self._write_lock = threading.Lock()

    @cached_property
    def name(self) -> bytes:
        """The same on every machine that shares the workspace, wherever it is mounted."""
        return os.fsencode(name_in_folder(self.root) or self.root)

    @contextmanager
    def read(self) -> Iterator[Session]:
        """One consistent snapshot. It never blocks a writer."""
        with Session(self.engine, autoflush=False) as db:
            yield db

    @contextmanager
    def write(self) -> Iterator[Session]:
        """The one write transaction: on disk when the block ends. Keep it short; never nest it."""
        with self._write_lock, Session(self._writer, expire_on_commit=False) as db, db.begin():
            yield db


@cache
def workspace_at(settings: Settings) -> Workspace:
    """A job's process opens the workspace for itself, so that the worker copies no features."""
    return Workspace(settings)


def open_workspace(folder: Path, *, on_sqlite: bool = False) -> Workspace:
    """Open the workspace in `folder`, setting it up or migrating it first if needed.

    Commands take `existing_workspace` or `ensure_workspace`, so that none is made unnoticed.
    A scratch workspace is opened `on_sqlite`, to stay out of the user's PostgreSQL database.
    """
    from terralabel.app.core.migrate import migrate_postgresql, migrate_sqlite

    settings = (
        Settings(workspace=folder, database_url=SecretStr("")) if on_sqlite else settings_of(folder)
    )
    workspace = Workspace(settings)
    if address := settings.database_url.get_secret_value():
        migrate_postgresql(workspace.root, address)
    else:
        migrate_sqlite(workspace.root)
    return workspace


def existing_workspace(folder: Path) -> Workspace:
    require_workspace(folder)
    return open_workspace(folder)


def unmigrated_workspace(folder: Path) -> Workspace:
    """Only for copying: its tables may be those of an older version."""
    require_workspace(folder)
    workspace = Workspace(settings_of(folder))
    if workspace.engine.dialect.name == "sqlite":
        require_sqlite(workspace.root)
    else:
        with workspace.engine.begin() as connection:
            check_pair(workspace.root, connection)
    return workspace


def ensure_workspace(folder: Path) -> Workspace:
    """Open the workspace, or make it: for the commands that a user may begin with."""
    is_new, workspace = not holds_workspace(folder), open_workspace(folder)
    if is_new:
        print(f"Made a new, empty workspace at {workspace.root}.", file=sys.stderr)
    return workspace


def settings_of(folder: Path) -> Settings:
    return Settings(workspace=folder)


def database_address(folder: Path) -> str:
    """Empty for SQLite. It may hold a password."""
    return settings_of(folder).database_url.get_secret_value()
