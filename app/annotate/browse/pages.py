from fastapi import APIRouter, Response
from sqlalchemy import select

from terralabel.app.core.projects.access import Access, Annotator
from terralabel.app.pool.forms import reading_of
from terralabel.app.pool.tables import Recording

router = APIRouter(prefix="/projects/{slug}")


@router.get("/pool")
def pool_page(access: Annotator) -> Response:
    return pool_browser(access, wide_plot=False)


def pool_browser(access: Access, wide_plot: bool) -> Response:
    """Its script reads the filter from the address, and asks the API for the samples."""
    with access.read() as db:
        of_rows = bool(reading_of(db, access.project).columns)
        recording = db.scalar(select(Recording.id).filter_by(project_id=access.project.id).limit(1))
    # Rows and frames are named by numbers, and by name 10 comes before 2.
    sort = "added" if of_rows or recording else "name"
    return access.render(
        "annotate/browse/pool.html", wide_plot=wide_plot, of_rows=of_rows, sort=sort
    )
