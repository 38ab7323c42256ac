"""One pass of an import through a recording, and what it leaves in the database."""

from collections import Counter
from dataclasses import dataclass, field, replace

from sqlalchemy import delete, exists, select
from sqlalchemy.orm import Session

from terralabel.app.core.database import in_batches
from terralabel.app.core.jobs.processes import Crashed
from terralabel.app.core.projects.tables import Project
from terralabel.app.exchange.imports.admission import reject
from terralabel.app.exchange.imports.plans import ImportPlan
from terralabel.app.exchange.removals.actions import remove
from terralabel.app.labels.conditions import has_label
from terralabel.app.pool.copies import mark_changed
from terralabel.app.pool.groups.tables import Grouping
from terralabel.app.pool.recordings import is_from
from terralabel.app.pool.tables import Recording, Sample, Scene, SceneBlock
from terralabel.app.readers.kinds.region import KIND as REGIONS
from terralabel.app.readers.portions import CRASHED
from terralabel.app.readers.recordings.clips import Clip, ClipFrames, clip_bounds
from terralabel.app.readers.recordings.frames import RecordingInfo, faults_of
from terralabel.app.readers.recordings.names import frame_name
from terralabel.app.readers.recordings.stills import Still
from terralabel.app.readers.scenes.layout import Part


@dataclass(eq=False)
class Scan:
    plan: ImportPlan
    whole: Clip
    info: RecordingInfo
    # What the recording's row gets once all of it is in.
    stamp: str
    frames: ClipFrames = field(default_factory=ClipFrames)
    # Why a clip could not be read, if one could not.
    failure: str = ""
    is_through: bool = False
    taken_out: int = 0

    @property
    def clips(self) -> list[Clip]:
        bounds = clip_bounds(self.info, self.whole.every)
        return [replace(self.whole, topic=self.info.topic, start=a, end=b) for a, b in bounds]

    def add(self, clip: Clip, found: ClipFrames | Crashed | str) -> list[Still]:
        """Takes the clips in their order. Returns the frames that are new."""
        self.is_through = clip.end == float("inf")
        if not isinstance(found, ClipFrames):
            self.failure = self.failure or (CRASHED if isinstance(found, Crashed) else found)
            return []
        stills = [Still(each.time, each.digest, clip.topic) for each in self.frames.extend(found)]
        for still in stills if self.plan.options.regions else ():
            part = Part(clip.name, is_photo=True, still=still)
            self.plan.claims.scenes[frame_name(clip.name, still.time)] = REGIONS, (part,)
        return stills

    def save(self, db: Session, project: Project) -> None:
        """Once it is through, whole frames are done. Regions are cut before `finish`."""
        row, frames = self._row(db, project), self.frames
        row.topic, row.every, row.stamp = self.info.topic, self.whole.every, ""
        row.width, row.height, row.start = self.info.width, self.info.height, self.info.start
        row.duration = (
            frames.reached if self.is_through else max(frames.reached, self.info.duration)
        )
        row.stretches = [[each.time, each.until] for each in frames.kept]
        cut_off_at = frames.reached if frames.is_cut_off and self.is_through else None
        faults = faults_of(frames.damage, cut_off_at, self.info.duration)
        row.passed_over, row.notes = frames.passed_over, [f"I{each[1:]}." for each in faults]
        db.add(row)
        db.flush()
        if not self.is_through:
            return
        if self.failure or not frames.kept:
            reason = self.failure or "none of its frames can be decoded"
            reason = f"in a part of it, {reason}" if frames.kept else reason
            reject(db, project, row.source_id, {row.name: reason})
        elif self.plan.options.regions:
            self._retire_scenes(db, project, row)
        else:
            self._retire_frames(db, project, row)
            self.finish(db, project)

    def finish(self, db: Session, project: Project) -> None:
        if self.frames.kept and not self.failure:
            self._row(db, project).stamp = self.stamp

    def _row(self, db: Session, project: Project) -> Recording:
        """A project's first recording makes each recording a group, unless it has other groups."""
        key = {"project_id": project.id, "source_id": self.plan.source_id, "name": self.whole.name}
        if row := db.scalar(select(Recording).filter_by(**key)):
            return row
        is_first = not db.scalar(select(exists().where(Recording.project_id == project.id)))
        if is_first and not db.get(Grouping, project.id):
            db.add(Grouping(project_id=project.id, by="recording"))
            mark_changed(project)
        return Recording(**key)

    def _retire_frames(self, db: Session, project: Project, row: Recording) -> None:
        """Another spacing or mask gives other frames. Of the earlier ones, the labeled stay."""
        kept = {frame_name(row.name, each.time) for each in self.frames.kept}
        query = select(Sample.id, Sample.name).where(is_from(Sample, row))
        stored = db.execute(query.where(~has_label(Sample.content_id)))
        self._remove(db, project, [id_ for id_, name in stored if name not in kept])

    def _retire_scenes(self, db: Session, project: Project, row: Recording) -> None:
        claimed, gone = self.plan.claims.scenes, []
        is_labeled = exists().where(Sample.scene_id == Scene.id, has_label(Sample.content_id))
        for scene, has_labels in db.execute(select(Scene, is_labeled).where(is_from(Scene, row))):
            if has_labels:
                claimed.setdefault(scene.name, (REGIONS, scene.layout.parts))
            elif scene.name not in claimed:
                gone.append(scene.id)
        regions = list[int]()
        for ids in in_batches(gone):
            regions += db.scalars(select(Sample.id).where(Sample.scene_id.in_(ids)))
            # So that they are cut, and come back, if a later import takes these frames again.
            db.execute(delete(SceneBlock).where(SceneBlock.scene_id.in_(ids)))
        self._remove(db, project, regions)

    def _remove(self, db: Session, project: Project, ids: list[int]) -> None:
        remove(db, project, ids, f"Unlabeled frames that “{self.whole.name}” no longer gives")
        self.taken_out = len(ids)


def finish_scans(db: Session, project: Project, scans: list[Scan]) -> Counter[str]:
    """After the regions are cut. From here on the report speaks of frames, and not of scenes."""
    for scan in scans:
        scan.finish(db, project)
    for plan in {id(scan.plan): scan.plan for scan in scans}.values():
        claimed = plan.claims.scenes.items()
        plan.claims.scenes = {name: claim for name, claim in claimed if not claim[1][0].still}
    return +Counter(replaced_frames=sum(scan.taken_out for scan in scans))
