from fastapi import APIRouter, Response

from terralabel.app.core.projects.access import Reviewer
from terralabel.app.exchange.exports.rows import snapshot
from terralabel.app.exchange.maps.tiles import scenes_of
from terralabel.app.quality.areas.api import DateChoice
from terralabel.app.quality.areas.estimates import LEAST_DRAWS, class_areas

router = APIRouter(prefix="/projects/{slug}")


@router.get("/map/areas")
def areas_page(access: Reviewer, date: DateChoice = None) -> Response:
    with snapshot(access.workspace, access.project.id, None) as now:
        if not scenes_of(now.db, now.project):
            return access.render("exchange/maps/no_scene.html", title="Areas")
        areas = class_areas(now, date, exact=False)
    return access.render("quality/areas/areas.html", areas=areas, least=LEAST_DRAWS)
