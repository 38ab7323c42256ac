"""A large project whose rows are written directly, in a minute. It has no pictures."""

import json
import time
from dataclasses import replace

import numpy as np
from sqlalchemy import delete

from terralabel.app.core.accounts.tables import User
from terralabel.app.core.accounts.tokens import first_admin
from terralabel.app.core.arrays import pack_arrays
from terralabel.app.core.projects.actions import create_project
from terralabel.app.core.projects.classes import ensure_classes
from terralabel.app.core.projects.tables import Project
from terralabel.app.features.array_files import write_rows
from terralabel.app.features.index import cache_folder, newest_index
from terralabel.app.features.index_cache import SUMMARY
from terralabel.app.features.tables import IndexRecord, PoolLayout
from terralabel.app.learning.predictions import ROW
from terralabel.app.learning.tables import ModelVersion
from terralabel.app.learning.versions import add_version, classifier_of
from terralabel.app.pool.copies import recount
from terralabel.app.pool.groups.tables import Grouping
from terralabel.app.pool.tables import PoolForm, Source
from terralabel.models.neighbors.embedding import Features
from terralabel.models.neighbors.index import NEIGHBORS, build_index, is_row_array

CLASSES = [f"class {number}" for number in range(10)]
FIELDS = ["time", "latitude", "camera", "note"]
PEOPLE = ("ana", "ben", "cy")
# One content in this many has an identical sample. A tenth of all have near-copies.
COPIED = 100
INSERT_SAMPLE = (
    "INSERT INTO samples (project_id, source_id, content_id, name, field_values, stamp, "
    "file_digest) VALUES (1, ?, ?, ?, ?, '', '')"
)


def fill(workspace, size, labels):
    rng, now = np.random.default_rng(0), time.time()
    contents = size - size // COPIED
    with workspace.write() as db:
        first_admin(db)
        project = create_project(db, "pool")
        ensure_classes(db, project, CLASSES)
        db.add_all(User(name=name) for name in PEOPLE)
        db.add_all(
            Source(project_id=1, kind="folder", location=f"/survey-{n}", name=f"survey-{n}")
            for n in range(5)
        )
        db.add(PoolForm(project_id=1, field_names=FIELDS))
        db.add(Grouping(project_id=1, by="folder", level=1))
        db.flush()
        run = db.connection().exec_driver_sql
        run(
            "WITH RECURSIVE up(n) AS (SELECT 0 UNION ALL SELECT n + 1 FROM up LIMIT ?) "
            "INSERT INTO contents (project_id, digest, ordinal) "
            "SELECT 1, printf('%08x', n * 4294967295 / ?), n FROM up",
            (contents, contents),
        )
        run(INSERT_SAMPLE, list(_samples(rng, size, contents)))
        labeled = np.sort(rng.choice(contents, labels, replace=False)) + 1
        rows = [
            (number, id_, 1 + id_ % len(CLASSES), 1 + number % (1 + len(PEOPLE)))
            for number, id_ in enumerate(rng.permutation(labeled).tolist(), 1)
        ]
        run(
            "INSERT INTO label_events (project_id, number, content_id, class_id, user_id, kind, "
            f"how, key, created_at) VALUES (1, ?1, ?2, ?3, ?4, 'label', 'single', ?1, {now})",
            rows,
        )
        run(
            "INSERT INTO labels (project_id, event_number, content_id, class_id, user_id, how, "
            "opinions, held_out) VALUES (1, ?, ?, ?, ?, 'single', 0, 0)",
            rows,
        )
        run(
            "INSERT INTO near_copies (content_id, project_id, family) "
            "SELECT id, 1, ordinal - ordinal % 30 FROM contents WHERE ordinal % 30 < 3"
        )
        project.content_count, project.event_count = contents, labels
        recount(db, project, range(1, size - contents + 1))
        record = _index(workspace, rng, contents)
        project.near_copies_of, project.near_copies_to = record.uid, contents
        positions = rng.integers(2**16, size=(contents, 2), dtype=np.uint16)
        arrays = {"positions": positions, "samples": np.arange(1, contents + 1, dtype=np.int32)}
        db.add_all([record, PoolLayout(project_id=1, uid=record.uid, arrays=pack_arrays(arrays))])
    add_predictions(workspace, rng)


def add_predictions(workspace, rng):
    """Store a new model version, which is right about nine samples in ten."""
    with workspace.write() as db:
        project = db.get_one(Project, 1)
        rows = np.empty(size := project.content_count, ROW)
        rows["class_id"] = 1 + (np.arange(size) + 1 + (rng.random(size) < 0.1)) % len(CLASSES)
        rows["confidence"] = rows["margin"] = rng.beta(5, 1, size)
        version = ModelVersion(
            classifier=classifier_of(project),
            index_id=newest_index(db, project.id).id,
            last_event=project.event_count,
            label_count=project.event_count,
            state=b"",
        )
        add_version(db, project, version, rows)
        db.execute(delete(ModelVersion).where(ModelVersion.number < version.number - 5))


def add_samples(workspace, rng, count):
    """As an import would. They are copies of the last contents, so the index still holds all."""
    with workspace.write() as db:
        project = db.get_one(Project, 1)
        contents = range(project.content_count - count + 1, project.content_count + 1)
        folder = f"drive-{rng.integers(400):03}"
        rows = [
            (source, content, f"{folder}/{rng.bytes(4).hex()}.jpg", fields)
            for content, (source, _, _, fields) in zip(
                contents, _samples(rng, count, count), strict=True
            )
        ]
        db.connection().exec_driver_sql(INSERT_SAMPLE, rows)
        recount(db, project, contents, "added")


def _samples(rng, size, contents):
    """Their names are in another order than their ids, which is the slower case."""
    times = np.datetime64("2024-05-01T00:00:00") + np.arange(size) * 7
    columns = rng.permutation(size), times.astype(str), rng.uniform(40, 50, size).round(6)
    for n, (number, when, latitude) in enumerate(zip(*(c.tolist() for c in columns), strict=True)):
        fields = [when, latitude, f"camera {n % 7}", f"note {number % 50_000}" if n % 3 else None]
        name = f"drive-{number % 400:03}/frame-{number:07}.jpg"
        yield 1 + n * 5 // size, 1 + n % contents, name, json.dumps(fields)


def _index(workspace, rng, size):
    """As large as a real one of the built-in features, with points scattered around its cells."""
    record = IndexRecord(project_id=1, uid="made-up", size=size, feature_sets=["made-up"])
    small = build_index(Features(rng.standard_normal((2 * int(size**0.5), 200), np.float32)))
    homes = rng.integers(len(small), size=size, dtype=np.int32)
    points = rng.standard_normal((size, small.points.shape[1]), np.float32)
    points *= 0.02
    points += small.points[homes]
    index = replace(
        small,
        points=points,
        smoothed=points,
        neighbors=rng.integers(size, size=(size, NEIGHBORS), dtype=np.int32),
        link_distance=np.ones(size, np.float32),
        centers=small.points,
        homes=homes,
        features=small.features[:0],
    )
    (folder := cache_folder(workspace, record)).mkdir(parents=True)
    summary = {
        name: write_rows(folder / name, 0, array) if is_row_array(name) else array
        for name, array in index.to_arrays().items()
    }
    with (folder / "features.measured").open("wb") as features:
        features.truncate(size * 200 * 4)
    (folder / SUMMARY).write_bytes(pack_arrays(summary | {"size": np.array(size)}))
    record.embedding = pack_arrays(index.embedding.to_arrays())
    return record
