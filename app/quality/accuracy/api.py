from dataclasses import dataclass, replace

from fastapi import APIRouter

from terralabel.app.core.projects.access import Annotator
from terralabel.app.exchange.exports.rows import snapshot
from terralabel.app.exchange.maps.tiles import scenes_of
from terralabel.app.quality.areas.api import DateChoice
from terralabel.app.quality.areas.estimates import class_areas
from terralabel.app.quality.audit.accuracy import Accuracy, accuracy_on, map_accuracy
from terralabel.app.quality.audit.offers import audits_points
from terralabel.app.quality.certification.certificate import Certificate, fresh_certificate

router = APIRouter(prefix="/projects/{slug}", tags=["accuracy"])


@dataclass(frozen=True)
class AccuracyOut(Accuracy):
    """`model` is for the `remainder` that only the model has labeled. `pool` adds people's labels,
    taken as right. `certificate` is there while it is up to date, and gives `pool` where the audit
    cannot.
    """

    certificate: Certificate | None


@router.get("/accuracy")
def get_accuracy(access: Annotator, date: DateChoice = None) -> AccuracyOut:
    """Accuracy on this pool by the blind audit, with 95% intervals. Null below ten labels.

    A `date` keeps to its scenes, and has no certificate. For regions, they are the figures of one
    date's pixels, by default the latest's.
    """
    with snapshot(access.workspace, access.project.id, None) as now:
        db, project = now.db, now.project
        if audits_points(db, project) and scenes_of(db, project):
            audited = map_accuracy(class_areas(now, date, exact=False))
        else:
            audited = accuracy_on(db, project, date)
        certificate = None if date else fresh_certificate(db, project)
    pool = audited.pool or (certificate.accuracy if certificate else None)
    return AccuracyOut(**vars(replace(audited, pool=pool)), certificate=certificate)
