"""Choose the next page of the grid, and lease its tiles.

Tiles are leased as single samples, which is the origin of one that its annotator corrects.
Those that are confirmed all at once are sent back with `how` "grid".
"""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from terralabel.app.annotate.filters.pool_columns import current_labels
from terralabel.app.annotate.queue.api import SampleIds
from terralabel.app.core.database import in_batches
from terralabel.app.core.projects.access import Access
from terralabel.app.core.projects.classes import load_classes
from terralabel.app.core.projects.tables import Project
from terralabel.app.core.web.shapes import Body, Shape
from terralabel.app.features.index import newest_index
from terralabel.app.labels import leases
from terralabel.app.labels.origin import Origin
from terralabel.app.learning.pool_state import PoolState, load_pool_state
from terralabel.app.learning.spaces import leading_index
from terralabel.app.learning.versions import newest_version
from terralabel.app.pool.samples import first_samples
from terralabel.app.pool.tables import Content, Sample
from terralabel.models.arrays import Integers
from terralabel.models.grid import cluster_core, likely_classes, most_like, most_uncertain
from terralabel.models.neighbors.index import PoolIndex

PAGE_TILES = 48
MOST_TILES = 200
# While a class has no label, clusters are dealt in search of it, up to this many labels a class.
SEARCH_LABELS = 100


class GridPageIn(Body):
    """What the grid sends to any route that feeds it."""

    count: Annotated[int, Field(ge=1, le=MOST_TILES)] = PAGE_TILES
    holding: Annotated[SampleIds | None, Field(description="Samples that you still have")] = None
    passed: SampleIds = Field(default_factory=list, description="Samples not to deal")


class TileOut(Shape):
    id: int
    name: str
    image_url: str
    confidence: float | None
    alternatives: Annotated[list[int], Field(description="Class ids, likeliest first")]


class GridPageOut(Shape):
    items: list[TileOut]
    class_name: Annotated[str | None, Field(alias="class", description="The proposed class")]
    class_id: int | None
    reason: Annotated[str, Field(description="`doubtful`, `cluster` or `like`")]
    left: Annotated[int, Field(description="Free samples that later screens can hold")]
    note: Annotated[str | None, Field(description="Shown above the screen")] = None


def deal_page(
    access: Access, body: GridPageIn, *, among: Integers | None = None, like: int | None = None
) -> GridPageOut:
    """Unlabeled look-alikes, now leased to the user; none only if none is free.

    `among` limits the choice to these ordinals, and `like` asks for those nearest an indexed one.
    If `body.holding` is given, the user's other leases are dealt last, as left behind by a closed
    page. Call it outside any transaction.
    """
    project, user_id = access.project, access.user.id
    while True:
        with access.read() as db:
            if not (record := newest_index(db, project.id)):
                break
            labels = current_labels(access.workspace, db, project)
            state = load_pool_state(db, project, newest_version(db, project), record.size, labels)
            unwanted = ordinals_of(db, project, [*body.passed, *(body.holding or ())])
            wanted = ~_mask(unwanted, record.size)
            if among is not None:
                wanted &= _mask(among, record.size)
            wanted &= ~_mask(leases.near_colleagues_ordinals(db, project, user_id), record.size)
            leased = _mask(leases.leased_ordinals(db, project), record.size)
            free, retaker = _candidates(
                db, project, user_id, wanted, labels.ordinals, body.holding is not None
            )
            classes = load_classes(db, project)
        if not len(free):
            break
        index = leading_index(access.workspace, record)
        seen = np.flatnonzero(leased | (state.labels != 0))
        rows, reason = _choose(index, state, free, seen, body.count, among is None, like)
        if tiles := _lease_tiles(access, rows, retaker):
            # A model that lacks classes would propose a wrong one with full confidence.
            class_id = None if reason == "cluster" else _propose(index, state, rows, tiles, like)
            if reason == "doubtful":
                # Tiles with the same runner-up stand together, so that one drag corrects several.
                tiles.sort(key=lambda tile: (tile.alternatives[1:2], -(tile.confidence or 0)))
            name, left = classes.name_of(class_id), len(free) - len(rows)
            return GridPageOut(
                items=tiles, class_name=name, class_id=class_id, reason=reason, left=left
            )
    return GridPageOut(items=[], class_name=None, class_id=None, reason="", left=0)


