from fastapi import APIRouter, Response
from sqlalchemy import select

from terralabel.app.imports.actions import IMPORT
from terralabel.app.imports.api import list_sources
from terralabel.app.jobs.api import JobOut
from terralabel.app.jobs.tables import Job
from terralabel.app.pool.api import list_rejections
from terralabel.app.projects.access import Admin
from terralabel.app.web.rendering import Tab
from terralabel.app.web.shapes import Paged, Window

router = APIRouter(prefix="/projects/{slug}")
TABS = (Tab(100, "Import", "/import"),)


@router.get("/import")
def import_page(access: Admin, window: Paged) -> Response:
    recent = (
        select(Job).filter_by(project_id=access.project.id, kind=IMPORT).order_by(Job.id.desc())
    )
    with access.read() as db:
        jobs = [JobOut.model_validate(job) for job in db.scalars(recent.limit(5))]
    return access.render(
        "imports/import.html",
        jobs=jobs,
        rejections=list_rejections(access, window),
        sources=list_sources(access, Window()) if access.user.is_admin else None,
    )
