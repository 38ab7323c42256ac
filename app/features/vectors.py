"""Store and load the vectors of any feature set."""

from collections.abc import Mapping

import numpy as np
from sqlalchemy import ColumnElement, delete, insert, select
from sqlalchemy.orm import Session

from terralabel.app.core.database import in_batches
from terralabel.app.features.tables import FeatureVector
from terralabel.app.pool.tables import Content
from terralabel.models.arrays import Floats, Integers

FLOAT = np.dtype("<f4")

Ordinals = range | Integers


def as_stored(vector: Floats) -> bytes:
    return vector.astype(FLOAT).tobytes()


def store_vectors(db: Session, key: str, vectors: Mapping[int, bytes]) -> None:
    """Store vectors by content id, except where another job has stored one meanwhile."""
    for ids in in_batches(list(vectors)):
        stored = select(FeatureVector.content_id).where(
            FeatureVector.extractor == key, FeatureVector.content_id.in_(ids)
        )
        if new := sorted(set(ids).difference(db.scalars(stored))):
            rows = [{"content_id": id_, "extractor": key, "vector": vectors[id_]} for id_ in new]
            db.connection().execute(insert(FeatureVector), rows)


def forget_vectors(db: Session, key: str, content_ids: list[int]) -> None:
    of_set = delete(FeatureVector).filter_by(extractor=key)
    for ids in in_batches(content_ids):
        db.connection().execute(of_set.where(FeatureVector.content_id.in_(ids)))


def load_vectors(db: Session, project_id: int, key: str, ordinals: Ordinals) -> Floats:
    """A row for each of these distinct contents; NaN for one that has no vector."""
    query = select(Content.ordinal, FeatureVector.vector).join(FeatureVector)
    query = query.where(Content.project_id == project_id, FeatureVector.extractor == key)
    example = db.connection().execute(query.limit(1)).first()
    width = len(example.vector) // FLOAT.itemsize if example else 0
    matrix = np.full((len(ordinals), width), np.nan, np.float32)
    wanted = np.asarray(ordinals)
    order = np.argsort(wanted)
    for among in ordinal_filters(ordinals):
        if rows := db.connection().execute(query.where(among)).all():
            found, vectors = zip(*rows, strict=True)
            places = order[np.searchsorted(wanted, found, sorter=order)]
            matrix[places] = np.frombuffer(b"".join(vectors), FLOAT).reshape(len(rows), -1)
    return matrix


def ordinal_filters(ordinals: Ordinals) -> list[ColumnElement[bool]]:
    """Conditions that together select these contents, each short enough for one statement."""
    if isinstance(ordinals, range):
        return [Content.ordinal.between(part[0], part[-1]) for part in in_batches(ordinals)]
    return [Content.ordinal.in_(part) for part in in_batches(ordinals.tolist())]
