from fastapi import APIRouter, Response

from terralabel.app.annotate.filters.pool_columns import columns_for
from terralabel.app.core.projects.access import Annotator
from terralabel.app.quality.audit.accuracy import LEAST_ANSWERS
from terralabel.app.quality.splits.estimates import split_accuracy, split_choices

router = APIRouter(prefix="/projects/{slug}")


@router.get("/accuracy/split")
def split_page(access: Annotator, by: str = "") -> Response:
    """The Accuracy page loads its section from here."""
    with access.read() as db:
        choices = split_choices(pool := columns_for(access, db))
        by = by if by in choices else next(iter(choices), "")
        split = split_accuracy(pool, by) if by else None
    return access.render(
        "quality/splits/split.html", choices=choices, split=split, least=LEAST_ANSWERS
    )
