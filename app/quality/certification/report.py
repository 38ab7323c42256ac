"""What an attempt's report says."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from terralabel.app.core.projects.tables import Project
from terralabel.app.core.web.shapes import Shape
from terralabel.app.pool.tables import Sample
from terralabel.app.quality.certification.changes import changes_since
from terralabel.app.quality.certification.composition import composition_of
from terralabel.app.quality.certification.frozen import replaces
from terralabel.app.quality.certification.history import used_checks
from terralabel.app.quality.certification.tables import Certification, Check
from terralabel.models.evaluation.audit import Estimate
from terralabel.models.evaluation.intervals import wilson


class CertificationOut(Shape):
    number: int
    state: Annotated[str, Field(description="`running`, `passed`, `failed` or `abandoned`")]
    counts: Annotated[str, Field(description="`samples`, `tiles`, `hectares` or `pixels`")]
    error: float
    confidence: float
    attempt: int
    alternative: Annotated[float, Field(description="The error rate that the test bets on")]
    cap: int
    model: int | None
    draws: Annotated[int, Field(description="0 until the test ends, as is `wrong`")]
    wrong: int
    created_at: float
    finished_at: float | None


@dataclass(frozen=True)
class ClassReport:
    """A `rare` class could be wholly wrong without breaking the bound.

    `estimate` is the share of its draws that were right. No figure of a class is certified.
    """

    id: int
    name: str
    samples: int
    draws: int
    wrong: int
    rare: bool
    targeted: Estimate | None
    estimate: Estimate | None


@dataclass(frozen=True)
class WrongDraw:
    """A draw whose answer differed. No `answer` means that the checker could not tell."""

    sample: int
    origin: str
    label: str
    answer: str | None
    corrected: bool
    # For a point of a map: its scene's id, its x and its y.
    point: tuple[int, int, int] | None
    # Its place among the draws, from 0.
    position: int


class Report(CertificationOut):
    """`origins` and `classes` describe the certified export, and are empty without one."""

    changes: Annotated[list[str], Field(description="Why it is out of date, if it is")]
    origins: dict[str, int]
    classes: list[ClassReport]
    findings: list[WrongDraw]


def report_on(db: Session, project: Project, attempt: Certification) -> Report:
    checks, passed = used_checks(db, attempt), attempt.state == "passed"
    names = {each["id"]: each["name"] for each in attempt.outline["classes"]}
    made_of = composition_of(db, project, attempt)
    wrong = {
        (each.content_id, each.x, each.y): each
        for each in checks
        if each.answer_id != each.class_id
    }
    return Report(
        **CertificationOut.model_validate(attempt).model_dump(),
        changes=changes_since(db, project, attempt) if passed or attempt.state == "running" else [],
        origins=dict(made_of.origins.most_common()),
        classes=_by_class(db, attempt, checks, made_of.sizes) if passed else [],
        findings=[
            WrongDraw(
                each.sample_id,
                each.origin,
                names[each.class_id],
                names.get(each.answer_id),
                replaces(each),
                _point(db, each),
                each.position,
            )
            for each in wrong.values()
        ],
    )


def _point(db: Session, check: Check) -> tuple[int, int, int] | None:
    if check.x is None or check.y is None:
        return None
    scene_id = db.scalar(select(Sample.scene_id).where(Sample.id == check.sample_id))
    return (scene_id, check.x, check.y) if scene_id else None


def _by_class(
    db: Session, attempt: Certification, checks: Sequence[Check], sizes: Counter[str]
) -> list[ClassReport]:
    query = select(Check).where(Check.certification_id == attempt.id, Check.targeted)
    targeted = db.scalars(query).all()
    unfinished = {each.class_id for each in targeted if each.user_id is None}
    (draws, wrong), (asked, missed) = _tally(checks), _tally(targeted)
    reports = []
    for each in attempt.outline["classes"]:
        id_, size = each["id"], sizes[each["name"]]
        own = None if id_ in unfinished else _share_right(asked[id_], missed[id_])
        if own and own.count == size:
            # A class that was checked whole leaves nothing to chance.
            own = replace(own, low=own.value, high=own.value)
        tested = _share_right(draws[id_], wrong[id_])
        rare = size <= attempt.error * sizes.total()
        reports.append(
            ClassReport(id_, each["name"], size, draws[id_], wrong[id_], rare, own, tested)
        )
    return reports


def _share_right(count: int, wrong: int) -> Estimate | None:
    return Estimate(1 - wrong / count, *wilson(count - wrong, count), count) if count else None


def _tally(checks: Sequence[Check]) -> tuple[Counter[int], Counter[int]]:
    wrong = (each.class_id for each in checks if each.answer_id != each.class_id)
    return Counter(each.class_id for each in checks), Counter(wrong)
