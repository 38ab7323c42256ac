from fastapi import APIRouter, Response
from sqlalchemy import select

from terralabel.app.core.jobs.api import JobOut
from terralabel.app.core.jobs.tables import Job
from terralabel.app.core.projects.access import Admin
from terralabel.app.core.projects.actions import IMPORT
from terralabel.app.core.web.shapes import Paged, PageRequest
from terralabel.app.exchange.imports.api import list_skipped_files, list_sources
from terralabel.app.exchange.imports.results import TITLES, for_the_page, further_counts
from terralabel.app.pool.api import list_rejections

router = APIRouter(prefix="/projects/{slug}")


@router.get("/import")
def import_page(access: Admin, window: Paged) -> Response:
    recent = (
        select(Job).filter_by(project_id=access.project.id, kind=IMPORT).order_by(Job.id.desc())
    )
    with access.read() as db:
        jobs = [JobOut.model_validate(job) for job in db.scalars(recent.limit(5))]
    return access.render(
        "exchange/imports/import.html",
        jobs=jobs,
        titles=TITLES,
        for_the_page=for_the_page,
        further_counts=further_counts,
        has_skipped=bool(list_skipped_files(access, PageRequest()).items),
        rejections=list_rejections(access, window),
        sources=list_sources(access, PageRequest()) if access.user.is_admin else None,
    )


@router.get("/import/skipped")
def skipped_page(access: Admin, window: Paged) -> Response:
    skipped = list_skipped_files(access, window)
    return access.render("exchange/imports/skipped.html", skipped=skipped)
