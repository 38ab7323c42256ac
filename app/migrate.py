"""Bring a workspace's database up to this version's schema."""

import sqlite3
from contextlib import closing
from importlib.resources import files
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from filelock import FileLock

from terralabel.app.database import open_engine
from terralabel.app.errors import Problem


def alembic_config() -> Config:
    config = Config()
    location = str(files("terralabel.migrations")).replace("%", "%%")
    config.set_main_option("script_location", location)
    return config


def copy_database(source: Path, target: Path) -> None:
    """A consistent copy, safe to take while others write."""
    with closing(sqlite3.connect(source)) as original, closing(sqlite3.connect(target)) as copy:
        original.backup(copy)


def migrate(database: Path) -> None:
    """Run pending migrations in one transaction, after a backup beside the database."""
    config = alembic_config()
    scripts = ScriptDirectory.from_config(config)
    # With foreign keys on, rebuilding a table would delete its dependants by cascade.
    engine = open_engine(database, foreign_keys=False)
    try:
        with FileLock(database.with_suffix(".lock")):
            with engine.connect() as connection:
                current = set(MigrationContext.configure(connection).get_current_heads())
            if current == set(scripts.get_heads()):
                return
            if current - {script.revision for script in scripts.walk_revisions()}:
                raise Problem(
                    f"The workspace {database.parent} was written by a newer terralabel. "
                    "Upgrade terralabel to open it; nothing was changed."
                )
            if current:
                copy_database(database, database.with_suffix(f".before-{max(current)}.sqlite"))
            with engine.execution_options(writing=True).begin() as connection:
                config.attributes["connection"] = connection
                command.upgrade(config, "heads")
                if connection.exec_driver_sql("PRAGMA foreign_key_check").first():
                    raise Problem("A migration broke a reference, so it was rolled back.")
    finally:
        engine.dispose()
