from fastapi import APIRouter, Response

from terralabel.app.maps.api import describe, get_areas
from terralabel.app.maps.areas import LEAST_DRAWS, amount
from terralabel.app.maps.tiles import find_scene, scenes_of
from terralabel.app.projects.access import Annotator, Reviewer
from terralabel.app.web.rendering import Tab
from terralabel.app.web.shapes import Id

router = APIRouter(prefix="/projects/{slug}")
TABS = (Tab(35, "Map", "/map", "annotator"),)


@router.get("/map")
def map_page(access: Annotator, scene: Id | None = None) -> Response:
    with access.read() as db:
        scenes = scenes_of(db, access.project)
        if not scenes:
            return access.render("maps/no_scene.html")
        shown = find_scene(db, access.project, scene) if scene else scenes[0]
    return access.render("maps/map.html", scenes=scenes, scene=describe(shown))


@router.get("/map/areas")
def areas_page(access: Reviewer) -> Response:
    return access.render(
        "maps/areas.html", areas=get_areas(access), amount=amount, least=LEAST_DRAWS
    )
