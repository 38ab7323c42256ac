from urllib.parse import urlencode

from fastapi import APIRouter, Response
from fastapi.responses import RedirectResponse

from terralabel.app.annotate.browse.pages import pool_browser
from terralabel.app.core.projects.access import Annotator
from terralabel.app.core.projects.classes import load_classes

router = APIRouter(prefix="/projects/{slug}")


@router.get("/explore")
def explore_page(access: Annotator) -> Response:
    return pool_browser(access, wide_plot=True)


@router.get("/explore/grid")
def lasso_grid(
    access: Annotator,
    layout: str,
    area: str,
    prediction: int = 0,
    least: float = 0,
    below: float = 1,
) -> Response:
    """A lasso is a filter, and this is the grid for it."""
    terms = {"area": area, "layout": layout}
    if prediction:
        with access.read() as db:
            terms["prediction"] = load_classes(db, access.project).for_label(prediction).name
    if least > 0 or below < 1:
        terms["confidence"] = f"{least}..{min(below, 1)}"
    return RedirectResponse(f"{access.page_url}/grid?{urlencode({'filter': urlencode(terms)})}")
