import json

import numpy as np
from fastapi import APIRouter, Response

from terralabel.app.core.projects.access import Annotator
from terralabel.app.core.web.shapes import Id
from terralabel.app.exchange.exports.formats import export_formats
from terralabel.app.exchange.maps.api import describe
from terralabel.app.exchange.maps.tiles import find_scene, scenes_of
from terralabel.app.pool.tables import Scene
from terralabel.app.readers.scenes.earth import from_pixels, is_placed, lattice, near_meridian

router = APIRouter(prefix="/projects/{slug}")
# Enough to place a pixel of a scene 110 km wide within a metre.
NODES = 33


@router.get("/map")
def map_page(access: Annotator, scene: Id | None = None) -> Response:
    with access.read() as db:
        scenes = scenes_of(db, access.project)
        if not scenes:
            return access.render("exchange/maps/no_scene.html")
        shown = find_scene(db, access.project, scene) if scene else scenes[0]
    wanted = ("geojson", "map-package") if is_placed(shown.layout) else ("masks",)
    return access.render(
        "exchange/maps/map.html",
        scenes=scenes,
        scene=describe(shown),
        lattice=_degrees(shown),
        downloads=[each for each in export_formats().values() if each.name in wanted],
    )


def _degrees(scene: Scene) -> str:
    """As JSON, longitude and latitude on a lattice, from which the page works out any pixel's."""
    if not is_placed(scene.layout):
        return "null"
    nodes = from_pixels(scene.layout, lattice(scene.layout, NODES))
    # Longitudes must not jump at the 180th meridian, unless the scene spans half the Earth.
    unwrapped = near_meridian(nodes[..., 0], np.nanmax(nodes[..., 0]))
    if np.nanmax(unwrapped) - np.nanmin(unwrapped) < 180:
        nodes[..., 0] = unwrapped
    return json.dumps(np.where(np.isnan(nodes), np.array(None), nodes.round(7)).tolist())
