"""Which labels a range of frames may replace. Nobody looked at its frames one by one."""

from collections.abc import Collection
from typing import Literal

from sqlalchemy.orm import Session

from terralabel.app.core.projects.tables import Project
from terralabel.app.labels.bulk import blind_contents
from terralabel.app.labels.current import labels_of
from terralabel.app.labels.origin import BULK_ORIGINS, Origin

# close: the user's own closer look, which a range of that frame alone replaces. firm: none does.
Kept = Literal["close", "firm"]


def kept_from_ranges(
    db: Session, project: Project, user_id: int, content_ids: Collection[int], *, reviews: bool
) -> dict[int, Kept]:
    """By content id. A range replaces the user's own bulk labels, and a reviewer's anyone's.

    It shows the model's guesses, so it never touches what was, or is being, asked blind.
    """
    kept: dict[int, Kept] = {}
    for id_, label in labels_of(db, content_ids).items():
        is_own = label.user_id == user_id
        if label.how not in BULK_ORIGINS or not (is_own or reviews):
            is_close = is_own and label.how in (Origin.SINGLE, Origin.IMPORT)
            kept[id_] = "close" if is_close else "firm"
    return kept | dict.fromkeys(blind_contents(db, project), "firm")
