"""Find a sample and read its picture."""

from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from terralabel.app.errors import NotFound
from terralabel.app.pool.pictures import Picture, decode
from terralabel.app.pool.sources import Place, Unreadable, digest_of
from terralabel.app.pool.tables import Sample, Source
from terralabel.app.projects.tables import Project
from terralabel.app.workspace import Workspace


@dataclass(frozen=True)
class SampleFile:
    """All that another process needs to read a sample."""

    place: Place
    name: str
    file_digest: str

    def read(self) -> bytes:
        data = self.place.read(self.name)
        if digest_of(data) != self.file_digest:
            raise Unreadable("the file has changed since it was imported")
        return data

    def picture(self, side: int | None = None) -> Picture:
        return decode(self.read(), side)


def place_of(workspace: Workspace, source: Source) -> Place:
    return Place(source.kind, workspace.root / source.location, source.name)


def file_of(workspace: Workspace, sample: Sample, source: Source) -> SampleFile:
    return SampleFile(place_of(workspace, source), sample.name, sample.file_digest)


def find_sample(db: Session, project: Project, sample_id: int) -> Sample:
    sample = db.get(Sample, sample_id)
    if sample is None or sample.project_id != project.id:
        raise NotFound(f"This project has no sample {sample_id}.")
    return sample


def first_samples(db: Session, content_ids: list[int]) -> dict[int, Sample]:
    """The sample that stands for each content. Content whose file was replaced has none."""
    query = select(Sample).where(Sample.content_id.in_(content_ids)).order_by(Sample.id.desc())
    return {sample.content_id: sample for sample in db.scalars(query)}
