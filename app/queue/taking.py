"""Choose and lease the next samples. This reads a ranking made earlier and never waits for one."""

import random
import secrets
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from sqlalchemy import Select, delete, exists, insert, select, update
from sqlalchemy.orm import Session

from terralabel.app.assembly import parts
from terralabel.app.jobs.queue import enqueue
from terralabel.app.labeling.current import is_free, near_a_colleagues
from terralabel.app.labeling.tables import Label, Lease, Skip
from terralabel.app.pool.tables import Content, Sample
from terralabel.app.projects.actions import RETRAIN
from terralabel.app.projects.tables import Project
from terralabel.app.training.tables import RankedContent


@dataclass(frozen=True)
class Wish:
    """What a caller asked of the queue. `holding` is the samples that a page still has waiting."""

    project: Project
    user_id: int
    role: str
    count: int
    audit: bool = False
    holding: Sequence[int] | None = None


@dataclass(frozen=True)
class Offer:
    """A content to ask about. `how` goes on its label; any but `single` is asked blind."""

    content_id: int
    reason: str
    how: str = "single"
    scores: dict[str, float] = field(default_factory=dict)


def take(db: Session, wish: Wish, lease_seconds: float) -> list[Offer]:
    """Up to `wish.count` contents, now leased to the caller; fewer only if no more are free."""
    expiry = time.time() + lease_seconds
    set_expiry(db, wish.user_id, wish.holding or (), expiry)
    taken: dict[int, Offer] = {}
    for offer in _offers(db, wish) if wish.count else ():
        if offer.reason in ("ranked", "random") and _overlaps(wish.project, offer.content_id):
            offer = Offer(offer.content_id, "agreement", "agreement")
        taken.setdefault(offer.content_id, offer)
        if len(taken) == wish.count:
            break
    if taken:
        mine = {"user_id": wish.user_id, "project_id": wish.project.id, "expires_at": expiry}
        db.connection().execute(
            delete(Lease).where(Lease.user_id == wish.user_id, Lease.content_id.in_(taken))
        )
        db.connection().execute(
            insert(Lease),
            [{**mine, "content_id": o.content_id, "how": o.how} for o in taken.values()],
        )
    # A large call deepens the ranking; smaller ones let it shrink back.
    wish.project.queue_demand = max(wish.count, wish.project.queue_demand * 9 // 10)
    if any(offer.reason == "random" for offer in taken.values()):
        enqueue(db, wish.project.id, RETRAIN, automatic=True)
    return list(taken.values())


def set_expiry(db: Session, user_id: int, sample_ids: Sequence[int], expiry: float) -> None:
    """Renew or end a user's live leases. One that ran out may be someone else's by now."""
    if sample_ids:
        contents = select(Sample.content_id).where(Sample.id.in_(sample_ids))
        live = update(Lease).where(Lease.user_id == user_id, Lease.expires_at > time.time())
        db.connection().execute(
            live.where(Lease.content_id.in_(contents)).values(expires_at=expiry)
        )


def _overlaps(project: Project, content_id: int) -> bool:
    """Whether several people are to label this content. The answer is the same for everyone."""
    return random.Random(content_id).random() < project.overlap_share


def _offers(db: Session, wish: Wish) -> Iterator[Offer]:
    """Best first. Each step runs only if the ones before it gave too few."""
    project = wish.project
    for feature in parts("offers"):
        yield from feature.offer(db, wish)

    # `is_free` is judged before any new lease is stored, so steps may repeat each other.
    def offers(query: Select[int], reason: str) -> Iterator[Offer]:
        return (Offer(id_, reason) for id_ in db.scalars(query.limit(2 * wish.count)).all())

    free = select(Content.id).where(is_free(), ~near_a_colleagues(project, wish.user_id))
    skipped = free.join(Skip).where(Skip.project_id == project.id, Skip.user_id == wish.user_id)
    yield from offers(skipped.where(Skip.due <= project.event_count).order_by(Skip.due), "skipped")

    fresh = free.where(~exists().where(Skip.content_id == Content.id, Skip.user_id == wish.user_id))
    ranked = (
        fresh.add_columns(RankedContent.margin, RankedContent.density, RankedContent.diversity)
        .join(RankedContent)
        .where(RankedContent.project_id == project.id)
        .order_by(RankedContent.rank)
    )
    for id_, margin, density, diversity in db.execute(ranked.limit(wish.count)).all():
        yield Offer(
            id_, "ranked", scores={"margin": margin, "density": density, "diversity": diversity}
        )

    # Digests are uniform, so reading on from a random one is a random draw at any pool size.
    start = secrets.token_hex(16)
    by_digest = fresh.where(Content.project_id == project.id).order_by(Content.digest)
    yield from offers(by_digest.where(Content.digest >= start), "random")
    yield from offers(by_digest.where(Content.digest < start), "random")
    yield from offers(skipped.order_by(Skip.due), "skipped")

    if wish.holding is not None:
        # Last, what the same user left leased on a page that was closed without notice.
        held = select(Sample.content_id).where(Sample.id.in_(wish.holding))
        left = select(Lease.content_id, Lease.how).where(
            Lease.project_id == project.id,
            Lease.user_id == wish.user_id,
            Lease.expires_at > time.time(),
            Lease.content_id.not_in(held),
            ~exists().where(Label.content_id == Lease.content_id),
        )
        yield from (
            Offer(id_, "unfinished", how) for id_, how in db.execute(left.limit(wish.count)).all()
        )
