"""Store what was found in a chunk of files: samples, their content and features, and rejections."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from terralabel.app.core import limits
from terralabel.app.core.projects.tables import Project
from terralabel.app.exchange.imports.findings import Examined, Findings
from terralabel.app.features.vectors import store_vectors
from terralabel.app.pool.copies import Change, recount
from terralabel.app.pool.fields import set_fields
from terralabel.app.pool.identity import store_samples
from terralabel.app.pool.tables import Content, Rejection, Sample
from terralabel.app.readers.images.pictures import Radiometry
from terralabel.app.readers.storage.places import Unreadable


def admit(
    db: Session,
    project: Project,
    shared: Mapping[str, Any],
    stamps: Mapping[str, str],
    findings: Findings,
    earlier_sources: Collection[int] = (),
) -> Counter[str]:
    """`shared` are the columns that all these samples have alike, `source_id` among them.

    Returns counts: `added`, `duplicates` (added, but like another), `changed` and `known`.
    """
    images = [found.bands for found in findings.good if found.bands]
    radiometry = Radiometry(**project.radiometry).settled_by(
        [max(3, bands.number) for bands in images],
        [bands.value_range for bands in images if bands.value_range],
        [bands.names for bands in images],
    )
    project.radiometry = asdict(radiometry)
    good, reasons = [], dict(findings.reasons)
    for found in findings.good:
        try:
            if len(found.name.encode(errors="replace")) > limits.SAMPLE_NAME_BYTES:
                raise Unreadable(f"its name is longer than {limits.SAMPLE_NAME_BYTES:,} bytes")
            if (bands := found.bands) and bands.alternative != radiometry.bands:
                radiometry.order(bands.number, bands.names, bands.eight_bit)
            good.append(found)
        except Unreadable as reason:
            reasons[found.name] = str(reason)
    reject(db, project, shared["source_id"], reasons)

    good = _with_stored_digests(db, project, good)
    contents_before = project.content_count
    contents = _content_ids(db, project, good)
    store_vectors(
        db, findings.feature_set, {contents[f.digest]: f.vector for f in good if f.vector}
    )
    rows = [
        {
            **shared,
            "name": found.name,
            "content_id": contents[found.digest],
            "stamp": stamps.get(found.name, ""),
            "file_digest": found.file_digest,
            **found.columns,
        }
        for found in good
    ]
    counts, left = store_samples(db, project, rows, earlier_sources)
    # That has marked the samples that it edited. The others' fields may change too.
    change: Change = "edited" if counts["known"] else "added"
    _store_fields(db, project, shared["source_id"], good, change)
    new = project.content_count - contents_before
    if good:
        recount(db, project, left | {*(() if new == len(good) else contents.values())}, "added")
    counts["duplicates"] = max(0, counts["added"] - new)
    return counts


def reject(db: Session, project: Project, source_id: int, reasons: Mapping[str, str]) -> None:
    for name, reason in reasons.items():
        fault = {
            "project_id": project.id,
            "name": _cut(name, limits.SAMPLE_NAME_BYTES),
            "reason": _cut(reason, 600),
        }
        rejection = db.scalar(select(Rejection).filter_by(**fault)) or Rejection(**fault)
        rejection.source_id = source_id
        db.add(rejection)


def _store_fields(
    db: Session, project: Project, source_id: int, good: Sequence[Examined], change: Change
) -> None:
    if fields := {found.name: found.fields for found in good if found.fields}:
        query = select(Sample.id, Sample.name, Sample.source_id).filter_by(project_id=project.id)
        namesakes = db.execute(query.where(Sample.name.in_(fields)))
        given = {id_: fields[name] for id_, name, at in namesakes if at == source_id}
        set_fields(db, project, given, change)


def _cut(text: str, size: int) -> str:
    return text.encode(errors="replace")[:size].decode(errors="ignore")


def _with_stored_digests(db: Session, project: Project, good: list[Examined]) -> list[Examined]:
    """An unchanged file keeps its content and label, even if an older version read it otherwise."""
    stored = (
        select(Sample.name, Sample.file_digest, Content.digest)
        .join(Content, Content.id == Sample.content_id)
        .where(Sample.project_id == project.id, Sample.name.in_([f.name for f in good if f.bands]))
    )
    digests = {(name, file): digest for name, file, digest in db.execute(stored)}
    return [f._replace(digest=digests.get((f.name, f.file_digest), f.digest)) for f in good]


def _content_ids(db: Session, project: Project, good: Sequence[Examined]) -> dict[str, int]:
    digests = list(dict.fromkeys(found.digest for found in good))
    query = select(Content.digest, Content.id).where(
        Content.project_id == project.id, Content.digest.in_(digests)
    )
    ids = dict(db.execute(query).all())
    new = [
        {"project_id": project.id, "digest": digest, "ordinal": ordinal}
        for ordinal, digest in enumerate(
            (d for d in digests if d not in ids), project.content_count
        )
    ]
    if new:
        project.content_count += len(new)
        inserted = db.connection().execute(
            insert(Content).returning(Content.digest, Content.id), new
        )
        ids |= dict(inserted.all())
    return ids
