"""Import the frames of recordings. One that is unchanged and read the same way is not opened."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, repeat

from sqlalchemy import exists, func, select

from terralabel.app.core.jobs.context import JobContext
from terralabel.app.core.jobs.processes import Crashed
from terralabel.app.errors import Ambiguous
from terralabel.app.exchange.imports.admission import admit
from terralabel.app.exchange.imports.early_index import EarlyIndex
from terralabel.app.exchange.imports.findings import Chunk, examine_pictures
from terralabel.app.exchange.imports.plans import ImportPlan
from terralabel.app.exchange.imports.scans import Scan
from terralabel.app.pool.lost_stills import mark_stills
from terralabel.app.pool.miniatures import miniatures_of
from terralabel.app.pool.recordings import is_from
from terralabel.app.pool.tables import Recording, RemovedSample, Sample
from terralabel.app.readers.frame_portions import Stills, info_of
from terralabel.app.readers.portions import CRASHED, reason_for
from terralabel.app.readers.recordings.clips import Clip, ClipFrames
from terralabel.app.readers.recordings.frames import RecordingInfo
from terralabel.app.readers.storage.places import digest_of

# How many clips are scanned before their frames go in. Few at first, so that labeling can begin.
ROUNDS = (1, 4, 8, 16)


def plan_scans(context: JobContext, plans: Sequence[ImportPlan]) -> tuple[list[Scan], int]:
    """The recordings to go through, and how many samples the others hold. Nothing is stored."""
    due, known = list[tuple[ImportPlan, Clip, str]](), 0
    with context.read() as (db, project):
        mask = project.radiometry.get("mask") or []
        for plan, name in ((each, name) for each in plans for name in each.claims.recordings):
            how = plan.options.topic, plan.options.spacing, mask
            stamp = digest_of(repr((plan.stamps[name], how)).encode())
            query = select(Recording).filter_by(source_id=plan.source_id, name=name, stamp=stamp)
            if stored := db.scalar(query):
                live, removed = (
                    db.scalar(select(func.count()).where(is_from(table, stored))) or 0
                    for table in (Sample, RemovedSample)
                )
                # With neither, its samples have followed the file to another source.
                if live or removed:
                    known += live
                    continue
            due.append((plan, Clip(plan.place, name, *how), stamp))
    scans, infos = [], context.map(_info, [whole for _, whole, _ in due])
    for (plan, whole, stamp), (_, info) in zip(due, infos, strict=True):
        if isinstance(info, RecordingInfo):
            scans.append(Scan(plan, whole, info, stamp))
        elif isinstance(info, Ambiguous) and plan.fresh is None:
            raise info
        else:  # A watch has nobody to ask, and must go on with other files.
            plan.reasons[whole.name] = CRASHED if isinstance(info, Crashed) else str(info)
        context.report(0, f"Looked at {len(scans):,} of {len(due):,} recordings")
    return scans, known


def import_frames(context: JobContext, scans: Sequence[Scan], share: float) -> Counter[str]:
    """Progress runs from 0 to `share`. Frames to cut into regions join their plan's scenes."""
    clips = [(scan, clip) for scan in scans for clip in scan.clips]
    counts, index, done, kept = Counter[str](), EarlyIndex(context), 0, 0
    miniatures = miniatures_of(context.workspace, context.project_id)
    with context.read() as (db, project):
        if scans and not db.scalar(select(exists().where(Recording.project_id == project.id))):
            mark_stills(context.workspace, project.id)
    for some in _in_rounds(clips):
        chunks = []
        outcomes = context.map(_scanned, [clip for _, clip in some])
        for (scan, _), (clip, found) in zip(some, outcomes, strict=True):
            stills = scan.add(clip, found)
            if stills and not scan.plan.options.regions:
                portion = Stills(clip.place, clip.name, stills)
                chunks.append(
                    Chunk(scan.plan.source_id, portion, len(stills), {"sheet": clip.name})
                )
            done, kept = done + 1, kept + len(stills)
            context.report(share * done / len(clips), f"Took {kept:,} frames, now of {clip.name}")
        for chunk, findings in examine_pictures(context, chunks):
            with context.write() as (db, project):
                counts.update(admit(db, project, chunk.shared, {}, findings))
                context.save_checkpoint(db)
            for each in findings.good:
                if each.miniature:
                    miniatures.keep(each.file_digest, each.miniature)
        for scan in dict.fromkeys(scan for scan, _ in some):
            with context.write() as (db, project):
                scan.save(db, project)
        if chunks:
            index.build_if_due(counts["added"], done / len(clips))
    return counts


def _in_rounds(clips: list[tuple[Scan, Clip]]) -> Iterator[list[tuple[Scan, Clip]]]:
    sizes = chain(ROUNDS, repeat(ROUNDS[-1]))
    while clips:
        yield clips[: (size := next(sizes))]
        clips = clips[size:]


def _info(whole: Clip) -> RecordingInfo | Ambiguous | str:
    try:
        return info_of(whole.place, whole.name, whole.topic)
    except Ambiguous as question:
        return question


def _scanned(clip: Clip) -> ClipFrames | str:
    try:
        return clip.scan()
    except Exception as error:
        return reason_for(error)