def ordinals_of(db: Session, project: Project, sample_ids: Sequence[int]) -> Integers:
    """Ids that are not this project's are left out."""
    query = select(Content.ordinal, Content.project_id).join(Sample)
    return np.array(
        [
            ordinal
            for ids in in_batches(sample_ids)
            for ordinal, owner in db.connection().execute(query.where(Sample.id.in_(ids)))
            if owner == project.id
        ],
        np.int64,
    )


def _mask(rows: Integers, size: int) -> NDArray[np.bool_]:
    mask = np.zeros(size, bool)
    mask[rows[rows < size]] = True
    return mask


def _candidates(
    db: Session,
    project: Project,
    user_id: int,
    wanted: NDArray[np.bool_],
    decided: Integers,
    leftovers: bool,
) -> tuple[Integers, int | None]:
    """Fresh contents; or else skipped ones; or else the user's leftovers, with them as retaker."""
    size = len(wanted)
    free = wanted & leases.free_mask(db, project, size, decided=decided)
    fresh = free & ~_mask(leases.skipped_ordinals(db, project, user_id), size)
    if free.any() or not leftovers:
        return np.flatnonzero(fresh if fresh.any() else free), None
    return np.flatnonzero(wanted & leases.free_mask(db, project, size, user_id, decided)), user_id


def _lease_tiles(access: Access, rows: Integers, retaker: int | None) -> list[TileOut]:
    """A tile for each ordinal, or none at all if one was taken meanwhile."""
    project, seconds = access.project, access.workspace.settings.lease_seconds
    query = select(Content.ordinal, Content.id).where(
        Content.project_id == project.id, Content.ordinal.in_(rows.tolist())
    )
    with access.write() as db:
        ids = dict(db.execute(query.where(leases.is_free(retaker))).all())
        samples = first_samples(db, list(ids.values()))
        if len(samples) < len(rows):
            return []
        leases.grant(db, project, access.user.id, dict.fromkeys(samples, Origin.SINGLE), seconds)
    return [
        TileOut(
            id=s.id, name=s.name, image_url=access.image_url(s.id), confidence=None, alternatives=[]
        )
        for s in (samples[ids[row]] for row in rows.tolist())
    ]


def _choose(
    index: PoolIndex,
    state: PoolState,
    free: Integers,
    seen: Integers,
    count: int,
    whole_pool: bool,
    like: int | None,
) -> tuple[Integers, str]:
    """The ordinals for one page, and the reason for them."""
    if like is not None:
        return most_like(index, like, free, count), "like"
    taught = state.taught[state.taught > 0]
    found = len(np.unique(taught))
    searching = found < state.class_count and len(taught) < SEARCH_LABELS * state.class_count
    guessed = free[: np.searchsorted(free, state.predicted)]
    if found < 2 or not len(guessed) or (searching and whole_pool):
        return cluster_core(index, free, seen, count), "cluster"
    return most_uncertain(index, guessed, state.guesses, state.confidence, count), "doubtful"


def _propose(
    index: PoolIndex, state: PoolState, rows: Integers, tiles: list[TileOut], like: int | None
) -> int | None:
    """Give each tile its likely classes, and return the commonest guess."""
    hunted = [] if like is None else [int(state.labels[like])]
    for tile, row, ids in zip(tiles, rows, likely_classes(index, rows, state.classes), strict=True):
        guess = int(state.guesses[row])
        tile.confidence = round(float(state.confidence[row]), 4) if guess else None
        tile.alternatives = [int(id_) for id_ in dict.fromkeys([*hunted, guess, *ids]) if id_ > 0]
    return int(np.bincount(state.guesses[rows]).argmax()) or None
