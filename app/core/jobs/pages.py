from fastapi import APIRouter, Response

from terralabel.app.core.jobs.api import list_jobs
from terralabel.app.core.projects.access import Admin
from terralabel.app.core.web.shapes import Paged

router = APIRouter(prefix="/projects/{slug}")


@router.get("/jobs")
def jobs_page(access: Admin, window: Paged) -> Response:
    return access.render("core/jobs/jobs.html", jobs=list_jobs(access, window))
