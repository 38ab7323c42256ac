"""Whatever happens to a project, a filter says what plain Python says of the database's rows."""

import random
from collections import Counter

import numpy as np
import pytest
from sqlalchemy import select

from terralabel.app.annotate.filters import column_cache, pool_columns
from terralabel.app.core.projects.classes import load_classes
from terralabel.app.core.projects.tables import Project
from terralabel.app.labels.current import labels_of
from terralabel.app.learning.predictions import load_predictions
from terralabel.app.learning.versions import served_version
from terralabel.app.pool.copies import recount
from terralabel.app.pool.fields import field_names, named, set_fields
from terralabel.app.pool.tables import Content, Sample, Source
from tests.support.images import CLASSES
from tests.support.predictions import predict

TERMS = {
    "status": ["labeled", "unlabeled", "unusable", "disputed", "differs"],
    "label": CLASSES,
    "prediction": CLASSES,
    "confidence": ["..0.5", "0.3..0.7", "0.9.."],
    "source": ["uploaded files", "twins"],
    "group": CLASSES,
    "annotator": ["admin"],
    "copies": ["identical"],
    "name": ["1", "SAND/", "r/1"],
    "field.camera": ["left", "right"],
    "range.height": ["..10", "5..25.5"],
    "range.time": ["2024-05-02", "2024-05-03T12:00..2024-05"],
}
SORTS = ["name", "confidence", "added", "labeled", "field.height", "field.time"]


def rows_of(workspace):
    with workspace.read() as db:
        project = db.scalar(select(Project))
        classes, names = load_classes(db, project), field_names(db, project)
        guesses = load_predictions(db, served_version(db, project), classes).tolist()
        found = db.execute(select(Sample, Content.ordinal, Source.name).join(Content).join(Source))
        found = sorted(found, key=lambda row: (row[0].name, row[0].id))
        copies = Counter(sample.content_id for sample, *_ in found)
        labels, rows = labels_of(db, copies), []
        for sample, ordinal, source in found:
            label = labels.get(sample.content_id)
            guess, sure, _ = guesses[ordinal] if ordinal < len(guesses) else (None, None, None)
            row = {f"field.{k}": v for k, v in named(names, sample.field_values).items()} | {
                "added": sample.id,
                "name": sample.name,
                "source": source,
                "group": sample.name.partition("/")[0],
                "label": classes.name_of(label and label.class_id),
                "labeled": label and label.event_number,
                "annotator": label and label.user_id == 1 and "admin",
                "prediction": classes.name_of(guess),
                "confidence": sure and round(sure, 4),
                "copies": copies[sample.content_id] > 1 and "identical",
            }
            row["status"] = {
                "labeled" if row["label"] else "unusable" if label else "unlabeled",
                label and label.how == "disputed" and "disputed",
                row["label"] and guess and row["label"] != row["prediction"] and "differs",
            }
            rows.append(row)
        return rows


def passes(row, key, value):
    if key == "status":
        return value in row[key]
    if key == "name":
        return value.lower() in row[key]
    if key == "confidence" or key.startswith("range."):
        low, high = value.split("..") if ".." in value else (value, value)
        if (own := row.get(key.replace("range.", "field."))) is None:
            return False
        if isinstance(own, str):
            return low <= own and own[: len(high)] <= high
        return float(low or "-inf") <= own <= float(high or "inf")
    return row.get(key) == value


def matching(rows, only, but=None):
    wanted = [(key, values) for key, values in only.items() if key != but]
    return [r for r in rows if all(any(passes(r, k, v) for v in values) for k, values in wanted)]


def check(api, workspace, rng):
    rows = rows_of(workspace)
    keys = rng.sample(list(TERMS), rng.randint(0, 2))
    only = {key: rng.sample(TERMS[key], rng.randint(1, min(2, len(TERMS[key])))) for key in keys}
    sort, order = rng.choice(SORTS), rng.choice(["asc", "desc"])
    expected = matching(rows, only)[:: -1 if order == "desc" else 1]
    keyed = [row for row in expected if row.get(sort) is not None]
    keyed.sort(key=lambda row: row[sort], reverse=order == "desc")
    ids = [row["added"] for row in keyed + [row for row in expected if row.get(sort) is None]]
    query = only | {"sort": sort, "order": order}
    assert [sample["id"] for sample in api.all("samples", limit=25, **query)] == ids, query
    assert np.frombuffer(api.get("samples/matches", **query).content, "<i4").tolist() == ids
    counts = api.get("facets", **only)
    assert (counts["count"], counts["total"], counts["notices"]) == (len(ids), len(rows), [])
    for facet in counts["facets"]:
        others = matching(rows, only, but=(key := facet["key"]))
        shown = {each["value"]: each["count"] for each in facet["values"]}
        shown |= {f"{each['low']}..{each['high']}": each["count"] for each in facet["bins"]}
        for value in shown.keys() - {"any", "near", "ana", "ben"}:
            assert shown[value] == sum(passes(row, key, value) for row in others), (only, key)


