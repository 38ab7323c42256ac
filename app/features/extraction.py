"""Inside a job: compute and store the vectors that some contents still lack."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from terralabel.app.core.arrays import unpack_arrays
from terralabel.app.core.database import in_batches
from terralabel.app.core.jobs.context import JobContext
from terralabel.app.core.jobs.processes import Crashed
from terralabel.app.core.workspace import Workspace
from terralabel.app.errors import Problem
from terralabel.app.features.feature_set import FeatureSet, feature_set
from terralabel.app.features.region_blocks import by_block, describe_block
from terralabel.app.features.tables import FeatureVector, Vocabulary
from terralabel.app.features.vectors import (
    Ordinals,
    as_stored,
    forget_vectors,
    ordinal_filters,
    store_vectors,
)
from terralabel.app.pool.lost_stills import restore_frames
from terralabel.app.pool.samples import file_of
from terralabel.app.pool.tables import Content, Sample, Source
from terralabel.app.readers.images.pictures import Pixels, Radiometry
from terralabel.app.readers.kinds.contract import SampleFile
from terralabel.app.readers.storage.places import Unreadable
from terralabel.app.readers.storage.ranges import read_ahead

CHUNK = 32
# A few lost files are given average values. Past this share a classifier's answer would mislead.
MOST_UNREADABLE = 0.05
ADVICE = "Check that the source is still in its place, or import it again."

# Content ids with the files that hold them.
Files = Sequence[tuple[int, SampleFile]]


def stored_set(db: Session, key: str) -> FeatureSet:
    """The feature set, with the vocabulary that a key such as `sift:1:7` names, or that has it."""
    if feature_set(key).of_regions:
        axes = db.scalar(select(Vocabulary.words).filter_by(descriptor=key).limit(1))
        return feature_set(key, unpack_arrays(axes)["words"] if axes else None)
    descriptor, _, id_ = key.rpartition(":")
    named = select(Vocabulary.words).filter_by(descriptor=descriptor)
    words = db.scalar(named.filter_by(id=int(id_))) if id_.isdecimal() and len(id_) < 10 else None
    return feature_set(key, unpack_arrays(words)["words"] if words else None)


def describe_missing(
    context: JobContext,
    keys: Iterable[str],
    ordinals: Ordinals,
    on_progress: Callable[[float], None] = lambda _: None,
    *,
    strict: bool = False,
    again: bool = False,
) -> None:
    """Give these contents a vector of each set, saving after every chunk.

    A content whose file cannot be read gets none. With `strict`, more than a few are a `Problem`.
    With `again`, the vectors that they have are replaced.
    """
    with context.read() as (db, project):
        radiometry = Radiometry(**project.radiometry)
        sets = [each for key in keys if (each := stored_set(db, key)).is_computed]
    if not sets:
        return
    lacking = [] if again else [each.key for each in sets]
    files = files_of(context.workspace, context.project_id, ordinals, lacking)
    restore_frames(context, (file for _, file in files))
    describe, unread = partial(_describe, sets, radiometry), 0
    chunks: Iterable[Files] = in_batches(files, CHUNK)
    if sets[0].of_regions:
        describe, chunks = partial(describe_block, sets), by_block(files)
    done = 0
    for chunk, vectors in context.map(describe, chunks):
        done += len(chunk)
        by_key = {} if isinstance(vectors, Crashed) else vectors
        with context.write() as (db, _):
            for key, by_content in by_key.items():
                if again:
                    forget_vectors(db, key, list(by_content))
                store_vectors(db, key, by_content)
            context.save_checkpoint(db)
        lost = [file.name for id_, file in chunk if id_ not in by_key.get(sets[0].key, ())]
        unread += len(lost)
        if strict and unread > MOST_UNREADABLE * len(ordinals):
            raise Problem(
                f"It needs the images, and “{lost[0]}” and others cannot be read. {ADVICE}"
            )
        on_progress(done / len(files))


def files_of(
    workspace: Workspace, project_id: int, ordinals: Ordinals, lacking: Sequence[str] = ()
) -> Files:
    """One file for each of these contents; with `lacking`, only if it lacks one of those keys."""
    query = select(Sample, Source).join(Source).join(Content)
    query = query.where(Content.project_id == project_id)
    if lacking:
        stored = select(func.count()).where(
            FeatureVector.content_id == Content.id, FeatureVector.extractor.in_(lacking)
        )
        query = query.where(stored.scalar_subquery() < len(lacking))
    with workspace.read() as db:
        files = {
            sample.content_id: file_of(workspace, sample, source)
            for among in ordinal_filters(ordinals)
            for sample, source in db.execute(query.where(among))
        }
    return sorted(files.items())


def read_pixels(files: Files, radiometry: Radiometry, side: int) -> Iterator[tuple[int, Pixels]]:
    """Content ids with their pixels, passing over files that are gone or changed."""
    remote = any(file.place.bucket for _, file in files)
    # A region is a part of a picture, and was cut outside the mask.
    unmasked = replace(radiometry, mask=())
    for (content_id, file), picture in read_ahead(
        lambda f: f[1].picture(side), files, remote=remote
    ):
        try:
            yield content_id, (unmasked if file.tile else radiometry).pixels(picture())
        except Unreadable:
            continue


def _describe(
    sets: Sequence[FeatureSet], radiometry: Radiometry, files: Files
) -> dict[str, dict[int, bytes]]:
    read = {side: dict(read_pixels(files, radiometry, side)) for side in {s.side for s in sets}}
    return {
        each.key: dict(zip(images, map(as_stored, each.describe([*images.values()])), strict=True))
        for each in sets
        if (images := read[each.side])
    }
