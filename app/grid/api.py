from typing import Annotated

import numpy as np
from fastapi import APIRouter
from pydantic import Field

from terralabel.app import limits
from terralabel.app.errors import Problem
from terralabel.app.grid.screens import SCREEN, Screen, deal_screen, ordinals_of
from terralabel.app.pool.samples import find_sample
from terralabel.app.pool.tables import Content
from terralabel.app.projects.access import Access, Annotator
from terralabel.app.projects.classes import load_classes
from terralabel.app.web.shapes import Body, Id, Shape
from terralabel.models.neighbors.arrays import Integers

router = APIRouter(prefix="/projects/{slug}", tags=["grid"])

MOST_TILES = 200
MOST_CHOSEN = 500_000

SampleIds = Annotated[list[Id], Field(max_length=limits.LIST_LENGTH)]


class ScreenIn(Body):
    """What the grid page sends to its feed."""

    count: Annotated[int, Field(ge=1, le=MOST_TILES)] = SCREEN
    holding: Annotated[SampleIds | None, Field(description="Samples that you still have")] = None
    passed: SampleIds = Field(default_factory=list, description="Samples not to deal")


class GridIn(ScreenIn):
    samples: Annotated[
        list[Id] | None, Field(max_length=MOST_CHOSEN, description="Deal only from these")
    ] = None
    like: Annotated[Id | None, Field(description="Deal the samples most like this one")] = None


class TileOut(Shape):
    id: int
    name: str
    image_url: str
    confidence: float | None
    alternatives: Annotated[list[int], Field(description="Class ids, likeliest first")]


class ScreenOut(Shape):
    items: list[TileOut]
    class_name: Annotated[str | None, Field(alias="class", description="The proposed class")]
    class_id: int | None
    reason: Annotated[str, Field(description="`doubtful`, `cluster` or `like`")]
    left: Annotated[int, Field(description="Free samples that later screens can hold")]


@router.post("/grid")
def deal_grid(access: Annotator, body: GridIn | None = None) -> ScreenOut:
    """A screen of unlabeled look-alikes under one proposed class, leased to the caller.

    Send the tiles that you confirm to `labels` with `how` "grid", those that you correct without
    `how`, and all with one `batch`, which an `undo` takes back whole.
    """
    body, among, like = body or GridIn(), None, None
    with access.read() as db:
        if body.samples is not None:
            among = ordinals_of(db, access.project, np.unique(body.samples).tolist())
            if len(among) < len(set(body.samples)):
                raise Problem("Some of these samples are not in this project.")
        if body.like:
            like = db.get_one(
                Content, find_sample(db, access.project, body.like).content_id
            ).ordinal
    return answer(access, body, among=among, like=like)


def answer(
    access: Access, body: ScreenIn, *, among: Integers | None = None, like: int | None = None
) -> ScreenOut:
    """Deal a screen for any route that feeds the grid page."""
    screen = deal_screen(
        access.workspace,
        access.project,
        access.user.id,
        count=body.count,
        among=among,
        like=like,
        holding=body.holding,
        passed=body.passed,
    )
    return screen_out(access, screen)


def screen_out(access: Access, screen: Screen) -> ScreenOut:
    with access.read() as db:
        class_name = load_classes(db, access.project).name_of(screen.class_id)
    items = [
        TileOut(
            id=tile.sample_id,
            name=tile.name,
            image_url=access.image_url(tile.sample_id),
            confidence=tile.confidence,
            alternatives=tile.alternatives,
        )
        for tile in screen.tiles
    ]
    return ScreenOut(
        items=items,
        class_name=class_name,
        class_id=screen.class_id,
        reason=screen.reason,
        left=screen.left,
    )
