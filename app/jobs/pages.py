from fastapi import APIRouter, Response

from terralabel.app.jobs.api import list_jobs
from terralabel.app.projects.access import Admin
from terralabel.app.web.rendering import Tab
from terralabel.app.web.shapes import Paged

router = APIRouter(prefix="/projects/{slug}")
TABS = (Tab(140, "Jobs", "/jobs"),)


@router.get("/jobs")
def jobs_page(access: Admin, window: Paged) -> Response:
    return access.render("jobs/jobs.html", jobs=list_jobs(access, window))
