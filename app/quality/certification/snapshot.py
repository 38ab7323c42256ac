"""A frozen export, in the shape that every export format reads."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlalchemy.orm import Session

from terralabel.app.core.projects.classes import Classes
from terralabel.app.core.projects.tables import LabelClass, Project
from terralabel.app.core.workspace import Workspace
from terralabel.app.errors import Conflict
from terralabel.app.exchange.exports.options import ExportOptions
from terralabel.app.exchange.exports.rows import Placement, Snapshot
from terralabel.app.learning.predictions import Answer
from terralabel.app.quality.areas.figures import Areas
from terralabel.app.quality.certification.frozen import certified_batches, frozen_batches
from terralabel.app.quality.certification.tables import Certification
from terralabel.app.readers.images.pictures import Radiometry

# The columns of attempts from the first release, which did not store them.
FIRST_COLUMNS = ("name", "class", "source", "confidence", "sample", "how", "model")


@dataclass(frozen=True)
class FrozenSnapshot(Snapshot):
    attempt: Certification

    @property
    def model(self) -> int | None:
        return self.attempt.model

    @property
    def columns(self) -> Sequence[str]:
        return tuple(self.attempt.outline.get("columns", FIRST_COLUMNS))

    @property
    def own_columns(self) -> Sequence[str]:
        return tuple(self.attempt.outline.get("own_columns", ()))

    @property
    def radiometry(self) -> Radiometry:
        return Radiometry(**self.attempt.outline.get("radiometry", self.project.radiometry))

    @property
    def frozen_corrections(self) -> Sequence[tuple[int, str]]:
        return list(self.attempt.outline.get("corrections", ()))

    def count(self) -> int:
        return int(self.attempt.outline["pool"][0])

    def areas_on(self, date: str | None) -> Areas:
        """As `class_areas` gave them at the freeze."""
        frozen = {each["date"]: each for each in self.attempt.outline["areas"]}
        return Areas.model_validate(frozen[date])

    def placements(self) -> dict[int, Placement]:
        placed, live = {}, dict[int, Placement]()
        for rows in frozen_batches(self.db, self.attempt):
            for content_id, answer, unit, imported_from in rows:
                if unit is None:
                    live = live or super().placements()
                    _, unit, imported_from = live[answer.sample]
                placed[answer.sample] = Placement(content_id, unit, imported_from)
        return placed

    def leave_out(self, name: str, reason: str) -> str:
        raise Conflict(
            f"The certified training set needs “{name}” as it was, but {reason}. "
            "Put the original files back, or import them again from where they are now."
        )

    def batches(self) -> Iterator[Iterator[Answer]]:
        for rows in certified_batches(self.db, self.attempt):
            yield (row.answer for row in rows)


def frozen_snapshot(
    workspace: Workspace, db: Session, attempt: Certification, options: ExportOptions
) -> FrozenSnapshot:
    # A checker's own class reaches the rows of a sample, but no pixel of a map of regions.
    live = [
        LabelClass(id=each["id"], name=each["name"], color=each["color"])
        for each in attempt.outline["classes"]
        if not (attempt.by_points and each.get("added"))
    ]
    project, classes = db.get_one(Project, attempt.project_id), {each.id: each for each in live}
    return FrozenSnapshot(
        workspace, db, project, Classes(live, classes), None, attempt, options=options
    )
