from typing import Annotated

from fastapi import APIRouter
from pydantic import Field
from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from terralabel.app.admin.projects.deletion import delete_project
from terralabel.app.admin.projects.progress import Counts, active_jobs, count_samples
from terralabel.app.core import limits
from terralabel.app.core.accounts.identity import SignedIn, WorkspaceAdmin
from terralabel.app.core.accounts.tables import User
from terralabel.app.core.jobs.queue import enqueue
from terralabel.app.core.projects.access import Admin, Reader
from terralabel.app.core.projects.actions import IMPORT, RETRAIN, create_project
from terralabel.app.core.projects.api import ClassOut
from terralabel.app.core.projects.classes import load_classes
from terralabel.app.core.projects.tables import Membership, Project
from terralabel.app.core.settings import FeatureChoice
from terralabel.app.core.web.shapes import Body, Listing, Paged, Shape, Text
from terralabel.app.core.web.state import TheWorkspace
from terralabel.app.errors import Problem
from terralabel.app.features.embeddings.actions import choose_features
from terralabel.app.features.embeddings.status import FeatureStatus, feature_status
from terralabel.app.learning.requests import known_classifier
from terralabel.app.learning.versions import classifier_of, served_version
from terralabel.models.classifiers import CLASSIFIERS
from terralabel.models.selection import DEFAULT_STRATEGY, STRATEGIES

router = APIRouter(prefix="/projects", tags=["projects"])

Strategy = Annotated[Text, Field(json_schema_extra={"enum": [*STRATEGIES]})]
ClassifierName = Annotated[Text, Field(json_schema_extra={"enum": [*CLASSIFIERS]})]


class NewProject(Body):
    name: Text
    classes: Annotated[list[Text], Field(max_length=limits.CLASSES, default_factory=list)]
    strategy: Strategy | None = None
    classifier: ClassifierName | None = None
    features: FeatureChoice | None = None


class ProjectChange(Body):
    name: Text | None = None
    strategy: Strategy | None = None
    classifier: ClassifierName | None = None
    features: FeatureChoice | None = None


class Deletion(Body):
    confirm: Annotated[str, Field(description="The project's slug")]


class ProjectOut(Shape):
    slug: str
    name: str
    classes: list[ClassOut]
    counts: Counts
    strategy: str
    classifier: Annotated[str, Field(description="It follows the labels and ranks the queue")]
    model: Annotated[int | None, Field(description="The version that clients get by default")]
    importing: bool
    features: FeatureStatus


@router.post("", status_code=201)
def add_project(_: WorkspaceAdmin, workspace: TheWorkspace, body: NewProject) -> ProjectOut:
    with workspace.write() as db:
        project = create_project(db, body.name, body.classes)
        project.features = body.features or workspace.settings.features
        _set_method(project, body)
        return _describe(db, project, is_admin=True)


def projects_of(user: User) -> Select[Project]:
    query = select(Project)
    return query if user.is_admin else query.join(Membership).where(Membership.user_id == user.id)


@router.get("")
def list_projects(user: SignedIn, workspace: TheWorkspace, window: Paged) -> Listing[ProjectOut]:
    with workspace.read() as db:
        projects = db.scalars(window.by_id(projects_of(user), Project.id)).all()
        ids = {project.slug: project.id for project in projects}
        return window.listing(
            [_describe(db, each, is_admin=user.is_admin) for each in projects],
            lambda last: ids[last.slug],
        )


@router.get("/{slug}")
def get_project(access: Reader) -> ProjectOut:
    with access.read() as db:
        return _describe(db, access.project, is_admin=access.may("admin"))


@router.patch("/{slug}")
def change_project(access: Admin, body: ProjectChange) -> ProjectOut:
    """Rename the project (its slug stays), or choose its classifier, strategy and features."""
    with access.write() as db:
        access.project.name = (body.name or "").strip() or access.project.name
        if body.strategy or body.classifier is not None:
            _set_method(access.project, body)
            enqueue(db, access.project.id, RETRAIN, automatic=True)
        if body.features:
            choose_features(db, access.project, body.features)
    return get_project(access)


@router.delete("/{slug}", status_code=204)
def remove_project(access: Admin, body: Deletion | None = None) -> None:
    """Delete a project with its labels, models and uploads. Files imported in place stay."""
    slug = access.project.slug
    if body is None or body.confirm != slug:
        raise Problem(f"This deletes every label for good. To go ahead, confirm with “{slug}”.")
    delete_project(access.workspace, access.project.id)


def _set_method(project: Project, body: NewProject | ProjectChange) -> None:
    if (strategy := body.strategy) not in (None, *STRATEGIES):
        raise Problem(f"There is no strategy “{strategy}”. Choose from: {', '.join(STRATEGIES)}.")
    project.strategy = strategy or project.strategy
    if body.classifier is not None:
        project.classifier = known_classifier(body.classifier)


def _describe(db: Session, project: Project, *, is_admin: bool) -> ProjectOut:
    version, features = served_version(db, project), feature_status(db, project)
    if not is_admin:
        # Both can name a path on the server.
        features.model, features.message = None, ""
    return ProjectOut(
        slug=project.slug,
        name=project.name,
        classes=[ClassOut.model_validate(each) for each in load_classes(db, project).live],
        counts=count_samples(db, project),
        strategy=project.strategy or DEFAULT_STRATEGY,
        classifier=classifier_of(project),
        model=version.number if version else None,
        importing=any(job.kind == IMPORT for job in active_jobs(db, project)),
        features=features,
    )
