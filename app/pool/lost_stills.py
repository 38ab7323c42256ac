"""Make frames again after the cache was deleted: in passes through a recording, not one by one."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from sqlalchemy import exists, select

from terralabel.app.core.jobs.context import JobContext, Task
from terralabel.app.core.jobs.queue import enqueue
from terralabel.app.core.projects.tables import Project
from terralabel.app.core.workspace import Workspace
from terralabel.app.pool.miniatures import stills_folder
from terralabel.app.pool.recordings import is_from, recordings_of
from terralabel.app.pool.samples import file_of
from terralabel.app.pool.tables import Recording, Sample, Source
from terralabel.app.readers.kinds.contract import SampleFile
from terralabel.app.readers.kinds.frame import KIND as FRAMES
from terralabel.app.readers.recordings.clips import CLIP_SECONDS
from terralabel.app.readers.recordings.stills import Still, is_kept, restore_stills
from terralabel.app.readers.storage.places import Place, Unreadable

STILLS = "frames"
# It goes with the cache, so the folder is lost if this file is not in it.
MARKER = "begun"


def restore_frames(
    context: JobContext,
    files: Iterable[SampleFile],
    on_progress: Callable[[float], None] = lambda _: None,
) -> None:
    """The frames that these samples are, or are cut from. A lost recording gives none."""
    clips = defaultdict[tuple[Place, str, float], set[Still]](set)
    for file in files:
        if file.kind == FRAMES:
            name, still = file.container or "", FRAMES.still(file)
        elif file.tile and (part := file.tile.scene.layout.parts[0]).still:
            name, still = part.name, part.still
        else:
            continue
        if not is_kept(file.place, still.digest):
            clips[file.place, name, still.time // CLIP_SECONDS].add(still)
    for done, _ in enumerate(context.map(_restore, clips.items()), 1):
        on_progress(done / len(clips))


def mark_stills(workspace: Workspace, project_id: int) -> bool:
    """Returns whether the mark is new, and could be made."""
    folder = stills_folder(workspace, project_id)
    with suppress(OSError):
        if not (folder / MARKER).exists():
            folder.mkdir(parents=True, exist_ok=True)
            (folder / MARKER).touch(exist_ok=False)
            return True
    return False


def look_for_lost_stills(workspace: Workspace) -> None:
    with workspace.read() as db:
        recorded = exists().where(Recording.project_id == Project.id)
        project_ids = db.scalars(select(Project.id).where(recorded)).all()
    for project_id in project_ids:
        if mark_stills(workspace, project_id):
            with workspace.write() as db:
                if db.get(Project, project_id):
                    enqueue(db, project_id, STILLS, automatic=True)


def restore_all(context: JobContext) -> dict[str, Any]:
    with context.read() as (db, project):
        recordings = recordings_of(db, project)
    for at, recording in enumerate(recordings):
        with context.read() as (db, _):
            query = select(Sample, Source).join(Source).where(is_from(Sample, recording))
            # One region stands for its frame.
            files = {
                sample.scene_id or sample.name: file_of(context.workspace, sample, source)
                for sample, source in db.execute(query.execution_options(yield_per=1000))
            }

        def report(done: float, at: int = at) -> None:
            context.report((at + done) / len(recordings), "Reading frames into the cache again")

        restore_frames(context, files.values(), report)
    return {}


def _restore(clip: tuple[tuple[Place, str, float], set[Still]]) -> None:
    (place, name, _), stills = clip
    with suppress(Unreadable):
        restore_stills(place, name, stills)


TASKS = (Task(STILLS, "import", restore_all),)
