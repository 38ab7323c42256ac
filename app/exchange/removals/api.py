from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from terralabel.app.core.projects.access import Admin
from terralabel.app.core.web.shapes import Id, Listing, Paged, Shape
from terralabel.app.exchange.removals.actions import impact_of, standing_removals, undo_removal
from terralabel.app.exchange.removals.choices import Choice, remove_chosen, selection_of

router = APIRouter(prefix="/projects/{slug}/removals", tags=["pool"])


class ImpactOut(Shape):
    samples: int
    labels: Annotated[int, Field(description="Those that no other sample in the pool shares")]


class RemovalPreview(ImpactOut):
    description: str


class RemovalOut(RemovalPreview):
    id: int
    created_at: float


@router.post("/preview")
def preview_removal(access: Admin, choice: Choice) -> RemovalPreview:
    """Count what would be removed, and change nothing."""
    choice = choice.settled(access)
    with access.read() as db:
        chosen = selection_of(db, access.project, choice)
        samples, labels, _ = impact_of(db, access.project, chosen.which)
    return RemovalPreview(samples=samples, labels=labels, description=chosen.description)


@router.post("", status_code=201)
def remove_samples(access: Admin, choice: Choice) -> RemovalOut:
    """Take a source, a scene or samples out of the pool. Later imports leave them out too."""
    choice = choice.settled(access)
    with access.write() as db:
        return RemovalOut.model_validate(remove_chosen(db, access.project, choice))


@router.get("")
def list_removals(access: Admin, window: Paged) -> Listing[RemovalOut]:
    """Those that can be undone, newest first."""
    (before,) = window.position()
    with access.read() as db:
        found = [r for r in standing_removals(db, access.project) if not before or r.id < before]
        return window.listing([RemovalOut.model_validate(r) for r in found], lambda r: r.id)


@router.post("/{removal_id}/undo")
def put_back(access: Admin, removal_id: Id) -> ImpactOut:
    """Put the samples back, with their ids and labels."""
    with access.write() as db:
        return ImpactOut.model_validate(undo_removal(db, access.project, removal_id))
