from collections import Counter, defaultdict
from typing import Annotated

from fastapi import APIRouter, Query, Response
from sqlalchemy import func, select

from terralabel.app.core.projects.access import Admin
from terralabel.app.core.web.shapes import Id, Paged
from terralabel.app.errors import Problem
from terralabel.app.exchange.removals.actions import standing_removals
from terralabel.app.exchange.removals.api import preview_removal
from terralabel.app.exchange.removals.choices import Choice
from terralabel.app.pool.source_names import source_names
from terralabel.app.pool.tables import SCENE_HAS_TILES, Sample, Scene, Source

router = APIRouter(prefix="/projects/{slug}")

PICTURES = 11


@router.get("/sources")
def sources_page(access: Admin, window: Paged) -> Response:
    (after,) = window.position()
    count = select(func.count()).where(Sample.source_id == Source.id).scalar_subquery()
    counted = select(Source, count).where(Source.project_id == access.project.id)
    in_pool = select(Scene).where(Scene.project_id == access.project.id, SCENE_HAS_TILES)
    with access.read() as db:
        names, removals = source_names(db, access.project), standing_removals(db, access.project)
        # By name, since the batches of one upload share theirs.
        sources, samples, scenes = dict[str, Source](), Counter[str](), defaultdict(list)
        for source, number in db.execute(counted.order_by(Source.id)):
            if number:
                sources.setdefault(names[source.id], source)
                samples[names[source.id]] += number
        for scene in db.scalars(in_pool.order_by(Scene.name)):
            scenes[names[scene.source_id]].append(scene)
        rows = [(name, each, samples[name]) for name, each in sources.items() if each.id > after]
        listing = window.listing(rows, lambda row: row[1].id)
        first = select(Sample.id).limit(PICTURES)
        pictures = {
            source.id: db.scalars(first.filter_by(source_id=source.id)).all()
            for _, source, _ in listing.items
        }
    return access.render(
        "exchange/removals/sources.html",
        sources=listing,
        pictures=pictures,
        scenes=scenes,
        removals=removals,
    )


@router.get("/sources/remove")
def confirmation_page(
    access: Admin,
    source: Id | None = None,
    scene: Id | None = None,
    sample: Annotated[list[Id] | None, Query()] = None,
) -> Response:
    if [source, scene, sample].count(None) != 2:
        raise Problem("Choose a source, a scene or some samples to remove.")
    choice = Choice(source=source, scene=scene, samples=sample)
    preview, fields = preview_removal(access, choice), choice.model_dump(exclude_none=True)
    return access.render("exchange/removals/confirm.html", preview=preview, fields=fields)
