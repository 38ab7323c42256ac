"""The declarative base, and an SQLite engine that is safe under concurrent writers and kills."""

import sqlite3
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeVar, cast

from sqlalchemy import (
    JSON,
    URL,
    Connection,
    Double,
    Engine,
    MetaData,
    bindparam,
    create_engine,
    event,
)
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import DeclarativeBase, mapped_column

S = TypeVar("S", bound=Sequence[Any])

Key = Annotated[int, mapped_column(primary_key=True)]
# Seconds since the epoch.
Created = Annotated[float, mapped_column(Double, default=time.time)]

# The time at which a statement runs, so that statements built once stay right.
NOW = bindparam("now", callable_=time.time, type_=Double)

# How long a writer waits for its turn.
WAIT_SECONDS = 60

# Browsers and clients hold on to ids, so a deleted row's id must never come back.
NEVER_REUSE_IDS = {"sqlite_autoincrement": True}


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {dict[str, Any]: JSON, float: Double}


def open_engine(path: Path, *, foreign_keys: bool = True) -> Engine:
    """An engine whose connections take the write lock up front when `writing=True` is set."""
    url = URL.create("sqlite", database=str(path))
    engine = create_engine(
        url,
        connect_args={"timeout": WAIT_SECONDS},
        pool_size=10,
        max_overflow=-1,
        hide_parameters=True,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _record: object) -> None:
        connection.isolation_level = None
        connection.execute("PRAGMA journal_mode=WAL")
        connection.execute("PRAGMA synchronous=FULL")
        connection.execute(f"PRAGMA foreign_keys={int(foreign_keys)}")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # A deferred transaction that later writes fails at once if another writer came between.
        writing = connection.get_execution_options().get("writing")
        connection.exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")

    return engine


def is_out_of_room(error: OperationalError) -> bool:
    """The database's disk is full, or fails as it does past a quota."""
    in_sqlite = getattr(error.orig, "sqlite_errorcode", 0) & 0xFF
    in_postgresql = getattr(error.orig, "sqlstate", None) in ("53100", "58030")
    return in_postgresql or in_sqlite in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)


def in_batches(items: S, size: int = 5_000) -> Iterator[S]:
    """Slices of `items`; the default size stays below the database's limit on parameters."""
    return (cast(S, items[start : start + size]) for start in range(0, len(items), size))
