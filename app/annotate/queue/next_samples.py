"""Choose and lease the next samples. This reads a ranking made earlier and never waits for one."""

import random
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from terralabel.app import registry
from terralabel.app.annotate.queue import candidates
from terralabel.app.annotate.queue.checks import stand_ins
from terralabel.app.annotate.queue.shortlists import Shortlist
from terralabel.app.core import limits
from terralabel.app.core.database import in_batches
from terralabel.app.core.projects.tables import Project
from terralabel.app.labels import leases
from terralabel.app.labels.log import request_retraining
from terralabel.app.labels.origin import Origin
from terralabel.app.pool.tables import Content

# The reasons that a known-answer check may give as its own.
_ORDINARY = ("ranked", "random", "agreement")


@dataclass(frozen=True)
class QueueRequest:
    """What a caller asked of the queue. `holding` is the samples that a page still has waiting."""

    project: Project
    user_id: int
    role: str
    count: int
    audit: bool = False
    holding: Sequence[int] | None = None
    # With a filter, it takes the place of the ranking.
    shortlist: Shortlist | None = None


@dataclass(frozen=True)
class Offer:
    """A content to ask about. Its label will get this `origin`."""

    content_id: int
    reason: str
    origin: Origin = Origin.SINGLE
    scores: dict[str, float] = field(default_factory=dict)
    # For a known-answer check, which is not leased: the content whose place it has taken.
    displaced: int | None = None


def take(db: Session, request: QueueRequest, lease_seconds: float) -> list[Offer]:
    """Up to `request.count` contents, now leased to the caller; fewer only if no more are free."""
    leases.renew(db, request.user_id, request.holding or (), lease_seconds)
    taken: dict[int, Offer] = {}
    shortlist = request.shortlist
    offers = _shortlisted(db, request, shortlist) if shortlist else _offers(db, request)
    asked_blind = () if shortlist and shortlist.tells_prediction else ("ranked", "random")
    for offer in offers if request.count else ():
        if offer.reason in asked_blind and _overlaps(request.project, offer.content_id):
            offer = Offer(offer.content_id, "agreement", Origin.AGREEMENT)
        taken.setdefault(offer.content_id, offer)
        if len(taken) == request.count:
            break
    if request.project.known_share and not shortlist:
        places = [id_ for id_, offer in taken.items() if offer.reason in _ORDINARY]
        for id_, check in stand_ins(db, request.project, request.user_id, places).items():
            taken[id_] = replace(taken[id_], content_id=check, displaced=id_)
    origins = {id_: offer.origin for id_, offer in taken.items() if not offer.displaced}
    leases.grant(db, request.project, request.user_id, origins, lease_seconds)
    # A large call deepens the ranking; smaller ones let it shrink back.
    request.project.queue_demand = max(request.count, request.project.queue_demand * 9 // 10)
    if any(offer.reason == "random" for offer in taken.values()):
        request_retraining(db, request.project)
    return list(taken.values())


def _overlaps(project: Project, content_id: int) -> bool:
    """Whether several people are to label this content. The answer is the same for everyone."""
    return random.Random(content_id).random() < project.overlap_share


def _offers(db: Session, request: QueueRequest) -> Iterator[Offer]:
    """Best first. Each step runs only if the ones before it gave too few."""
    project = request.project
    for offer in registry.load(registry.QUEUE_OFFERS):
        yield from offer(db, request)

    # Leases are stored only at the end, so a step may repeat an earlier one: hence twice the count.
    values = {"project": project.id, "user": request.user_id, "most": 2 * request.count}

    def offers(query: Select[int], reason: str, **more: object) -> Iterator[Offer]:
        ids = db.connection().scalars(query, {**values, **more}).all()
        return (Offer(id_, reason) for id_ in ids)

    yield from offers(candidates.SKIPPED_AND_DUE, "skipped", event=project.event_count)
    for id_, *scores in db.connection().execute(candidates.RANKED, values).all():
        yield Offer(
            id_, "ranked", scores=dict(zip(("margin", "density", "diversity"), scores, strict=True))
        )
    start = secrets.token_hex(16)
    yield from offers(candidates.FROM_DIGEST, "random", digest=start)
    yield from offers(candidates.FROM_DIGEST, "random", digest="")
    yield from offers(candidates.SKIPPED, "skipped")

    if request.holding is not None:
        # Last, what the same user left leased on a page that was closed without notice.
        left = leases.unanswered(db, project, request.user_id, request.holding, request.count)
        yield from (Offer(id_, "unfinished", origin) for id_, origin in left.items())


def _shortlisted(db: Session, request: QueueRequest, shortlist: Shortlist) -> Iterator[Offer]:
    """Those that are still free, and last the user's leftovers that match."""
    project = request.project
    contents = select(Content.ordinal, Content.id).where(Content.project_id == project.id)
    for picks in in_batches(shortlist.picks, 2 * request.count):
        listed = Content.ordinal.in_([pick.ordinal for pick in picks])
        free = dict(db.connection().execute(contents.where(listed, leases.is_free())).all())
        for ordinal, reason, scores in picks:
            if ordinal in free:
                yield Offer(free[ordinal], reason, scores=scores)
    if request.holding is not None:
        left = leases.unanswered(db, project, request.user_id, request.holding, limits.QUEUE_LENGTH)
        for ordinal, id_ in db.execute(contents.where(Content.id.in_(list(left)))).all():
            is_told = left[id_].is_blind and shortlist.tells_prediction
            if ordinal < len(shortlist.passing) and shortlist.passing[ordinal] and not is_told:
                yield Offer(id_, "unfinished", left[id_])
