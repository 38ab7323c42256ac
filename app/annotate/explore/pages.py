from typing import Annotated

from fastapi import APIRouter, Query, Response

from terralabel.app.annotate.explore.api import AREA, required_layout
from terralabel.app.annotate.explore.legend import points_under
from terralabel.app.core.arrays import unpack_arrays
from terralabel.app.core.projects.access import Annotator

router = APIRouter(prefix="/projects/{slug}")


@router.get("/explore")
def explore_page(access: Annotator) -> Response:
    return access.render("annotate/explore/explore.html")


@router.get("/explore/grid")
def lasso_page(
    access: Annotator,
    layout: str,
    area: Annotated[str, Query(pattern=AREA)],
    model: Annotated[int | None, Query(ge=0, lt=2**31)] = None,
    prediction: Annotated[int | None, Query(ge=0, lt=2**31)] = None,
    least: float = 0,
    below: float = 2,
) -> Response:
    """`model` comes with one entry of the legend: a `prediction`, or a band of confidence."""
    only = None
    with access.read() as db:
        stored = required_layout(db, access.project, layout)
        if model is not None:
            size = len(unpack_arrays(stored.arrays)["samples"])
            only = points_under(db, access.project, model, size, prediction, (least, below))
    return access.render(
        "annotate/explore/lasso.html",
        feed=f"{access.api_url}/layout/grid",
        fields={"layout": layout, "area": area, "only": only},
    )
