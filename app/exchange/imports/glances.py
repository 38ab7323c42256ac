"""Read a few of an import's files ahead of it, for its preview."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from terralabel.app.exchange.imports.plans import ImportPlan
from terralabel.app.exchange.imports.report import RecordingSummary, SourceContents
from terralabel.app.readers.frame_portions import info_of
from terralabel.app.readers.items import Reading
from terralabel.app.readers.kinds.contract import FileKind
from terralabel.app.readers.portions import Container, Fault, Files
from terralabel.app.readers.scene_blocks import scene_blocks
from terralabel.app.readers.scenes.fit import fitted, join
from terralabel.app.readers.sheets.first_row import IMAGE_NAME
from terralabel.app.readers.storage.places import Unreadable
from terralabel.app.readers.storage.s3 import size_in
from terralabel.app.readers.turns import SMALL_BYTES, in_turn

FILES, SCENES, TABLES, RECORDINGS = 40, 5, 5, 10
# A larger recording takes long to unpack.
QUICK_BYTES = 2**28
SIDE = 16


def glance(
    plans: Sequence[ImportPlan], reading: Reading, found: SourceContents, *, wants_labels: bool
) -> None:
    """Add what the first files show to the plans and to `found`."""
    files = [
        (p, kind, name) for p in plans for kind, all_ in p.claims.files.items() for name in all_
    ]
    # A file that is not named like an image is the likeliest to be left out.
    files.sort(key=lambda file: bool(IMAGE_NAME.search(file[2])))
    for at, (plan, kind, name) in enumerate(files):
        if at < FILES and size_in(plan.stamps[name]) <= SMALL_BYTES:
            in_turn(partial(_read_file, plan, kind, name, found)).result()
        else:
            found.unread += 1
    _read_scenes(plans, reading, found)
    _read_recordings(plans, found)
    _read_tables(plans, reading, found, wants_labels)
    found.left_out = {
        (plan.source_id, name): reason
        for plan in plans
        for name, reason in (plan.reasons | plan.claims.misfits | plan.skipped).items()
    }


def _read_file(plan: ImportPlan, kind: FileKind, name: str, found: SourceContents) -> None:
    [raw] = Files(kind, plan.place, [name]).read(SIDE)
    if raw.picture and raw.data:
        plan.notes.add(raw.picture.notes, name)
        found.exif_fields.update(kind.fields(raw.data))
    else:
        plan.reasons[name] = raw.fault


def _read_scenes(plans: Sequence[ImportPlan], reading: Reading, found: SourceContents) -> None:
    scenes = [(plan, name, *claim) for plan in plans for name, claim in plan.claims.scenes.items()]
    surveyed, radiometry = [], reading.radiometry
    for plan, name, kind, parts in scenes[:SCENES]:
        blocks = scene_blocks(kind, plan.place, name, parts, plan.options, radiometry.bands)
        if isinstance(blocks, Fault):
            plan.reasons[name] = blocks.reason
        else:
            surveyed.append((plan, name, blocks[0].scene.layout))
    if surveyed and not (reading.tile_size or reading.region_size):
        radiometry = join([layout for _, _, layout in surveyed], radiometry)
    for plan, name, layout in surveyed:
        try:
            found.scenes[name] = fitted(layout, radiometry)
        except Unreadable as reason:
            plan.reasons[name] = str(reason)
    found.unread += len(scenes[SCENES:])


def _read_recordings(plans: Sequence[ImportPlan], found: SourceContents) -> None:
    for at, (plan, name) in enumerate((p, name) for p in plans for name in p.claims.recordings):
        is_slow = size_in(plan.stamps[name]) > QUICK_BYTES and plan.place.is_packed(name)
        if at >= RECORDINGS or is_slow:
            found.recordings.append(RecordingSummary(name, 0, plan.options.spacing))
            found.unread += 1
        elif isinstance(info := info_of(plan.place, name, plan.options.topic), str):
            plan.reasons[name] = info
        else:
            found.recordings.append(RecordingSummary(name, info.duration, plan.options.spacing))


def _read_tables(
    plans: Sequence[ImportPlan], reading: Reading, found: SourceContents, wants_labels: bool
) -> None:
    tables = [(plan, *claim) for plan in plans for claim in plan.claims.containers.items()]
    rows = 0
    for plan, name, kind in tables[:TABLES]:
        options = replace(plan.options, wants_labels=wants_labels)
        survey = Container(kind, plan.place, name, options, reading.columns).survey()
        if isinstance(survey, str):
            plan.reasons[name] = survey
            continue
        rows += len(survey.names)
        found.roles = {**found.roles, **survey.roles}
        found.row_classes.update(survey.labels)
        plan.notes.add(survey.notes, name)
        # Images that illustrate rows are of use.
        if any(survey.images):
            plan.claims.misfits = {
                other: why
                for other, why in plan.claims.misfits.items()
                if not IMAGE_NAME.search(other)
            }
    found.rows = None if tables[TABLES:] else rows
    found.unread += len(tables[TABLES:])
