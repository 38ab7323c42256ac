from typing import Annotated

from fastapi import APIRouter, Query, Response
from sqlalchemy import select

from terralabel.app.annotate.grid.api import chosen_rows, example_row
from terralabel.app.core.projects.access import Annotator
from terralabel.app.core.web.shapes import Id
from terralabel.app.labels.current import with_label
from terralabel.app.pool.tables import Sample

router = APIRouter(prefix="/projects/{slug}")


@router.get("/grid")
def grid_page(
    access: Annotator,
    samples: Annotated[str | None, Query(pattern=r"^[0-9]{1,9}(,[0-9]{1,9})*$")] = None,
    like: Id | None = None,
    hunted: Id | None = None,
) -> Response:
    """With `like`, a hunt for the class `hunted`, or else for the class of that sample's label."""
    chosen = [int(id_) for id_ in samples.split(",")] if samples else None
    # A link that leads nowhere gets an error page, not a grid that keeps asking.
    chosen_rows(access, chosen)
    if like:
        example_row(access, like)
        label = with_label(select(Sample.id), Sample.content_id).where(Sample.id == like)
        with access.read() as db:
            hunted = hunted or db.execute(label).one().class_id
    return access.render(
        "annotate/grid/hunt.html" if like else "annotate/grid/pool.html",
        feed=f"{access.api_url}/grid",
        fields={"samples": chosen, "like": like},
        hunted=hunted,
    )
