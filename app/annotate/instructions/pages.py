from fastapi import APIRouter, Response
from sqlalchemy.orm import Session

from terralabel.app.annotate.instructions.api import MOST_EACH, candidates, examples_by_class
from terralabel.app.core.projects.access import Admin
from terralabel.app.core.projects.classes import load_classes
from terralabel.app.core.projects.tables import LabelClass, Project
from terralabel.app.labels.current import class_counts

router = APIRouter(prefix="/projects/{slug}")


@router.get("/classes")
def classes_page(access: Admin) -> Response:
    with access.read() as db:
        classes = load_classes(db, access.project)
        return access.render(
            "annotate/instructions/classes.html",
            rows=_with_examples(db, access.project),
            counts=class_counts(db, access.project),
            merges=[(each, classes.by_id[each.id]) for each in classes.retired if each.merged_into],
        )


@router.get("/guide")
def guide_page(access: Admin) -> Response:
    with access.read() as db:
        rows = [row for row in _with_examples(db, access.project) if row[2]]
    return access.render("annotate/instructions/guide.html", rows=rows, most=MOST_EACH)


def _with_examples(db: Session, project: Project) -> list[tuple[LabelClass, list[int], list[int]]]:
    """Each class, the samples that were chosen as its examples, and others that could be."""
    chosen = {each.id: ids for each, ids in examples_by_class(db, project)}
    return [
        (each, chosen.get(each.id, []), candidates(db, project, each.id))
        for each in load_classes(db, project).live
    ]
