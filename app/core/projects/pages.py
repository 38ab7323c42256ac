from fastapi import APIRouter, Response

from terralabel.app.core.projects.access import Admin, Reader
from terralabel.app.core.projects.classes import load_classes

router = APIRouter(prefix="/projects/{slug}")


@router.get("/classes")
def classes_page(access: Admin) -> Response:
    with access.read() as db:
        classes = load_classes(db, access.project)
        merges = [(each, classes.by_id[each.id]) for each in classes.retired if each.merged_into]
        return access.render("core/projects/classes.html", classes=classes.live, merges=merges)


@router.get("/classes.css")
def class_colors(access: Reader) -> Response:
    """`.class-ID` sets `--class-color`. The content security policy allows no inline styles."""
    with access.read() as db:
        colors = load_classes(db, access.project).by_id
    rules = "".join(f".class-{id_}{{--class-color:{each.color}}}\n" for id_, each in colors.items())
    return Response(rules, media_type="text/css", headers={"Cache-Control": "no-store"})
