"""The frozen export: every row as it stood, whatever happens to the project afterwards."""

import json
import zlib
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, NotRequired, TypedDict

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from terralabel.app.core.projects.tables import LabelClass, Project
from terralabel.app.exchange.exports.rows import Snapshot
from terralabel.app.labels.origin import BULK_ORIGINS, Origin
from terralabel.app.learning.predictions import Answer
from terralabel.app.pool.copies import kept_until_pool_changes
from terralabel.app.pool.tables import Sample
from terralabel.app.quality.certification.tables import Certification, Check, FrozenBatch

MODEL = "model"


class FrozenClass(TypedDict):
    id: int
    name: str
    color: str
    # No frozen row has it, but a checker's answer does.
    added: NotRequired[bool]


class Outline(TypedDict):
    """The project as it was frozen. The first release stored only `classes` and `pool`."""

    classes: list[FrozenClass]
    pool: list[int]
    columns: list[str]
    own_columns: list[str]
    radiometry: dict[str, Any]
    # The project's.
    name: str
    # For maps: the formats that applied, `Certification.counts`, the
    # corrections in force, the files' digest, each scene's date, and each date's `Areas`.
    maps: NotRequired[list[str]]
    counts: NotRequired[str]
    corrections: NotRequired[list[tuple[int, str]]]
    files: NotRequired[str]
    dates: NotRequired[list[str | None]]
    areas: NotRequired[list[dict[str, Any]]]
    # The attempt has had an answer, even if that was taken back.
    begun: NotRequired[bool]
    # The digest of each kind of download so far.
    downloads: NotRequired[dict[str, str]]


class Row(NamedTuple):
    """`unit` and `imported_from` are as in `Placement`. The first release did not store them."""

    content_id: int
    answer: Answer
    unit: int | None = None
    imported_from: str = ""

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
    placed = now.placements()
    for batch in now.batches():
        yield [
            Row(placed[each.sample].content_id, each, *placed[each.sample][1:]) for each in batch
        ]


def pack(rows: list[Row]) -> bytes:
    return zlib.compress(json.dumps(rows).encode(), 1)


def unpack(data: bytes) -> list[Row]:
    rows = json.loads(zlib.decompress(data))
    return [Row(id_, Answer(*answer), *rest) for id_, answer, *rest in rows]


def frozen_batches(db: Session, attempt: Certification) -> Iterator[list[Row]]:
    stored = select(FrozenBatch.data).where(FrozenBatch.certification_id == attempt.id)
    return map(unpack, db.scalars(stored.order_by(FrozenBatch.position)).all())


def replaces(check: Check) -> bool:
    """Whether a blind answer takes the place of the label that it checked.

    It outranks a prediction, and a label given in bulk. Against a label that someone gave
    with care it is one word against another, so that label stays, and is listed as disputed. A
    point's answer is about one pixel, and says nothing of its region.
    """
    differs = check.answer_id != check.class_id
    if check.x is not None:
        return False
    return check.answer_id is not None and (
        check.origin == MODEL or (check.origin in BULK_ORIGINS and differs)
    )


def origin_of(check: Check) -> Origin:
    """Only a random check of a prediction is an audit label. A targeted one would bias it."""
    return Origin.AUDIT if check.origin == MODEL and not check.targeted else Origin.CHECK


def certified_batches(db: Session, attempt: Certification) -> Iterator[list[Row]]:
    """The frozen rows with the attempt's own corrections, which can only lower the error."""
    names = {each["id"]: each["name"] for each in attempt.outline["classes"]}
    checks = db.scalars(select(Check).where(Check.certification_id == attempt.id, ~Check.targeted))
    checked = {check.content_id: check for check in checks if replaces(check)}

    def corrected(row: Row) -> Row:
        if (check := checked.get(row.content_id)) is None:
            return row
        name, how = names[check.answer_id], origin_of(check)
        answer = row.answer._replace(class_name=name, source="human", confidence=1.0, how=how)
        return row._replace(answer=answer)

    for rows in frozen_batches(db, attempt):
        yield [corrected(row) for row in rows]