def describe(workspace, rng, ids):
    def fields():
        time = f"2024-05-{rng.randint(1, 9):02}T{rng.randint(0, 23):02}:00:00"
        values = {"camera": rng.choice(["left", "right"]), "height": rng.randint(0, 60) / 2}
        return {
            key: value for key, value in (values | {"time": time}).items() if rng.random() < 0.8
        }

    with workspace.write() as db:
        set_fields(db, db.scalar(select(Project)), {id_: fields() for id_ in ids})


def add_twins(workspace):
    with workspace.write() as db:
        db.add(source := Source(project_id=1, kind="folder", location="/twins", name="twins"))
        db.flush()
        same = {"project_id": 1, "source_id": source.id, "stamp": "", "file_digest": ""}
        first = db.scalars(select(Sample).order_by(Sample.id)).all()[::8]
        db.add_all(Sample(**same, name=each.name, content_id=each.content_id) for each in first)
        db.flush()
        recount(db, db.scalar(select(Project)), [each.content_id for each in first])


@pytest.fixture
def stored(workspace, monkeypatch):
    """As in a large pool, the columns are files, and are mapped."""
    monkeypatch.setattr(column_cache, "LEAST_STORED", 0)
    monkeypatch.setattr(column_cache, "MOST_COPIED_BYTES", 0)
    monkeypatch.setattr(pool_columns, "MOST_BEHIND", 12)


def test_filters_counts_and_orders_agree_with_plain_python(idle_api, workspace, stored):
    api, rng, removals = idle_api, random.Random(0), []
    people = [api, api.colleague("ana"), api.colleague("ben")]
    add_twins(workspace)
    api.call("PUT", "grouping", {"by": "folder", "level": 1})

    def some(count):
        return [row["added"] for row in rng.sample(rows_of(workspace), count)]

    def label():
        answers = [{"class": name} for name in CLASSES] + [{"unusable": True}]
        entries = ({"sample": id_, "batch": "mine", **rng.choice(answers)} for id_ in some(8))
        rng.choice(people).send(*entries)

    def label_and_undo():
        api.send({"sample": some(1)[0], "class": "sand", "key": (key := str(rng.random()))})
        check(api, workspace, rng)
        api.send({"undo": key})

    def merge_and_undo():
        source, into = (each["id"] for each in rng.sample(api.get("classes")["items"], 2))
        api.post("class-merges", {"source": source, "into": into})
        counted = Counter(row["label"] for row in rows_of(workspace) if row["label"])
        (labels,) = api.get("facets", facet="label")["facets"]
        assert +Counter({each["value"]: each["count"] for each in labels["values"]}) == counted
        api.post(f"class-merges/{source}/undo")

    def retrain():
        predict(workspace, lambda _: (rng.choice(CLASSES), rng.randint(1, 10) / 10), leaving_out=3)

    def remove():
        removals.append(api.post("removals", {"samples": some(2)})["id"])

    def put_back():
        if removals:
            api.post(f"removals/{removals.pop(0)}/undo")

    def restart():
        column_cache._loaded.clear()

    def lose_the_cache():
        restart()
        column_cache.columns_folder(workspace, 1).rename(workspace.root / str(rng.random()))

    def cut_the_files():
        for path in column_cache.columns_folder(workspace, 1).iterdir():
            path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])

    def change_fields():
        describe(workspace, rng, some(5))

    describe(workspace, rng, some(60))
    retrain()
    api.send({"sample": 1, "class": "sand"})
    steps = [label] * 4 + [label_and_undo, merge_and_undo, retrain, remove, remove, put_back]
    steps += [restart, lose_the_cache, cut_the_files, change_fields]
    for step in [
        label,
        *rng.sample(steps * 2, len(steps) * 2),
        change_fields,
        remove,
        change_fields,
        put_back,
    ]:
        step()
        check(api, workspace, rng)
