"""What a project is known by: its pictures, its source and its progress."""

from dataclasses import dataclass

from sqlalchemy.orm import Session

from terralabel.app.admin.overview.pictures import pool_pictures
from terralabel.app.admin.projects.progress import Counts, count_samples
from terralabel.app.core.accounts.tables import User
from terralabel.app.core.projects.access import role_in
from terralabel.app.core.projects.tables import Project
from terralabel.app.pool.source_names import source_names


@dataclass(frozen=True)
class Cover:
    project: Project
    role: str | None
    counts: Counts
    pictures: list[int]
    sources: list[str]


def sources_of(db: Session, project: Project) -> list[str]:
    return list(dict.fromkeys(source_names(db, project).values()))


def cover_of(db: Session, project: Project, user: User) -> Cover:
    return Cover(
        project,
        role_in(db, user, project),
        count_samples(db, project),
        pool_pictures(db, project),
        sources_of(db, project),
    )
