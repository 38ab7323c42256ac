"""An attempt's report, which is the certificate once it has passed, and its pictures."""

import asyncio
from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter, Path, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse

from terralabel.app.core.projects.access import Access, Annotator
from terralabel.app.core.web.shapes import Id
from terralabel.app.errors import Conflict, NotFound
from terralabel.app.exchange.exports.rows import snapshot
from terralabel.app.pool.display import browser_image, file_image
from terralabel.app.pool.miniatures import miniatures_of
from terralabel.app.pool.tables import Sample
from terralabel.app.quality.areas.figures import Areas
from terralabel.app.quality.certification.advice import advise, claim
from terralabel.app.quality.certification.checks import open_samples, terms_of
from terralabel.app.quality.certification.composition import composition_of
from terralabel.app.quality.certification.downloads import offered_formats
from terralabel.app.quality.certification.freeze import DRAWS
from terralabel.app.quality.certification.history import numbered_attempt
from terralabel.app.quality.certification.pictures import frozen_file, map_count, map_pictures
from terralabel.app.quality.certification.report import report_on
from terralabel.app.quality.certification.status import status_of
from terralabel.app.quality.certification.tables import Check
from terralabel.app.quality.points.picture import point_picture
from terralabel.app.readers.images.pictures import Radiometry
from terralabel.app.readers.images.views import NATURAL
from terralabel.app.readers.storage.places import Unreadable
from terralabel.app.readers.turns import in_turn

router = APIRouter(prefix="/projects/{slug}/finish/{number}")

SIDE = 192
Position = Annotated[int, Path(ge=0, lt=2**31)]


@router.get("")
def report_page(access: Annotator, number: Id) -> Response:
    with snapshot(access.workspace, access.project.id, None) as live:
        db, attempt = live.db, numbered_attempt(live.db, access.project, number)
        return access.render(
            "quality/certification/report.html",
            report=report_on(db, access.project, attempt),
            # The first release froze no name.
            name=attempt.outline.get("name", access.project.name),
            legend={each["name"]: each["color"] for each in attempt.outline["classes"]},
            examples=composition_of(db, access.project, attempt).examples,
            maps=map_count(attempt),
            scenes=len(attempt.outline.get("dates", ())),
            claim=claim(attempt),
            risk=terms_of(attempt).risk,
            open=bool(open_samples(db, attempt)),
            step=advise(status_of(live)) if attempt.state != "passed" else None,
            formats=offered_formats(db, access.project, attempt),
            dated=[Areas.model_validate(each) for each in attempt.outline.get("areas", ())],
            targeted_draws=DRAWS,
        )


@router.get("/samples/{sample_id}")
async def sample_picture(access: Annotator, number: Id, sample_id: Id) -> Response:
    def show() -> Response:
        workspace, project = access.workspace, access.project
        with access.read() as db:
            attempt = numbered_attempt(db, project, number)
            file = frozen_file(workspace, db, project, attempt, sample_id)
            in_pool = db.get(Sample, sample_id) is not None
        radiometry = Radiometry(**attempt.outline.get("radiometry", project.radiometry))
        if not file.is_row:
            miniatures = miniatures_of(workspace, project.id)
            data, media_type = browser_image(file, radiometry, SIDE, NATURAL, miniatures)
        elif file.image:
            data, media_type = file_image(file.read(), radiometry, SIDE, NATURAL)
        elif in_pool:
            return RedirectResponse(f"{access.image_url(sample_id)}?size=128")
        else:
            raise Unreadable("a removed row has no plot")
        return Response(data, media_type=media_type)

    return await _picture(access, show)


@router.get("/points/{position}")
async def point_of_check(access: Annotator, number: Id, position: Position) -> Response:
    def show() -> Response:
        with access.read() as db:
            attempt = numbered_attempt(db, access.project, number)
            check = db.get(Check, (attempt.id, position))
            if check is None or check.x is None or check.y is None:
                raise NotFound(f"This report shows no point {position}.")
            file = frozen_file(access.workspace, db, access.project, attempt, check.sample_id)
        # Reading the region refuses a scene whose pixels have changed.
        file.picture()
        assert file.tile
        return Response(
            point_picture(file.tile.scene, check.x, check.y, wide=True), media_type="image/png"
        )

    return await _picture(access, show)


@router.get("/maps/{position}")
async def map_picture(access: Annotator, number: Id, position: Position) -> Response:
    def show() -> Response:
        with access.read() as db:
            attempt = numbered_attempt(db, access.project, number)
            if position >= map_count(attempt):
                raise NotFound(f"This report shows no map {position}.")
            data = map_pictures(access.workspace, db, attempt)[position]
        return Response(data, media_type="image/png")

    return await _picture(access, show)


async def _picture(access: Access, show: Callable[[], Response]) -> Response:
    """A file that is gone or changed gives a picture that says so, and the report stays whole."""
    try:
        return await asyncio.wrap_future(await run_in_threadpool(in_turn, show))
    except (Unreadable, Conflict):
        root = access.request.scope["root_path"]
        return RedirectResponse(f"{root}/static/quality/certification/gone.svg")
