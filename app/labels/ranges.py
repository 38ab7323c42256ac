"""Which labels a range of frames may replace. Nobody looked at its frames one by one."""

from collections.abc import Collection
from typing import Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from terralabel.app.core.database import NOW, in_batches
from terralabel.app.core.projects.tables import Project
from terralabel.app.labels.origin import DISPUTED, Origin
from terralabel.app.labels.tables import Label, Lease

# close: the user's own closer look, which a range of that frame alone replaces. firm: none does.
Kept = Literal["close", "firm"]


def kept_from_ranges(
    db: Session, project: Project, user_id: int, content_ids: Collection[int], *, reviews: bool
) -> dict[int, Kept]:
    """By content id. A range replaces the user's own bulk labels, or anyone's if they `reviews`.

    It shows the model's guesses, so it never touches what was, or is being, asked blind.
    """
    kept: dict[int, Kept] = {}
    labels = select(Label.content_id, Label.user_id, Label.how, Label.held_out)
    for ids in in_batches(list(content_ids)):
        for id_, author, how, held_out in db.execute(labels.where(Label.content_id.in_(ids))):
            if held_out or how in (DISPUTED, Origin.REVIEW) or Origin(how).is_blind:
                kept[id_] = "firm"
            elif not Origin(how).is_bulk:
                kept[id_] = "close" if author == user_id else "firm"
            elif author != user_id and not reviews:
                kept[id_] = "firm"
    asked = select(Lease.content_id).where(
        Lease.project_id == project.id,
        Lease.expires_at > NOW,
        Lease.how.in_([origin for origin in Origin if origin.is_blind]),
    )
    return kept | dict.fromkeys(db.scalars(asked), "firm")
