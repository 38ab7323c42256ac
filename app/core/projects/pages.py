from fastapi import APIRouter, Response

from terralabel.app.core.projects.access import Reader
from terralabel.app.core.projects.classes import load_classes

router = APIRouter(prefix="/projects/{slug}")


@router.get("/classes.css")
def class_colors(access: Reader) -> Response:
    """`.class-ID` sets `--class-color`. The content security policy allows no inline styles."""
    with access.read() as db:
        colors = load_classes(db, access.project).by_id
    rules = "".join(f".class-{id_}{{--class-color:{each.color}}}\n" for id_, each in colors.items())
    return Response(rules, media_type="text/css", headers={"Cache-Control": "no-store"})
