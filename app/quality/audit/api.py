from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from terralabel.app.core.jobs.api import JobOut
from terralabel.app.core.jobs.queue import enqueue
from terralabel.app.core.projects.access import Admin, Annotator, Reviewer
from terralabel.app.core.web.shapes import Body, Shape
from terralabel.app.errors import Forbidden
from terralabel.app.labels.conditions import IS_HELD_OUT
from terralabel.app.labels.current import count_labels
from terralabel.app.quality.areas.api import DateChoice
from terralabel.app.quality.audit.offers import audit_role, audit_settings, audits_points
from terralabel.app.quality.audit.questions import answer_audit, lease_audits
from terralabel.app.quality.audit.tasks import CURVE
from terralabel.app.quality.blind import BlindAnswer, BlindTurn, blind_turn
from terralabel.app.quality.points.answers import answer_point
from terralabel.app.quality.points.audit import next_points

router = APIRouter(prefix="/projects/{slug}", tags=["accuracy"])


class SettingsChange(Body):
    share: Annotated[float | None, Field(ge=0, le=1)] = None
    reviewers_only: bool | None = None


class SettingsOut(Shape):
    share: Annotated[float, Field(description="Of the samples from queue calls that ask for audit")]
    reviewers_only: bool


@router.post("/curves", status_code=202)
def start_curve(access: Reviewer) -> JobOut:
    """The job's result has the learning curve's `points`, the `gain` to expect from a hundred
    more labels, and the accuracy on held-out `groups`."""
    with access.write() as db:
        return JobOut.model_validate(enqueue(db, access.project.id, CURVE))


@router.get("/audit")
def get_audit_settings(access: Annotator) -> SettingsOut:
    with access.read() as db:
        return SettingsOut.model_validate(audit_settings(db, access.project))


@router.patch("/audit")
def change_audit_settings(access: Admin, body: SettingsChange) -> SettingsOut:
    with access.write() as db:
        settings = audit_settings(db, access.project)
        for name, value in body.model_dump(exclude_none=True).items():
            setattr(settings, name, value)
        db.add(settings)
        return SettingsOut.model_validate(settings)


@router.post("/audit/answers")
def answer_audit_sample(access: Annotator, body: BlindAnswer, date: DateChoice = None) -> BlindTurn:
    """Audit samples alone, with no others mixed in. "Cannot tell" skips one.

    For regions they are points of the map, and `sample` is a point's id. No label is stored.
    """
    with access.write() as db:
        if not access.may(audit_role(audit_settings(db, access.project))):
            raise Forbidden("In this project, audits are for reviewers.")
        if not audits_points(db, access.project):
            if body.sample:
                answer_audit(db, access.project, access.user.id, body.sample, body)
            seconds = access.workspace.settings.lease_seconds
            ids = lease_audits(db, access.project, access.user.id, seconds)
            return blind_turn(access, ids, count_labels(db, access.project, IS_HELD_OUT))
        if body.sample:
            answer_point(db, access.project, access.user.id, body)
    return next_points(access, date)
