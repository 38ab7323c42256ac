from typing import Annotated

from fastapi import APIRouter
from pydantic import Field
from sqlalchemy import bindparam, select

from terralabel.app.annotate.filters.matches import matches_for
from terralabel.app.annotate.filters.query import Filter, FilterText
from terralabel.app.annotate.queue.checks import check_suggestion
from terralabel.app.annotate.queue.next_samples import QueueRequest, take
from terralabel.app.annotate.queue.shortlists import shortlist_of
from terralabel.app.annotate.viewer.region_place import RegionPlace
from terralabel.app.core import limits
from terralabel.app.core.projects.access import Annotator
from terralabel.app.core.projects.classes import load_classes
from terralabel.app.core.web.shapes import Body, Id, Listing, Shape
from terralabel.app.labels import leases
from terralabel.app.labels.current import labels_of
from terralabel.app.learning.predictions import predictions_at
from terralabel.app.learning.versions import newest_version
from terralabel.app.pool.samples import first_samples, region_places
from terralabel.app.pool.tables import Content

router = APIRouter(prefix="/projects/{slug}/queue", tags=["labeling"])

_BY_ORDINAL = select(Content.ordinal, Content.id).where(Content.id.in_(bindparam("ids")))

SampleIds = Annotated[list[Id], Field(max_length=limits.LIST_LENGTH)]


class QueueIn(Body):
    count: Annotated[int, Field(ge=0, le=limits.LIST_LENGTH)] = 10
    audit: Annotated[bool, Field(description="Mix in blind audit samples")] = False
    holding: Annotated[SampleIds | None, Field(description="Samples whose leases to renew")] = None
    filter: FilterText = ""


class Scores(Shape):
    """From 0 to 1; null where the ranking did not choose the sample."""

    margin: Annotated[float | None, Field(description="Low is uncertain")] = None
    density: Annotated[float | None, Field(description="High has many samples around it")] = None
    diversity: Annotated[float | None, Field(description="High is unlike the labeled ones")] = None


class QueueItem(RegionPlace):
    id: int
    name: str
    image_url: str
    suggestion: str | None = None
    suggestion_id: int | None = None
    confidence: float | None = None
    scores: Scores
    reason: Annotated[str, Field(description="Such as `ranked`, `random`, `skipped` or `audit`")]


class LeasedSamples(Body):
    samples: SampleIds


@router.post("")
def take_from_queue(access: Annotator, body: QueueIn | None = None) -> Listing[QueueItem]:
    """The next samples, leased to the caller for five minutes.

    With a `filter` they all match it, so no audit samples or second opinions are mixed in.
    """
    body, project, shortlist = body or QueueIn(), access.project, None
    if (only := Filter.parse(body.filter)).terms and body.count:
        with access.read() as db:
            shortlist = shortlist_of(matches_for(access, db, only), access.user.id, body.count)
    request = QueueRequest(
        project, access.user.id, access.role, body.count, body.audit, body.holding, shortlist
    )
    with access.write() as db:
        offers = take(db, request, access.workspace.settings.lease_seconds)
    with access.read() as db:
        samples = first_samples(db, [offer.content_id for offer in offers])
        sighted = [each.displaced or each.content_id for each in offers if not each.origin.is_blind]
        ordinals = dict(db.connection().execute(_BY_ORDINAL, {"ids": sighted}).all())
        version = newest_version(db, project)
        guesses = {ordinals[o]: row for o, row in predictions_at(db, version, ordinals).items()}
        classes = load_classes(db, project)
        known = labels_of(db, [offer.content_id for offer in offers if offer.displaced])
        places = region_places(db, [sample.id for sample in samples.values()])
    items = []
    for offer in offers:
        sample = samples[offer.content_id]
        item = QueueItem(
            id=sample.id,
            name=sample.name,
            image_url=access.image_url(sample.id),
            scores=Scores(**offer.scores),
            reason=offer.reason,
            **places.get(sample.id, {}),
        )
        guess = guesses.get(offer.displaced or offer.content_id)
        if guess is not None and not (suggested := classes.by_id[int(guess["class_id"])]).deleted:
            item.confidence = round(float(guess["confidence"]), 4)
            if offer.content_id in known:
                answer = known[offer.content_id].class_id
                suggested = check_suggestion(classes, answer, suggested, item.confidence)
            item.suggestion, item.suggestion_id = suggested.name, suggested.id
        items.append(item)
    return Listing(items=items)


@router.post("/release", status_code=204)
def release(access: Annotator, body: LeasedSamples) -> None:
    """Give leased samples back unlabeled."""
    with access.write() as db:
        leases.release(db, access.user.id, body.samples)
