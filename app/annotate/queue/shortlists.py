"""What the queue asks under a filter. It is chosen before the write that leases it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from sqlalchemy import select

from terralabel.app.annotate.filters.catalog import Mask
from terralabel.app.annotate.filters.matches import Matches
from terralabel.app.labels import leases
from terralabel.app.learning.tables import RankedContent
from terralabel.app.pool.tables import Content

# Beyond what was asked for, in case others take some meanwhile.
SPARE = 200
SCORES = ("margin", "density", "diversity")


class ShortlistEntry(NamedTuple):
    ordinal: int
    reason: str
    scores: dict[str, float]


@dataclass(frozen=True, eq=False)
class Shortlist:
    """Best first. `passing` marks, by ordinal, all that match the filter."""

    picks: list[ShortlistEntry]
    passing: Mask
    # The filter says what the model thinks of its samples, so none of them can be asked blind.
    tells_prediction: bool


def shortlist_of(matches: Matches, user_id: int, count: int) -> Shortlist:
    """The ranking's entries that match, then the model's least sure, then what the user skipped."""
    pool, passing, most = matches.pool, matches.by_ordinal(), count + SPARE
    db, project, fresh = pool.db, pool.project, passing.copy()
    fresh[pool.labels.ordinals] = False
    fresh[leases.leased_ordinals(db, project)] = False
    fresh[leases.near_colleagues_ordinals(db, project, user_id)] = False
    skipped = leases.skipped_ordinals(db, project, user_id)
    skipped = skipped[fresh[skipped]]
    fresh[skipped] = False

    ranked = select(Content.ordinal, *RankedContent.__table__.c[SCORES]).join(RankedContent)
    ranked = ranked.where(RankedContent.project_id == project.id).order_by(RankedContent.rank)
    picks = [
        ShortlistEntry(ordinal, "ranked", dict(zip(SCORES, scores, strict=True)))
        for ordinal, *scores in db.connection().execute(ranked)
        if fresh[ordinal]
    ]
    guessed = np.flatnonzero(fresh[: len(pool.predictions)])
    margins = pool.predictions["margin"][guessed].astype(np.float32)
    least = (
        np.argpartition(margins, most)[:most] if len(guessed) > most else np.arange(len(guessed))
    )
    picks += [
        ShortlistEntry(int(guessed[at]), "ranked", {"margin": float(margins[at])})
        for at in least[np.argsort(margins[least], kind="stable")]
    ]
    unseen = len(pool.predictions) + np.flatnonzero(fresh[len(pool.predictions) :])
    drawn = np.random.default_rng().choice(unseen, min(most, len(unseen)), replace=False)
    for reason, ordinals in ("random", drawn), ("skipped", skipped[:most]):
        picks += [ShortlistEntry(ordinal, reason, {}) for ordinal in ordinals.tolist()]
    return Shortlist(picks, passing, matches.filter.reads_predictions)
