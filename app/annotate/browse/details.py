"""All that is known of one sample."""

from typing import Annotated

import numpy as np
from pydantic import Field
from sqlalchemy.orm import Session

from terralabel.app.annotate.browse.copy_sets import MOST_SHOWN
from terralabel.app.annotate.browse.samples import SampleOut, samples_out
from terralabel.app.annotate.filters.pool_columns import PoolColumns, columns_for
from terralabel.app.annotate.team.api import EventOut, history_of
from terralabel.app.core.projects.access import Access
from terralabel.app.features.index import newest_index
from terralabel.app.labels.current import labels_of
from terralabel.app.learning.spaces import leading_index
from terralabel.app.pool.samples import content_ids_at, find_sample, first_samples
from terralabel.app.pool.tables import Content

LOOK_ALIKES = 12


class SampleDetails(SampleOut):
    group: str | None = None
    how: str | None = None
    annotator: Annotated[str | None, Field(description="For reviewers, or if it is you")] = None
    labeled_at: float | None = None
    event: Annotated[int, Field(description="Send it as `seen` with a new label")] = 0
    history: Annotated[list[EventOut] | None, Field(description="For reviewers")] = None
    similar: list[SampleOut]
    same: Annotated[list[SampleOut], Field(description="Its identical and near copies")]


def details_of(access: Access, db: Session, sample_id: int) -> SampleDetails:
    content_id, pool = (
        find_sample(db, access.project, sample_id).content_id,
        columns_for(access, db),
    )
    similar = _look_alikes(pool, db.get_one(Content, content_id).ordinal)
    group, same = None, list[int]()
    for row in pool.catalog.rows_of([sample_id]):
        if code := int(pool.catalog.groups.codes[row]):
            group = pool.catalog.groups.text(code)
        if number := pool.copy_sets[row]:
            ids = pool.catalog.ids[pool.copy_sets == number]
            same = ids[ids != sample_id][:MOST_SHOWN].tolist()
    found = samples_out(access, db, pool.version, list({sample_id, *similar, *same}))
    by_id = {sample.id: sample for sample in found}
    details = SampleDetails(
        **dict(by_id[sample_id]),
        group=group,
        similar=[by_id[id_] for id_ in similar],
        same=[by_id[id_] for id_ in same if id_ in by_id],
    )
    history = history_of(db, access.project, content_id)
    if access.may("reviewer"):
        details.history = history
    if label := labels_of(db, [content_id]).get(content_id):
        verdict = next(event for event in history if event.number == label.event_number)
        details.how, details.event, details.labeled_at = (
            label.how,
            verdict.number,
            verdict.created_at,
        )
        if access.may("reviewer") or label.user_id == access.user.id:
            details.annotator = verdict.user
    return details


def _look_alikes(pool: PoolColumns, ordinal: int) -> list[int]:
    record = newest_index(pool.db, pool.project.id)
    if record is None or ordinal >= record.size:
        return []
    linked = leading_index(pool.workspace, record).neighbors[ordinal]
    near = np.delete(linked, linked == ordinal).tolist()
    contents = content_ids_at(pool.db, pool.project, near)
    samples = first_samples(pool.db, list(contents.values()))
    return [samples[contents[n]].id for n in near if contents[n] in samples][:LOOK_ALIKES]
