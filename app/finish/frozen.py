"""The frozen export: every row as it stood, whatever happens to the project afterwards."""

import json
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypedDict

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from terralabel.app.errors import Problem
from terralabel.app.exports.formats import FORMATS
from terralabel.app.exports.options import Options
from terralabel.app.exports.rows import Format, Snapshot
from terralabel.app.finish.tables import Certification, Check, FrozenBatch
from terralabel.app.pool.copies import kept_until_pool_changes
from terralabel.app.pool.tables import Sample
from terralabel.app.projects.classes import Classes
from terralabel.app.projects.tables import LabelClass, Project
from terralabel.app.training.predictions import Answer
from terralabel.app.training.versions import numbered_version
from terralabel.app.workspace import Workspace

MODEL, GRID = "model", "grid"
# Only a format that takes its labels from `Snapshot.batches` alone can write a frozen export.
FROZEN_FORMATS = {name: FORMATS[name] for name in ("csv", "jsonl", "imagefolder", "label-studio")}


class FrozenClass(TypedDict):
    id: int
    name: str
    color: str


class Outline(TypedDict):
    classes: list[FrozenClass]
    pool: list[int]


class Row(NamedTuple):
    content_id: int
    answer: Answer

    @property
    def origin(self) -> str:
        """`model`, `unusable`, or how a person gave the label."""
        return (self.answer.class_name and self.answer.how) or self.answer.source


def outline_classes(classes: Iterable[LabelClass]) -> list[FrozenClass]:
    return [{"id": each.id, "name": each.name, "color": each.color} for each in classes]


@kept_until_pool_changes
def pool_stamp(db: Session, project: Project) -> list[int]:
    """Ids are never reused, so these change when a sample is added, removed or replaced."""
    sums = select(func.count(), func.sum(Sample.id), func.sum(Sample.content_id))
    return [
        int(each or 0) for each in db.execute(sums.where(Sample.project_id == project.id)).one()
    ]


def live_batches(now: Snapshot) -> Iterator[list[Row]]:
    query = select(Sample.id, Sample.content_id).where(Sample.project_id == now.project.id)
    contents = dict(now.db.connection().execute(query).all())
    for batch in now.batches():
        yield [Row(contents[answer.sample], answer) for answer in batch]


def pack(rows: list[Row]) -> bytes:
    return zlib.compress(json.dumps(rows).encode(), 1)


def unpack(data: bytes) -> list[Row]:
    return [Row(id_, Answer(*answer)) for id_, answer in json.loads(zlib.decompress(data))]


def replaces(check: Check) -> bool:
    """Whether a blind answer takes the place of the label that it checked.

    It outranks a prediction, and a tile confirmed at a glance. Against a label that someone gave
    with care it is one word against another, so that label stays, and is listed as disputed.
    """
    differs = check.answer_id != check.class_id
    return check.answer_id is not None and (
        check.origin == MODEL or (check.origin == GRID and differs)
    )


def how_of(check: Check) -> str:
    """A test's check of a prediction is an audit label. One kept for being wrong must not be."""
    return "audit" if check.origin == MODEL and not check.targeted else "check"


def certified_batches(db: Session, test: Certification) -> Iterator[list[Row]]:
    """The frozen rows with the test's own corrections, which can only lower the error."""
    names = {each["id"]: each["name"] for each in test.outline["classes"]}
    checks = db.scalars(select(Check).where(Check.certification_id == test.id, ~Check.targeted))
    checked = {check.content_id: check for check in checks if replaces(check)}

    def corrected(row: Row) -> Row:
        if (check := checked.get(row.content_id)) is None:
            return row
        name, how = names[check.answer_id], how_of(check)
        answer = row.answer._replace(class_name=name, source="human", confidence=1.0, how=how)
        return Row(row.content_id, answer)

    stored = select(FrozenBatch.data).where(FrozenBatch.certification_id == test.id)
    for data in db.scalars(stored.order_by(FrozenBatch.position)).all():
        yield [corrected(row) for row in unpack(data)]


@dataclass(frozen=True)
class FrozenSnapshot(Snapshot):
    test: Certification

    def batches(self) -> Iterator[Iterator[Answer]]:
        for rows in certified_batches(self.db, self.test):
            yield (row.answer for row in rows)


def certified_file(
    workspace: Workspace, test: Certification, chosen: Format, options: Options
) -> Iterator[bytes]:
    if chosen not in FROZEN_FORMATS.values():
        raise Problem(f"A certified export comes as one of: {', '.join(FROZEN_FORMATS)}.")
    live = [LabelClass(**each) for each in test.outline["classes"]]
    classes = Classes(live, {each.id: each for each in live})
    with workspace.read() as db:
        project = db.get_one(Project, test.project_id)
        if not chosen.applies(db, project):
            raise Problem(f"This project has nothing to export as {chosen.title}.")
        version = numbered_version(db, project, test.model) if test.model else None
        frozen = FrozenSnapshot(workspace, db, project, classes, version, test, options=options)
        yield from chosen.write(frozen)
