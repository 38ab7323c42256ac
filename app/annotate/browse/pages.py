from fastapi import APIRouter, Response

from terralabel.app.core.projects.access import Access, Annotator
from terralabel.app.pool.forms import reading_of

router = APIRouter(prefix="/projects/{slug}")


@router.get("/pool")
def pool_page(access: Annotator) -> Response:
    return pool_browser(access, wide_plot=False)


def pool_browser(access: Access, wide_plot: bool) -> Response:
    """Its script reads the filter from the address, and asks the API for the samples."""
    with access.read() as db:
        of_rows = bool(reading_of(db, access.project).columns)
    # Rows are named by numbers, and by name 10 comes before 2.
    sort = "added" if of_rows else "name"
    return access.render(
        "annotate/browse/pool.html", wide_plot=wide_plot, of_rows=of_rows, sort=sort
    )
