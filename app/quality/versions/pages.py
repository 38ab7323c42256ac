from fastapi import APIRouter, Response
from sqlalchemy import select

from terralabel.app.core.jobs.api import JobOut
from terralabel.app.core.jobs.queue import latest_job
from terralabel.app.core.jobs.tables import Job
from terralabel.app.core.projects.access import Admin
from terralabel.app.core.projects.actions import RETRAIN
from terralabel.app.core.web.shapes import Paged
from terralabel.app.exchange.exports.rows import snapshot
from terralabel.app.learning.api import list_versions
from terralabel.app.learning.requests import unfinished_fitting
from terralabel.app.learning.spaces import feature_weights
from terralabel.app.learning.tables import ModelVersion
from terralabel.app.learning.versions import classifier_of, predates_mask
from terralabel.app.quality.audit.accuracy import LEAST_ANSWERS
from terralabel.app.quality.audit.chart import lay_out_evenly
from terralabel.app.quality.audit.offers import audits_points
from terralabel.app.quality.versions.accuracy import version_accuracies
from terralabel.models.classifiers import CLASSIFIERS
from terralabel.models.selection import DEFAULT_STRATEGY, STRATEGIES

router = APIRouter(prefix="/projects/{slug}")

MOST_PLOTTED = 12


@router.get("/models")
def models_page(access: Admin, window: Paged) -> Response:
    versions = list_versions(access, window)
    with snapshot(access.workspace, access.project.id, None) as now:
        db, project = now.db, now.project
        jobs = latest_job(db, project.id, RETRAIN), unfinished_fitting(db, project)
        listed = select(ModelVersion).filter_by(project_id=project.id)
        listed = listed.where(ModelVersion.number.in_(each.number for each in versions.items))
        stored = db.scalars(listed).all()
        accuracies = version_accuracies(now, stored)
        measured = {number: each for number, each in sorted(accuracies.items()) if each}
        # Of many, evenly spaced ones that end with the newest.
        step = len(measured) // MOST_PLOTTED + 1
        plotted = dict(sorted(list(measured.items())[::-step]))
        return access.render(
            "quality/versions/models.html",
            versions=versions,
            before_mask={each.number for each in stored if predates_mask(db, each)},
            accuracies=measured,
            chart=lay_out_evenly(plotted) if len(plotted) > 1 else None,
            by_points=audits_points(db, project),
            least=LEAST_ANSWERS,
            jobs=[JobOut.model_validate(job) for job in jobs if job and _worth_showing(job)],
            weights=feature_weights(db, now.version) if now.version else [],
            classifiers=CLASSIFIERS,
            chosen=classifier_of(project),
            strategies=STRATEGIES,
            strategy=project.strategy or DEFAULT_STRATEGY,
        )


def _worth_showing(job: Job) -> bool:
    return job.state == "failed" or (job.state != "done" and not job.automatic)
