"""A sample as the pool's lists show it."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from terralabel.app.annotate.viewer.labeled_thumbnails import Thumbnail
from terralabel.app.annotate.viewer.region_place import RegionPlace
from terralabel.app.core.database import in_batches
from terralabel.app.core.projects.access import Access
from terralabel.app.core.projects.classes import load_classes
from terralabel.app.labels.current import scan_samples
from terralabel.app.labels.origin import DISPUTED
from terralabel.app.learning.predictions import predictions_at
from terralabel.app.learning.tables import ModelVersion
from terralabel.app.pool.fields import FieldValue, field_names, named
from terralabel.app.pool.samples import region_places
from terralabel.app.pool.source_names import source_names, with_table
from terralabel.app.pool.tables import Copies, Sample


class SampleOut(Thumbnail, RegionPlace):
    source_name: str
    fields: dict[str, FieldValue]
    disputed: bool
    prediction: str | None = None
    confidence: float | None = None
    copies: Annotated[int, Field(description="Samples that are identical, with this one")]


def samples_out(
    access: Access, db: Session, version: ModelVersion | None, ids: Sequence[int]
) -> list[SampleOut]:
    """In the order of the ids, which must be this project's."""
    project, rows, copies = access.project, dict[int, Any](), dict[int, int]()
    counted = select(Sample.id, Copies.samples).join(Copies, Copies.content_id == Sample.content_id)
    for some in in_batches(ids):
        found = scan_samples(db, project, among=Sample.id.in_(some), batch=len(some))
        rows |= {row.id: row for row in next(found, ())}
        copies |= dict(db.connection().execute(counted.where(Sample.id.in_(some))).all())
    classes, places = load_classes(db, project), region_places(db, ids)
    sources, fields, names = (
        source_names(db, project),
        field_names(db, project),
        classes.live_names(),
    )
    guesses = predictions_at(db, version, [row.ordinal for row in rows.values()])
    samples = []
    for row in filter(None, map(rows.get, ids)):
        sample = SampleOut(
            id=row.id,
            name=row.name,
            source_name=with_table(sources[row.source_id], row.table_name),
            fields=named(fields, row.field_values),
            image_url=access.image_url(row.id),
            label=classes.name_of(row.class_id),
            unusable=row.how is not None and row.class_id is None,
            disputed=row.how == DISPUTED,
            copies=copies.get(row.id, 1),
            **places.get(row.id, {}),
        )
        guess = guesses.get(row.ordinal)
        if guess is not None and (name := names.get(int(guess["class_id"]))):
            sample.prediction, sample.confidence = name, round(float(guess["confidence"]), 4)
        samples.append(sample)
    return samples
