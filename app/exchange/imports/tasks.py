"""The import job. It saves after every chunk, and a second run reads only what is missing."""

import random
from collections import Counter
from dataclasses import asdict
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from terralabel.app.core.database import in_batches
from terralabel.app.core.jobs.context import JobContext, Task
from terralabel.app.core.projects.actions import IMPORT
from terralabel.app.exchange.imports.admission import admit, reject
from terralabel.app.exchange.imports.containers import import_containers
from terralabel.app.exchange.imports.corrections import find_earlier_uploads, forget_repaired
from terralabel.app.exchange.imports.dates import date_scenes
from terralabel.app.exchange.imports.early_index import EarlyIndex
from terralabel.app.exchange.imports.findings import Chunk, examine_pictures
from terralabel.app.exchange.imports.folder_classes import class_names
from terralabel.app.exchange.imports.inventory import (
    forget_rejections,
    list_source,
    remember,
    store_skipped,
)
from terralabel.app.exchange.imports.metadata import read_field_tables, store_field_table
from terralabel.app.exchange.imports.plans import ImportPlan, sort_files
from terralabel.app.exchange.imports.recordings import import_frames, plan_scans
from terralabel.app.exchange.imports.report import RecordingSummary, SourceContents, report_of
from terralabel.app.exchange.imports.scans import finish_scans
from terralabel.app.exchange.imports.scenes import finish_scenes, mark_done, plan_blocks
from terralabel.app.exchange.imports.source_labels import label_by_folder, label_contents
from terralabel.app.exchange.imports.tables import SkippedFile
from terralabel.app.features.pool_index import (
    INDEXING,
    index_leftovers,
    index_pool,
)
from terralabel.app.pool.forms import reading_of
from terralabel.app.pool.miniatures import miniatures_of
from terralabel.app.pool.removed import count_kept_out
from terralabel.app.pool.tables import Recording, Rejection, Sample, Scene
from terralabel.app.readers.portions import Files
from terralabel.app.readers.storage.s3 import size_in

FIRST_CHUNK = 32
# Larger chunks mean fewer commits, and smaller ones share a short import among the processes.
LEAST_FILES, MOST_FILES = 100, 750
CHUNK_BYTES = 32 * 2**20
READING_SHARE = 0.85
# A result names this many rejected files, and as many skipped ones.
LISTED = 100


def run_import(context: JobContext) -> dict[str, Any]:
    source_ids = list(dict.fromkeys(context.params["sources"]))
    folders_by, column_by = context.params["labels_by"], context.params.get("column_labels_by")
    plans = [list_source(context, source_id) for source_id in source_ids]
    # All that may be ambiguous about the files is settled before a sample is stored.
    with context.read() as (db, project):
        found = SourceContents(sort_files(plans, reading_of(db, project)))
        found.project_classes = class_names(db, project)
        found.field_tables = read_field_tables(db, project, plans, needs_classes=bool(column_by))
        find_earlier_uploads(db, project, plans)
    counts = import_pictures(context, plans, found, READING_SHARE)
    for plan in (plan for plan in plans if plan.claims.scenes):
        dated = date_scenes(context.workspace, plan.source_id, plan.claims.scenes)
        for name, sentence in dated.items():
            plan.notes.add([sentence], name)
    totals = import_containers(context, plans, READING_SHARE)
    counts |= {key: counts.get(key, 0) + number for key, number in totals.counts.items()}
    labels = totals.labels
    for name, notes in totals.notes.items():
        plans[0].notes.add(notes, name)
    for table in found.field_tables:
        described, classes = store_field_table(context, table)
        counts["described"] = counts.get("described", 0) + described
        labels += classes
    if found.holds_rows:
        counts["columns"] = found.roles = totals.roles
        found.rows, found.row_classes = totals.rows, totals.classes
    if column_by:
        counts["labeled"], counts["conflicting_rows"] = label_contents(
            context, labels, column_by, totals.updated
        )
    if folders_by and not found.holds_rows:
        labeled, counts["conflicting_folders"] = label_by_folder(context, source_ids, folders_by)
        counts["labeled"] = counts.get("labeled", 0) + labeled
    context.report(READING_SHARE, "Finding look-alikes", always=True)
    context.wait_for(index_pool(context))
    with context.write() as (db, project):
        remember(db, plans)
        forget_repaired(db, project, plans)
    with context.read() as (db, _):
        left_out = _gather(db, plans, found)
        counts["removed"] = count_kept_out(db, source_ids)
    report = report_of(plans, found, by_folder=bool(folders_by), by_column=bool(column_by))
    zeros = dict.fromkeys(("added", "duplicates", "changed", "known"), 0)
    return {**zeros, **counts, **left_out, "report": asdict(report)}


