from fastapi import APIRouter, Response

from terralabel.app.annotate.instructions.api import candidates, examples_by_class
from terralabel.app.core.projects.access import Admin
from terralabel.app.core.projects.classes import load_classes

router = APIRouter(prefix="/projects/{slug}")


@router.get("/guide")
def guide_page(access: Admin) -> Response:
    project = access.project
    with access.read() as db:
        chosen = {each.id: ids for each, ids in examples_by_class(db, project)}
        rows = [
            (each, chosen.get(each.id, []), candidates(db, project, each.id))
            for each in load_classes(db, project).live
        ]
    return access.render("annotate/instructions/guide.html", rows=[row for row in rows if row[2]])
