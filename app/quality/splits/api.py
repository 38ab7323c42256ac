from typing import Annotated

from fastapi import APIRouter, Query

from terralabel.app.annotate.filters.pool_columns import columns_for
from terralabel.app.core.projects.access import Annotator
from terralabel.app.quality.splits.estimates import SplitAccuracy, split_accuracy

router = APIRouter(prefix="/projects/{slug}", tags=["accuracy"])


@router.get("/accuracy/split")
def get_split_accuracy(
    access: Annotator, by: Annotated[str, Query(description="source, group or field.NAME")]
) -> SplitAccuracy:
    """The model's accuracy in each part of the pool, by the blind audit, with 95% intervals."""
    with access.read() as db:
        return split_accuracy(columns_for(access, db), by)