def _gather(db: Session, plans: list[ImportPlan], found: SourceContents) -> dict[str, Any]:
    """Add the scenes and the files left out to `found`, and list those files for the result."""
    ids = [plan.source_id for plan in plans]
    scenes = db.scalars(select(Scene).where(Scene.source_id.in_(ids)).order_by(Scene.name))
    found.scenes = {each.name: each.layout for each in scenes if not each.layout.parts[0].still}
    for plan in plans:
        for each in db.scalars(select(Recording).filter_by(source_id=plan.source_id)):
            if each.name in plan.claims.recordings and each.stretches:
                numbers = each.duration, each.every, len(each.stretches), each.passed_over
                found.recordings.append(RecordingSummary(each.name, *numbers))
                plan.notes.add(each.notes, each.name)
    faults = select(Rejection.source_id, Rejection.name, Rejection.reason).order_by(Rejection.id)
    rejected = db.execute(faults.where(Rejection.source_id.in_(ids))).all()
    skipped = [(plan.source_id, *entry) for plan in plans for entry in plan.skipped.items()]
    found.left_out = {(id_, name): reason for id_, name, reason in (*rejected, *skipped)}
    stored = select(SkippedFile.name, SkippedFile.reason).where(SkippedFile.source_id.in_(ids))
    of_frames = {
        "frames": sum(each.frames or 0 for each in found.recordings),
        "same_view": sum(each.passed_over for each in found.recordings),
    }
    return {
        **(of_frames if found.recordings else {}),
        "rejected": len(rejected),
        "rejections": [{"name": name, "reason": why} for _, name, why in rejected[:LISTED]],
        "skipped": len(skipped),
        "skipped_files": [
            r._asdict() for r in db.execute(stored.order_by(SkippedFile.id).limit(LISTED))
        ],
    }


def import_pictures(
    context: JobContext, plans: list[ImportPlan], found: SourceContents, share: float
) -> dict[str, Any]:
    """Frames of recordings, whole files, and blocks of scenes. Progress runs from 0 to `share`."""
    scans, known_frames = plan_scans(context, plans)
    forget_rejections(context, plans)
    with context.write() as (db, project):
        for plan in plans:
            reject(db, project, plan.source_id, plan.reasons)
            store_skipped(db, plan)
    has_more = any(
        p.options.regions or p.claims.scenes or any(p.claims.files.values()) for p in plans
    )
    start = share * (0 if not scans else 0.3 if has_more else 1)
    of_frames = import_frames(context, scans, start) + Counter(known=known_frames)
    blocks, known_tiles = plan_blocks(context, plans)
    files, known_files = _plan_files(context, plans)
    chunks = blocks + files
    counts = Counter[str](context.checkpoint.get("counts", {"known": known_files + known_tiles}))
    plan_of = {plan.source_id: plan for plan in plans}
    total, done = sum(chunk.size for chunk in chunks), 0
    index = EarlyIndex(context)
    miniatures = miniatures_of(context.workspace, context.project_id)
    for chunk, findings in examine_pictures(context, chunks):
        plan = plan_of[chunk.source_id]
        with context.write() as (db, project):
            counts.update(
                admit(db, project, chunk.shared, plan.stamps, findings, plan.earlier_sources)
            )
            mark_done(db, chunk, findings)
            context.save_checkpoint(db, counts=dict(counts))
        for each in findings.good:
            plan.notes.add(each.notes, each.name)
            found.exif_fields.update(each.fields)
            if each.miniature:
                miniatures.keep(each.file_digest, each.miniature)
        done, things = done + chunk.size, chunks[0].portion.kind.plural
        progress = start + (share - start) * done / total
        context.report(progress, f"Read {done:,} of {total:,} {things}")
        if findings.feature_set:
            index.build_if_due(done, done / total)
    with context.write() as (db, project):
        counts.update(of_frames + finish_scans(db, project, scans))
        return {**counts, **finish_scenes(db, project, list(plan_of))}


def _plan_files(context: JobContext, plans: list[ImportPlan]) -> tuple[list[Chunk], int]:
    """The chunks to read, and how many files need no reading."""
    chunks, known = list[Chunk](), 0
    for plan, kind, due in ((p, *each) for p in plans for each in p.claims.files.items()):
        with context.read() as (db, project):
            stored = db.connection().execute(
                select(Sample.name, Sample.stamp).filter_by(source_id=plan.source_id)
            )
            # Older versions kept the backslashes of a zip's names.
            slash = "/" if plan.place.kind == "zip" else "\\"
            listed = ((name.replace("\\", slash), stamp) for name, stamp in stored)
            unchanged = {name for name, stamp in listed if plan.stamps.get(name) == stamp}
            # A new pool starts with a few files, so that labeling can begin at once.
            first = FIRST_CHUNK if not chunks and not project.content_count else 0
        names = [name for name in due if name not in unchanged]
        known += len(due) - len(names)
        # Shuffled, the part that is in so far is a fair sample, and no order gives a class away.
        random.Random(0).shuffle(names)
        total_bytes = sum(size_in(plan.stamps[name]) for name in names)
        fitting = CHUNK_BYTES * len(names) // max(total_bytes, 1)
        size = max(1, min(LEAST_FILES + len(names) // 32, MOST_FILES, fitting))
        first = min(first, size)
        parts = filter(None, (names[:first], *in_batches(names[first:], size)))
        chunks += [Chunk(plan.source_id, Files(kind, plan.place, p), len(p)) for p in parts]
    return chunks, known


TASKS = (Task(IMPORT, "import", run_import), Task(INDEXING, "import", index_leftovers))
