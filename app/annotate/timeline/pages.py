from collections import Counter

from fastapi import APIRouter, Response

from terralabel.app.annotate.timeline.api import NO_RECORDING, timeline_heads
from terralabel.app.core.projects.access import Annotator
from terralabel.app.core.web.shapes import Id
from terralabel.app.errors import NotFound

router = APIRouter(prefix="/projects/{slug}")


@router.get("/timeline")
def timeline_page(access: Annotator, recording: Id | None = None) -> Response:
    with access.read() as db:
        recordings = timeline_heads(db, access.project)
    if not recordings:
        return access.render("annotate/timeline/no_recording.html")
    chosen = next((each for each in recordings if recording in (None, each.id)), None)
    if chosen is None:
        raise NotFound(NO_RECORDING.format(recording))
    names = Counter(each.name for each in recordings)
    return access.render(
        "annotate/timeline/timeline.html",
        recordings=recordings,
        chosen=chosen,
        shared_names={name for name, count in names.items() if count > 1},
    )
