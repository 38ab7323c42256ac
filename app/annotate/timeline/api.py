from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import Field
from sqlalchemy.orm import Session

from terralabel.app.annotate.timeline.clips import clip
from terralabel.app.annotate.timeline.ranges import RangeIn, RangeReceipt, Seconds, label_range
from terralabel.app.annotate.timeline.strips import Strip, strip_of
from terralabel.app.annotate.viewer.api import IMAGE, Side
from terralabel.app.core.projects.access import Annotator
from terralabel.app.core.projects.tables import Project
from terralabel.app.core.web.shapes import Body, Id, Listing, Shape
from terralabel.app.errors import Conflict, NotFound
from terralabel.app.learning.versions import newest_version
from terralabel.app.pool.display import file_image
from terralabel.app.pool.forms import reading_of
from terralabel.app.pool.recordings import PoolFrame, frames_of, recordings_of
from terralabel.app.pool.samples import place_of
from terralabel.app.pool.source_names import source_names
from terralabel.app.pool.tables import Recording, Scene, Source
from terralabel.app.readers.images.pictures import Radiometry
from terralabel.app.readers.images.views import NATURAL
from terralabel.app.readers.recordings.stills import read_still
from terralabel.app.readers.storage.places import Unreadable

router = APIRouter(prefix="/projects/{slug}", tags=["timeline"])

NO_RECORDING = "This project has no recording {}."


class TimelineHead(Shape):
    id: int
    name: str
    source_name: str
    duration: float
    width: int
    height: int
    regions: Annotated[bool, Field(description="Whether its frames are cut into regions")]
    notes: list[str]


class TimelineOut(TimelineHead):
    model: int | None
    stamp: Annotated[str, Field(description="It changes with the labels, the model and the pool")]
    frames: Strip


class ClipFrame(Shape):
    time: float
    image_url: str


class RangesIn(Body):
    ranges: Annotated[list[RangeIn], Field(max_length=1_000)]


def timeline_heads(db: Session, project: Project) -> list[TimelineHead]:
    sources, regions = source_names(db, project), bool(reading_of(db, project).region_size)
    return [
        TimelineHead.model_validate(
            {**vars(each), "source_name": sources[each.source_id], "regions": regions}
        )
        for each in recordings_of(db, project)
    ]


@router.get("/timelines")
def list_timelines(access: Annotator) -> Listing[TimelineHead]:
    """The recordings that have frames in the pool, by name."""
    with access.read() as db:
        return Listing(items=timeline_heads(db, access.project))


@router.get("/timelines/{recording_id}", response_model=TimelineOut)
def get_timeline(
    access: Annotator,
    recording_id: Id,
    unless: Annotated[str, Query(description="A `stamp`. 204 while it still holds")] = "",
) -> TimelineOut | Response:
    """A recording's frames with their labels and the newest model's predictions."""
    with access.read() as db:
        project = db.get_one(Project, access.project.id)
        version = newest_version(db, project)
        model = (version.number, version.predicted) if version else ()
        marks = project.event_count, project.content_count, project.pool_mark, *model
        if (stamp := "-".join(map(str, marks))) == unless:
            return Response(status_code=204)
        strip = strip_of(db, access, _frames(db, project, recording_id), version)
        [head] = (each for each in timeline_heads(db, project) if each.id == recording_id)
    number = version.number if version else None
    return TimelineOut(**vars(head), model=number, stamp=stamp, frames=strip)


@router.get("/timelines/{recording_id}/clip")
def get_clip(
    access: Annotator,
    recording_id: Id,
    start: Annotated[Seconds, Query()] = 0,
    seconds: Annotated[float, Query(gt=0, le=10)] = 4,
) -> Listing[ClipFrame]:
    """A few seconds at up to 15 frames a second, as data URLs, whatever the recording's codec."""
    with access.read() as db:
        recording = _find(db, access.project, recording_id)
        place = place_of(access.workspace, db.get_one(Source, recording.source_id))
    with _showing(recording, "Only the pool's frames are played."):
        frames = clip(place, recording, start, start + seconds)
        return Listing(items=[ClipFrame(time=time, image_url=url) for time, url in frames])


@router.get("/timelines/{recording_id}/scenes/{scene_id}/image", **IMAGE)
def whole_frame(access: Annotator, recording_id: Id, scene_id: Id, size: Side = 1280) -> Response:
    """A frame that is cut into regions, as one picture."""
    with access.read() as db:
        recording, scene = _find(db, access.project, recording_id), db.get(Scene, scene_id)
        place = place_of(access.workspace, db.get_one(Source, recording.source_id))
    part = scene.layout.parts[0] if scene and scene.source_id == recording.source_id else None
    if not (part and part.still and part.name == recording.name):
        raise NotFound(f"“{recording.name}” has no frame {scene_id}.")
    with _showing(recording, "Import its source again to mend this."):
        still = read_still(place, recording.name, part.still)
    data, media_type = file_image(still, Radiometry(**access.project.radiometry), size, NATURAL)
    return Response(data, media_type=media_type)


@router.post("/ranges")
def label_ranges(access: Annotator, body: RangesIn) -> Listing[RangeReceipt]:
    """Label the frames in ranges of time, with `how` "range". If one is refused, none is stored.

    A range replaces your own ranges and grid labels, and a reviewer's those of others too.
    """
    with access.write() as db:
        frames = cache(lambda recording_id: _frames(db, access.project, recording_id))
        receipts = [label_range(db, access, each, frames(each.recording)) for each in body.ranges]
    return Listing(items=receipts)


def _find(db: Session, project: Project, recording_id: int) -> Recording:
    for recording in recordings_of(db, project):
        if recording.id == recording_id:
            return recording
    raise NotFound(NO_RECORDING.format(recording_id))


def _frames(db: Session, project: Project, recording_id: int) -> list[PoolFrame]:
    return frames_of(db, _find(db, project, recording_id))


@contextmanager
def _showing(recording: Recording, advice: str) -> Iterator[None]:
    try:
        yield
    except Unreadable as reason:
        raise Conflict(f"“{recording.name}” cannot be read: {reason}. {advice}") from None
