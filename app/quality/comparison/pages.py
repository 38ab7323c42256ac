from fastapi import APIRouter, Response

from terralabel.app.core.jobs.api import JobOut
from terralabel.app.core.jobs.queue import latest_job
from terralabel.app.core.jobs.tables import ACTIVE
from terralabel.app.core.projects.access import Admin
from terralabel.app.core.projects.actions import RETRAIN
from terralabel.app.core.web.shapes import Paged, Text
from terralabel.app.labels.current import label_digest, training_labels
from terralabel.app.learning.requests import rollback_target, unfinished_fitting
from terralabel.app.learning.versions import classifier_of, served_version
from terralabel.app.quality.comparison.api import confused_samples
from terralabel.app.quality.comparison.cross_validation import COMPARISON, can_compare
from terralabel.app.quality.comparison.figures import confusion_matrix, plot_scales
from terralabel.app.quality.comparison.results import latest_results
from terralabel.models.classifiers import CLASSIFIERS

router = APIRouter(prefix="/projects/{slug}")


@router.get("/comparison")
def comparison_page(access: Admin, classifier: str = "") -> Response:
    project = access.project
    with access.read() as db:
        results, served = latest_results(db, project), served_version(db, project)
        labels = training_labels(db, project, project.content_count)
        target = rollback_target(db, project)
        comparing, retraining = (latest_job(db, project.id, kind) for kind in (COMPARISON, RETRAIN))
        fitting = unfinished_fitting(db, project)
    if retraining and retraining.state in ACTIVE and not retraining.automatic:
        fitting = retraining
    ran = results.ran if results else []
    chosen = next((score for score in ran if score.name == classifier), ran[0] if ran else None)
    return access.render(
        "quality/comparison/comparison.html",
        results=results,
        chosen=chosen,
        scales=plot_scales(results) if results and chosen else None,
        matrix=confusion_matrix(results, chosen.name) if results and chosen else None,
        label_count=len(labels),
        label_digest=label_digest(labels),
        can_compare=can_compare(labels),
        served=served,
        target=target,
        comparing=comparing and comparing.state != "done" and JobOut.model_validate(comparing),
        fitting=fitting and JobOut.model_validate(fitting),
        busy=any(job and job.state in ACTIVE for job in (comparing, fitting)),
        classifiers=CLASSIFIERS,
        own=classifier_of(project),
        own_title=CLASSIFIERS[project.classifier].title if project.classifier else "the default",
    )


@router.get("/comparison/cell")
def cell_page(
    access: Admin, window: Paged, classifier: str, label: Text, prediction: Text
) -> Response:
    return access.render(
        "quality/comparison/cell.html",
        samples=confused_samples(access, window, classifier, label, prediction),
        title=CLASSIFIERS[classifier].title,
        classifier=classifier,
        label=label,
        prediction=prediction,
    )
