from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Gauge, generate_latest
from sqlalchemy import func, select

from terralabel.app.admin.projects.progress import count_samples
from terralabel.app.core.accounts.identity import WorkspaceAdmin
from terralabel.app.core.jobs.tables import Job
from terralabel.app.core.projects.access import Admin
from terralabel.app.core.projects.tables import Project
from terralabel.app.core.web.state import TheWorkspace

router = APIRouter()


@router.get("/projects/{slug}/settings")
def settings_page(access: Admin) -> Response:
    with access.read() as db:
        counts = count_samples(db, access.project)
    return access.render("admin/hosting/settings.html", counts=counts)


@router.get("/metrics")
def metrics(request: Request, _: WorkspaceAdmin, workspace: TheWorkspace) -> Response:
    """Prometheus text: this server's requests, and the workspace's jobs and projects."""
    now = CollectorRegistry()
    jobs = Gauge("terralabel_jobs", "Jobs on record", ("kind", "state"), registry=now)
    events = Gauge("terralabel_label_events", "Events in the label log", ("project",), registry=now)
    contents = Gauge("terralabel_distinct_samples", "Distinct samples", ("project",), registry=now)
    with workspace.read() as db:
        for kind, state, count in db.execute(
            select(Job.kind, Job.state, func.count()).group_by(Job.kind, Job.state)
        ):
            jobs.labels(kind, state).set(count)
        for project in db.scalars(select(Project)):
            events.labels(project.slug).set(project.event_count)
            contents.labels(project.slug).set(project.content_count)
    text = generate_latest(request.app.state.metrics.registry) + generate_latest(now)
    return Response(text, media_type=CONTENT_TYPE_LATEST)
