"""Record the scenes that samples are cut from. Each block is saved, so a second run skips it."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import islice
from typing import Any

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from terralabel.app.core.database import in_batches
from terralabel.app.core.jobs.context import JobContext
from terralabel.app.core.jobs.processes import Crashed
from terralabel.app.core.projects.tables import Project
from terralabel.app.errors import Ambiguous
from terralabel.app.exchange.imports.admission import reject
from terralabel.app.exchange.imports.cuts import first_region_size, scene_region_size
from terralabel.app.exchange.imports.findings import Chunk, Findings
from terralabel.app.exchange.imports.plans import ImportPlan
from terralabel.app.exchange.removals.actions import remove
from terralabel.app.pool.forms import form_to_settle, reading_of
from terralabel.app.pool.samples import scene_file
from terralabel.app.pool.tables import (
    LAYOUT,
    SCENE_HAS_TILES,
    Rejection,
    Sample,
    Scene,
    SceneBlock,
)
from terralabel.app.pool.unused_scenes import delete_unused_scenes
from terralabel.app.readers.images.pictures import Radiometry
from terralabel.app.readers.kinds.contract import SceneKind
from terralabel.app.readers.options import Options
from terralabel.app.readers.portions import CRASHED, Block, Fault
from terralabel.app.readers.scene_blocks import scene_blocks, sensor_and_units
from terralabel.app.readers.scenes.fit import fitted, join
from terralabel.app.readers.scenes.layout import Layout, Part, SceneFile
from terralabel.app.readers.scenes.likeness import difference, misfit
from terralabel.app.readers.storage.places import Place, Unreadable, digest_of

# A new scene's values are compared with those of this many others.
COMPARED_SCENES = 20
# With another value of one of these options, a scene is cut again.
CUT_BY = ("nodata", "offset", "layer")
# The stamp of a stored sample that a new cut leaves out, until the import's end removes them all.
LEFT_OUT = "left out"


def plan_blocks(context: JobContext, plans: Sequence[ImportPlan]) -> tuple[list[Chunk], int]:
    """The blocks still to cut, and how many samples the others hold."""
    if not any(plan.claims.scenes for plan in plans):
        return [], 0
    with context.read() as (db, project):
        bands, reading = project.radiometry.get("bands"), reading_of(db, project)
        tile_size = reading.tile_size
        query = select(Scene, SCENE_HAS_TILES).where(Scene.project_id == project.id)
        stored = db.execute(query.order_by(Scene.id)).all()
        earlier = {scene.name: scene.layout for scene, _ in stored}
        in_use = {scene.name: scene.layout for scene, has_tiles in stored if has_tiles}
    scenes = [(plan, *each) for plan in plans for each in _claimed(plan, earlier)]
    tasks = [
        (kind, plan.place, name, parts, plan.options, bands, not _is_as_stored(earlier.get(name)))
        for plan, name, kind, parts in scenes
    ]
    surveyed: list[tuple[ImportPlan, str, list[Block]]] = []
    outcomes = zip(scenes, context.map(_survey, tasks), strict=True)
    faults: dict[int, dict[str, str]] = defaultdict(dict)
    for count, ((plan, name, *_rest), (_, outcome)) in enumerate(outcomes, 1):
        size = plan.options.tile_size
        if isinstance(outcome, Crashed | Fault):
            faults[plan.source_id][name] = outcome.reason if isinstance(outcome, Fault) else CRASHED
        elif (tile_size := tile_size or size) != size:
            reason = f"this project's tiles are {tile_size} pixels wide, not {size}"
            faults[plan.source_id][name] = reason
        else:
            surveyed.append((plan, name, outcome))
        context.report(0, f"Looked at {count:,} of {len(tasks):,} scenes")
    has_new = any(name not in earlier for _, name, _ in surveyed)
    radiometry = _sensor_of_first_scene(context) if earlier and has_new else {}
    with context.write() as (db, project):
        project.radiometry = {**project.radiometry, **radiometry}
        accepted = _accept(project, surveyed, in_use, faults)
        if accepted:
            form = form_to_settle(db, project)
            form.tile_size = tile_size
            if accepted[0][0].options.regions:
                form.region_size = form.region_size or _region_size(accepted)
                accepted = [(p, f, _sized(p, f, b, form.region_size)) for p, f, b in accepted]
        for source_id, reasons in faults.items():
            reject(db, project, source_id, reasons)
    chunks, known = [], 0
    for batch in in_batches(accepted, 100):
        with context.write() as (db, project):
            for plan, file, blocks in batch:
                scene = _register(db, project, plan, file, blocks[0].options)
                cut = db.scalars(select(SceneBlock).filter_by(scene_id=scene.id))
                done = {(block.x, block.y): block.counts["kept"] for block in cut}
                known += sum(done.values())
                columns = {"scene_id": scene.id}
                chunks += [
                    Chunk(plan.source_id, replace(block, scene=file), block.size, columns)
                    for block in blocks
                    if block.window[:2] not in done
                ]
    random.Random(0).shuffle(chunks)
    if chunks and plans[0].options.regions:  # Labeling can begin once the quickest is in.
        chunks.insert(0, chunks.pop(min(range(len(chunks)), key=lambda at: chunks[at].size)))
    return chunks, known


def mark_done(db: Session, chunk: Chunk, findings: Findings) -> None:
    if not isinstance(chunk.portion, Block) or findings.reasons:
        return
    x, y, width, height = chunk.portion.window
    counts = {"kept": len(findings.good), **findings.left_out}
    db.add(SceneBlock(**chunk.columns, x=x, y=y, counts=counts))
    if findings.left_out and not chunk.portion.options.regions:
        within = Sample.y.between(y, y + height - 1), Sample.x.between(x, x + width - 1)
        stored = db.execute(
            select(Sample.id, Sample.name).filter_by(**chunk.columns).where(*within)
        )
        kept = {found.name for found in findings.good}
        if gone := [{"id": id_, "stamp": LEFT_OUT} for id_, name in stored if name not in kept]:
            db.execute(update(Sample), gone)


def finish_scenes(db: Session, project: Project, source_ids: Sequence[int]) -> dict[str, Any]:
    """Count the tiles left out, remove those of them that were in, and delete unused scenes."""
    counts = Counter[str]()
    query = select(SceneBlock.counts).join(Scene).where(Scene.source_id.in_(source_ids))
    for block in db.scalars(query):
        counts.update(block)
    result: dict[str, Any] = {}
    if counts:
        reasons = ("empty", "cloudy", "outside")
        result["left_out"] = {reason: counts[reason] for reason in reasons}
        marked = update(Sample).where(Sample.source_id.in_(source_ids), Sample.stamp == LEFT_OUT)
        ids = db.scalars(marked.values(stamp="").returning(Sample.id)).all()
        description = "Tiles that are now cloudy, outside or empty"
        if reading_of(db, project).region_size:
            description = "Regions that are now cloudy, outside, masked, empty or cut otherwise"
        if removal := remove(db, project, ids, description):
            result["taken_out"] = {"samples": removal.samples, "labels": removal.labels}
    delete_unused_scenes(db, project, source_ids)
    return result


def _region_size(accepted: Sequence[tuple[ImportPlan, SceneFile, list[Block]]]) -> int:
    given = next(filter(None, (plan.options.region_size for plan, _, _ in accepted)), None)
    return given or first_region_size([file.layout for _, file, _ in accepted])


def _sized(plan: ImportPlan, file: SceneFile, blocks: list[Block], usual: int) -> list[Block]:
    size = usual if plan.options.region_size else scene_region_size(file.layout, usual)
    options = replace(plan.options, region_size=size)
    return [
        replace(b, options=options, size=math.ceil(b.window.width * b.window.height / size))
        for b in blocks
    ]


def _survey(
    task: tuple[SceneKind, Place, str, tuple[Part, ...], Options, int | None, bool],
) -> list[Block] | Fault:
    return scene_blocks(*task)


def _is_as_stored(layout: Layout | None) -> bool:
    return layout is not None and layout.sensor is None


def _claimed(
    plan: ImportPlan, earlier: Mapping[str, Layout]
) -> Iterator[tuple[str, SceneKind, tuple[Part, ...]]]:
    """Files stay grouped as they were when the project took them."""
    for name, (kind, parts) in plan.claims.scenes.items():
        if name not in earlier and any(_is_as_stored(earlier.get(part.name)) for part in parts):
            yield from ((part.name, kind, (Part(part.name),)) for part in parts)
        elif _is_as_stored(earlier.get(name)):
            bands = {part.band for part in earlier[name].parts}
            yield name, kind, tuple(part for part in parts if part.band in bands) or parts
        else:
            yield name, kind, parts


def _sensor_of_first_scene(context: JobContext) -> dict[str, Any]:
    """The sensor and units of a project that was made without them, for new scenes to meet."""
    with context.read() as (db, project):
        if project.radiometry.get("sensor") is not None:
            return {}
        query = select(Scene).filter_by(project_id=project.id).order_by(Scene.id).limit(1)
        files = [scene_file(context.workspace, db, scene) for scene in db.scalars(query)]
    found = (each for _, each in context.map(sensor_and_units, files))
    sensor, units = next((each for each in found if not isinstance(each, Crashed)), ("", ()))
    return {"sensor": sensor, "units": units}


def _accept(
    project: Project,
    surveyed: Sequence[tuple[ImportPlan, str, list[Block]]],
    earlier: Mapping[str, Layout],
    faults: Mapping[int, dict[str, str]],
) -> list[tuple[ImportPlan, SceneFile, list[Block]]]:
    """The scenes that fit the project, as it reads them. The others go into `faults`."""
    radiometry = Radiometry(**project.radiometry)
    if surveyed and not earlier:
        radiometry = join([blocks[0].scene.layout for _, _, blocks in surveyed], radiometry)
    accepted: list[tuple[ImportPlan, SceneFile, list[Block]]] = []
    others = dict(islice(earlier.items(), COMPARED_SCENES))
    for plan, name, blocks in surveyed:
        layout = blocks[0].scene.layout
        try:
            # Photographs may be grey or in colour, and dark or bright.
            is_photo = bool(plan.options.regions) and not layout.is_terrain and layout.eight_bit
            first = None if is_photo and radiometry.low is None else next(iter(others), None)
            # Where bands have names, `fitted` says better what is wrong with them.
            if first and not layout.band_names:
                _check_alike(layout, others[first], first)
            layout = fitted(layout, radiometry)
            if first:
                _check_alike(layout, others[first], first)
            # Ready-cut tiles each show one kind of ground, so their values may differ at will.
            is_whole = len(surveyed) <= COMPARED_SCENES and sum(b.size for b in blocks) > 1
            is_whole &= not layout.is_photo
            if is_whole and name not in earlier and plan.options.offset is None:
                _check_values(plan, name, layout, others)
            elif is_whole and name not in earlier and plan.options.offset:
                # One offset for a whole source cannot even out its own scenes.
                own = {file.name: file.layout for other, file, _ in accepted if other is plan}
                _check_values(plan, name, layout, own)
        except Unreadable as reason:
            faults[plan.source_id][name] = str(reason)
            continue
        if len(others) < COMPARED_SCENES:
            others.setdefault(name, layout)
        accepted.append((plan, SceneFile(plan.place, name, layout), blocks))
    if accepted:
        project.radiometry = asdict(radiometry)
    return accepted


def _check_alike(layout: Layout, first: Layout, first_name: str) -> None:
    if reason := difference(layout, first, first_name):
        raise Unreadable(reason)


def _check_values(
    plan: ImportPlan, name: str, layout: Layout, others: Mapping[str, Layout]
) -> None:
    """It is enough to be like one of the others."""
    misfits = {other: misfit(layout, others[other]) for other in others}
    if not (misfits and all(misfits.values())):
        return
    other, how = next(iter(misfits.items()))
    reason = f"values do not fit those of “{other}”: they lie {how}"
    # A watch has nobody to ask, and must go on with other scenes.
    if plan.fresh is not None:
        raise Unreadable(f"its {reason}")
    raise Ambiguous(f"In “{name}”, the {reason}. Import it on its own to give one.", "offset")


def _register(
    db: Session, project: Project, plan: ImportPlan, file: SceneFile, options: Options
) -> Scene:
    files = [part.name for part in file.layout.parts]
    masks = [place.version() for place in (options.cloud_mask, options.boundary) if place]
    given = [f"{key}={value}" for key in CUT_BY if (value := getattr(options, key)) is not None]
    given += [f"mask={file.layout.mask}"] if file.layout.mask else []
    stamp = digest_of(repr([[plan.stamps[name] for name in files], masks + given]).encode())
    key = {"project_id": project.id, "source_id": plan.source_id, "name": file.name}
    scene = db.scalar(select(Scene).filter_by(**key)) or Scene(**key)
    if scene.id and scene.stamp != stamp:
        db.execute(delete(SceneBlock).where(SceneBlock.scene_id == scene.id))
        # The new cut takes this mark off the regions that it finds again.
        if options.regions:
            db.execute(update(Sample).filter_by(scene_id=scene.id).values(stamp=LEFT_OUT))
    scene.region_size = options.region_size
    scene.tile_size = options.tile_size or math.isqrt(options.region_size or 0)
    scene.stamp, scene.stored_layout = stamp, LAYOUT.dump_python(file.layout, mode="json")
    # A band that came long before the others was refused as a scene of its own.
    alone = Rejection.source_id == plan.source_id, Rejection.name.in_(files)
    db.execute(delete(Rejection).where(*alone))
    db.add(scene)
    db.flush()
    return scene
