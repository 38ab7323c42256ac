"""A workspace: one folder with the database, the uploads and a cache that can be deleted."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO

from sqlalchemy.orm import Session

from terralabel.app.assembly import parts
from terralabel.app.database import open_engine
from terralabel.app.settings import Settings

DATABASE = "terralabel.sqlite"


class Workspace:
    def __init__(self, settings: Settings) -> None:
        parts("tables")  # foreign keys name tables of other features
        self.settings = settings
        self.root = settings.workspace.resolve()
        self.database = self.root / DATABASE
        self.uploads = self.root / "uploads"
        self.cache = self.root / "cache"
        self.engine = open_engine(self.database)
        self._writer = self.engine.execution_options(writing=True)
        # SQLite's own wait sleeps for up to 100 ms at a time; a lock hands over at once.
        self._write_lock = threading.Lock()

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


def open_workspace(folder: Path) -> Workspace:
    """Open the workspace in `folder`, setting it up or migrating it first if needed."""
    from terralabel.app.migrate import migrate

    workspace = Workspace(Settings(workspace=folder))
    workspace.root.mkdir(mode=0o700, parents=True, exist_ok=True)
    migrate(workspace.database)
    return workspace


@contextmanager
def atomic_file(path: Path) -> Iterator[IO[bytes]]:
    """A file that appears at `path` whole and on disk, or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with NamedTemporaryFile(dir=path.parent, suffix=".partial", delete=False) as partial:
        try:
            yield partial
            partial.flush()
            os.fsync(partial.fileno())
            partial.close()
            Path(partial.name).replace(path)
        finally:
            Path(partial.name).unlink(missing_ok=True)
