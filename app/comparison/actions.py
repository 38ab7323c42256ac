"""What an admin can ask for: a comparison, a promotion, a rollback."""

from collections.abc import Sequence

from sqlalchemy.orm import Session

from terralabel.app.errors import Conflict
from terralabel.app.jobs.queue import enqueue
from terralabel.app.jobs.tables import Job
from terralabel.app.projects.actions import RETRAIN
from terralabel.app.projects.tables import Project
from terralabel.app.training.recipes import FITTING, known_classifier
from terralabel.app.training.tables import ModelVersion
from terralabel.app.training.versions import numbered_version, publish, served_version
from terralabel.models.classifiers import CLASSIFIERS, DEFAULT_CLASSIFIER

COMPARISON = "comparison"


def request_comparison(db: Session, project: Project, names: Sequence[str] | None) -> Job:
    wanted = set(map(known_classifier, names or CLASSIFIERS))
    ordered = [name for name in CLASSIFIERS if name in wanted]
    return enqueue(db, project.id, COMPARISON, {"classifiers": ordered})


def promote(db: Session, project: Project, classifier: str) -> Job:
    """Train on the labels so far, then publish. The default instead goes on following them."""
    if known_classifier(classifier) == DEFAULT_CLASSIFIER:
        return _serve(db, project, None)
    return enqueue(db, project.id, FITTING, {"classifier": classifier, "publish": True})


def follows_labels(project: Project, served: ModelVersion | None) -> bool:
    """Whether the default model serves, and so is replaced whenever labels arrive."""
    return not served or (not project.published_model and served.classifier == DEFAULT_CLASSIFIER)


def rollback_target(db: Session, project: Project) -> ModelVersion | None:
    """The published version that the served one replaced. None stands for the default model."""
    served = served_version(db, project)
    number = served.params.get("replaced") if served else None
    return numbered_version(db, project, number) if number else None


def roll_back(db: Session, project: Project) -> Job:
    if follows_labels(project, served_version(db, project)):
        raise Conflict("There is nothing to roll back: the default model serves the predictions.")
    target = rollback_target(db, project)
    return _serve(db, project, target.number if target else None)


def _serve(db: Session, project: Project, number: int | None) -> Job:
    publish(db, project, number)
    # With nothing published the newest version serves, so the default needs a new one.
    return enqueue(db, project.id, RETRAIN)
