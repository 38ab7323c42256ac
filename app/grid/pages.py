from typing import Annotated

from fastapi import APIRouter, Query, Response

from terralabel.app.grid.api import chosen_rows, example_row
from terralabel.app.projects.access import Annotator
from terralabel.app.web.rendering import Tab
from terralabel.app.web.shapes import Id

router = APIRouter(prefix="/projects/{slug}")
TABS = (Tab(20, "Grid", "/grid", "annotator"),)


@router.get("/grid")
def grid_page(
    access: Annotator,
    samples: Annotated[str | None, Query(pattern=r"^[0-9]{1,9}(,[0-9]{1,9})*$")] = None,
    like: Id | None = None,
) -> Response:
    chosen = [int(id_) for id_ in samples.split(",")] if samples else None
    # A link that leads nowhere gets an error page, not a grid that keeps asking.
    chosen_rows(access, chosen)
    if like:
        example_row(access, like)
    return access.render(
        "grid/pool.html", feed=f"{access.api_url}/grid", fields={"samples": chosen, "like": like}
    )
