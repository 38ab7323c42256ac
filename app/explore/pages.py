from typing import Annotated

from fastapi import APIRouter, Query, Response

from terralabel.app.explore.api import AREA, required_layout
from terralabel.app.projects.access import Annotator
from terralabel.app.web.rendering import Tab

router = APIRouter(prefix="/projects/{slug}")
TABS = (Tab(30, "Explore", "/explore", "annotator"),)


@router.get("/explore")
def explore_page(access: Annotator) -> Response:
    return access.render("explore/explore.html")


@router.get("/explore/grid")
def lasso_page(
    access: Annotator, layout: str, area: Annotated[str, Query(pattern=AREA)]
) -> Response:
    with access.read() as db:
        required_layout(db, access.project, layout)
    return access.render(
        "explore/lasso.html",
        feed=f"{access.api_url}/layout/grid",
        fields={"layout": layout, "area": area},
    )
