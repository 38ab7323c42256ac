"""Give many samples one label. As a grid's, it is a glance and never passes for a closer look."""

import hashlib
from collections import Counter
from typing import Annotated, Self

from pydantic import Field, model_validator
from sqlalchemy.orm import Session

from terralabel.app.annotate.filters.selections import ManySamples, chosen_ids
from terralabel.app.annotate.grid.next_tiles import MOST_TILES
from terralabel.app.core.projects.access import Access
from terralabel.app.core.web.shapes import Shape
from terralabel.app.labels.api import contents_of
from terralabel.app.labels.bulk import BULK_BATCH, blind_contents, has_batch
from terralabel.app.labels.bulk_verdict import BulkVerdict
from terralabel.app.labels.current import CurrentLabel, labels_of
from terralabel.app.labels.log import Entry, Kind, record
from terralabel.app.labels.origin import BULK_ORIGINS, Origin


class BulkLabelsIn(BulkVerdict, ManySamples):
    """`samples` or a `filter`, with one of `class`, `class_id` and `unusable`."""

    @model_validator(mode="after")
    def names_its_samples(self) -> Self:
        if (self.samples is None) == (self.filter is None):
            raise ValueError("give exactly one of samples and filter")
        return self


class BulkLabelsOut(Shape):
    """Counts of the chosen samples. Those that are identical to one get its label too."""

    batch: str
    labeled: int = 0
    unchanged: Annotated[int, Field(description="They had this label already")] = 0
    kept: Annotated[int, Field(description="They keep another label; `note` says why")] = 0
    note: str | None = None
    repeated: Annotated[bool, Field(description="The `key` was sent before")] = False


def label_many(access: Access, body: BulkLabelsIn) -> BulkLabelsOut:
    batch = BULK_BATCH + hashlib.sha256(body.key.encode()).hexdigest()[:24]
    repeated = BulkLabelsOut(batch=batch, repeated=True)
    # Checked ahead of the count, which the first request has changed.
    with access.read() as db:
        if has_batch(db, access.project, access.user.id, batch):
            return repeated
    ids = set(chosen_ids(access, body))
    with access.write() as db:
        if has_batch(db, access.project, access.user.id, batch):
            return repeated
        return _store(access, db, body, ids, batch)


def _store(
    access: Access, db: Session, body: BulkLabelsIn, ids: set[int], batch: str
) -> BulkLabelsOut:
    class_id = body.live_class_id(db, access.project)
    kind: Kind = "label" if class_id else "unusable"
    samples = Counter(contents_of(db, access.project, ids).values())
    before, blind = labels_of(db, samples), blind_contents(db, access.project)
    unchanged = {id_ for id_, label in before.items() if label.class_id == class_id}
    # A reviewer who picks a screenful by hand has looked at each, as when correcting a grid.
    may_rule = access.may("reviewer") and body.filter is None and len(ids) <= MOST_TILES
    entries = [
        Entry(f"{batch}-{id_}", kind, id_, class_id, origin=origin, batch=batch)
        for id_ in sorted(samples.keys() - unchanged - blind)
        if (origin := _origin(before.get(id_), access.user.id, may_rule))
    ]
    record(db, access.project, access.user.id, entries)
    # A glance gives way where a colleague's vote is among those behind the label.
    contested = labels_of(db, [e.content_id or 0 for e in entries if e.content_id in before])
    lost = {id_ for id_, label in contested.items() if label.class_id != class_id}
    labeled = sum(samples[e.content_id or 0] for e in entries if e.content_id not in lost)
    same = sum(samples[id_] for id_ in unchanged)
    kept = len(ids) - labeled - same
    note = (
        f"{kept:,} {'was' if kept == 1 else 'were'} left alone: a label for many does not replace "
        "a blind check or a colleague's closer look. Open a sample to change it."
    )
    return BulkLabelsOut(
        batch=batch, labeled=labeled, unchanged=same, kept=kept, note=note if kept else None
    )


def _origin(old: CurrentLabel | None, user_id: int, may_rule: bool) -> Origin | None:
    """That of the label that replaces `old`, or None if it is kept."""
    if old is None or old.how in BULK_ORIGINS:
        return Origin.GRID
    if old.user_id == user_id and old.how in (Origin.SINGLE, Origin.IMPORT):
        return Origin.GRID
    return Origin.REVIEW if may_rule else None
