"""The certificate that still speaks for the project, if there is one."""

from dataclasses import dataclass

from sqlalchemy.orm import Session

from terralabel.app.core.projects.tables import Project
from terralabel.app.quality.certification.changes import changes_since
from terralabel.app.quality.certification.history import all_attempts
from terralabel.app.quality.certification.tables import Certification
from terralabel.models.evaluation.audit import Estimate
from terralabel.models.evaluation.intervals import wilson


@dataclass(frozen=True)
class Certificate:
    """At most `error` is wrong, with this `confidence`. Its test found `wrong` in `draws`."""

    number: int
    counts: str
    error: float
    confidence: float
    draws: int
    wrong: int

    @property
    def accuracy(self) -> Estimate:
        """The share that the test found right, in the range that it certified."""
        right, low = self.draws - self.wrong, 1 - self.error
        # An estimate's interval is 95% sure, which a certificate need not be.
        if self.confidence < 0.95:
            low = min(low, wilson(right, self.draws)[0])
        return Estimate(right / self.draws, low, 1, self.draws)


def fresh_attempt(db: Session, project: Project) -> Certification | None:
    """The last that passed, unless the project has changed, or has since failed as easy a test."""
    failed_at = 0.0
    for attempt in all_attempts(db, project):
        if attempt.state == "failed":
            failed_at = max(failed_at, attempt.error)
        elif attempt.state == "passed":
            stands = failed_at < attempt.error and not changes_since(db, project, attempt)
            return attempt if stands else None
    return None


def fresh_certificate(db: Session, project: Project) -> Certificate | None:
    if (it := fresh_attempt(db, project)) is None:
        return None
    return Certificate(it.number, it.counts, it.error, it.confidence, it.draws, it.wrong)
