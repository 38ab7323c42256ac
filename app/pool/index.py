"""The pool's neighbour index: recorded in the database, kept in the cache, rebuilt when gone."""

import secrets
import threading
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from terralabel.app.arrays import pack_arrays, unpack_arrays
from terralabel.app.errors import Conflict
from terralabel.app.jobs.context import JobContext
from terralabel.app.pool.features import describe_missing, load_vectors
from terralabel.app.pool.tables import IndexRecord
from terralabel.app.workspace import Workspace, atomic_file
from terralabel.models.neighbors.embedding import Embedding, Features
from terralabel.models.neighbors.index import PoolIndex, build_index

KEPT_IN_MEMORY = 2
LARGE_POOL = 10_000

_loaded: dict[str, PoolIndex] = {}
_loading = threading.Lock()


def newest_index(db: Session, project_id: int) -> IndexRecord | None:
    query = select(IndexRecord).where(IndexRecord.project_id == project_id)
    return db.scalar(query.order_by(IndexRecord.id.desc()).limit(1))


def required_index(db: Session, project_id: int) -> IndexRecord:
    if record := newest_index(db, project_id):
        return record
    raise Conflict("The pool has no indexed samples yet. Import some, or let the import finish.")


def load_index(workspace: Workspace, record: IndexRecord) -> PoolIndex:
    """Row `i` of the index is the content with ordinal `i`."""
    with _loading:
        index = _loaded.pop(record.uid, None)
        if index is None:
            index = _read_or_rebuild(workspace, record)
        return _remember(record, index)


def refresh_index(context: JobContext) -> None:
    """Bring the index up to the pool and the project's extractors, describing what is missing."""
    with context.read() as (db, project):
        old = newest_index(db, project.id)
        record = IndexRecord(
            project_id=project.id,
            uid=secrets.token_hex(8),
            size=project.content_count,
            measured_extractor=project.measured_extractor,
            learned_extractor=project.learned_extractor,
        )
    if record.size == 0 or (old and _recipe(old) == _recipe(record)):
        return
    for extractor in filter(None, (record.measured_extractor, record.learned_extractor)):
        describe_missing(context, extractor)
    if record.size > LARGE_POOL:
        context.release_processes()
    with context.read() as (db, _):
        features = stored_features(db, record, record.size)
    index = build_index(features)
    record.embedding = pack_arrays(index.embedding.to_arrays())
    _save(context.workspace, record, index)
    with _loading:
        _remember(record, index)
    with context.write() as (db, project):
        newest = newest_index(db, project.id)
        overtaken = newest and newest.size > record.size
        if not overtaken and project.learned_extractor == record.learned_extractor:
            db.add(record)
            return
    # Another job changed the pool or its features meanwhile.
    cache_file(context.workspace, record).unlink(missing_ok=True)
    refresh_index(context)


def stored_features(db: Session, record: IndexRecord, size: int) -> Features:
    """The first `size` contents, as the extractors of this index describe them."""
    measured = load_vectors(db, record.project_id, record.measured_extractor, size)
    if record.learned_extractor is None:
        return Features(measured)
    return Features(measured, load_vectors(db, record.project_id, record.learned_extractor, size))


def cache_file(workspace: Workspace, record: IndexRecord) -> Path:
    return workspace.cache / f"index-{record.uid}.npz"


def _recipe(record: IndexRecord) -> tuple[int, str, str | None]:
    return record.size, record.measured_extractor, record.learned_extractor


def _read_or_rebuild(workspace: Workspace, record: IndexRecord) -> PoolIndex:
    with (
        # Missing, damaged, or written by a version that kept other arrays.
        suppress(OSError, BadZipFile, ValueError, EOFError, TypeError, KeyError),
        np.load(cache_file(workspace, record)) as arrays,
    ):
        return PoolIndex.from_arrays(arrays)
    with workspace.read() as db:
        stored = db.get_one(IndexRecord, record.id).embedding
        features = stored_features(db, record, record.size)
    index = build_index(features, Embedding.from_arrays(unpack_arrays(stored)))
    _save(workspace, record, index)
    return index


def _save(workspace: Workspace, record: IndexRecord, index: PoolIndex) -> None:
    # A full disk costs a rebuild later, and nothing else.
    with suppress(OSError), atomic_file(cache_file(workspace, record)) as file:
        np.savez(file, allow_pickle=False, **index.to_arrays())


def _remember(record: IndexRecord, index: PoolIndex) -> PoolIndex:
    _loaded[record.uid] = index
    for uid in list(_loaded)[:-KEPT_IN_MEMORY]:
        del _loaded[uid]
    return index
