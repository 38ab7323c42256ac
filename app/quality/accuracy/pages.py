from urllib.parse import urlencode

from fastapi import APIRouter, Response

from terralabel.app.core.jobs.api import JobOut
from terralabel.app.core.jobs.queue import latest_job
from terralabel.app.core.projects.access import Annotator
from terralabel.app.exchange.exports.rows import snapshot
from terralabel.app.exchange.maps.tiles import scenes_of
from terralabel.app.pool.dates import UNDATED, scenes_by_date
from terralabel.app.pool.groups.membership import rule_digest
from terralabel.app.quality.areas.api import DateChoice
from terralabel.app.quality.areas.estimates import class_areas
from terralabel.app.quality.audit.accuracy import LEAST_ANSWERS, accuracy_on, pool_accuracy
from terralabel.app.quality.audit.chart import lay_out_curve
from terralabel.app.quality.audit.evidence import gather_evidence
from terralabel.app.quality.audit.offers import (
    FIRST_EVENT,
    audit_role,
    audit_settings,
    audits_points,
)
from terralabel.app.quality.audit.tasks import CURVE, MORE_LABELS
from terralabel.app.quality.certification.certificate import fresh_certificate
from terralabel.models.evaluation.audit import Estimate

router = APIRouter(prefix="/projects/{slug}")

# Audit samples asked in one sitting.
SITTING = 25


@router.get("/accuracy")
def accuracy_page(access: Annotator, date: DateChoice = None) -> Response:
    with snapshot(access.workspace, access.project.id, None) as now:
        db, project = now.db, now.project
        settings, job = audit_settings(db, project), latest_job(db, project.id, CURVE)
        if audits_points(db, project) and scenes_of(db, project):
            return access.render(
                "quality/audit/map_accuracy.html",
                areas=class_areas(now, date, exact=False),
                certificate=fresh_certificate(db, project),
                settings=settings,
                may_audit=access.may(audit_role(settings)),
                least=LEAST_ANSWERS,
                sitting=SITTING,
            )
        done = latest_job(db, project.id, CURVE, "done")
        curve = done.result if done else None
        points = {
            each["labels"]: Estimate(each["value"], each["low"], each["high"], each["count"])
            for each in (curve["points"] if curve else ())
        }
        grouping, evidence = rule_digest(db, project), gather_evidence(db, project)
        return access.render(
            "quality/audit/accuracy.html",
            accuracy=accuracy_on(db, project, date)
            if date
            else pool_accuracy(db, project, evidence),
            enclosed=evidence.enclosed,
            is_all_labeled=len(evidence.predictions) and not len(evidence.remainder),
            certificate=None if date else fresh_certificate(db, project),
            dates=[each or UNDATED for each in scenes_by_date(scenes_of(db, project))],
            date=date,
            settings=settings,
            may_audit=access.may(audit_role(settings)),
            job=JobOut.model_validate(job) if job and job is not done else None,
            curve=curve,
            chart=lay_out_curve(points) if points else None,
            grouped=grouping is not None,
            regrouped=curve is not None and curve.get("grouping") != grouping,
            least=LEAST_ANSWERS,
            first_event=FIRST_EVENT,
            more=MORE_LABELS,
            sitting=SITTING,
        )


@router.get("/accuracy/audit")
def audit_page(access: Annotator, date: DateChoice = None) -> Response:
    with access.read() as db:
        points = audits_points(db, access.project)
    query = f"?{urlencode({'date': date})}" if date else ""
    return access.render(
        "quality/audit/blind.html",
        title="Audit",
        feed=f"{access.api_url}/audit/answers{query}",
        then=f"{access.page_url}/accuracy{query}",
        sitting=SITTING,
        points=points,
        note="Drawn at random, and never trained on. One that you cannot tell widens the "
        "interval, so give your best answer where you have one.",
    )
