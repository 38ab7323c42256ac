"""Freeze the export and draw the samples to check: for an attempt, or for a targeted audit."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from sqlalchemy import func, insert, select
from sqlalchemy.orm import Session

from terralabel.app.core.projects.tables import Project
from terralabel.app.core.workspace import Workspace
from terralabel.app.errors import Conflict, Problem
from terralabel.app.exchange.exports.rows import snapshot
from terralabel.app.learning.versions import numbered_version
from terralabel.app.quality.certification.frozen import (
    Outline,
    Row,
    certified_batches,
    live_batches,
    outline_classes,
    pack,
    pool_stamp,
    unpack,
)
from terralabel.app.quality.certification.frozen_maps import draw_points, map_outline
from terralabel.app.quality.certification.history import all_attempts
from terralabel.app.quality.certification.status import status_of
from terralabel.app.quality.certification.tables import Certification, Check, FrozenBatch
from terralabel.models.evaluation.plan import CAUTION
from terralabel.models.evaluation.sequential import design_test

RUNNING = "A test is running. Finish its checks, or give it up."
# Of each class in a targeted audit. Thirty clean checks put its accuracy above 88%.
DRAWS = 30


def start_attempt(workspace: Workspace, project_id: int, rng: np.random.Generator) -> Certification:
    """It opens its own transactions, so call it outside any."""
    with snapshot(workspace, project_id, None) as now:
        status = status_of(now)
        if status.stage == "check":
            raise Conflict(RUNNING)
        if (target := status.target) is None:
            raise Conflict("Name a target first, such as at most 5% wrong, 95% sure.")
        batches, sizes, named = [], [], set[str | None]()
        for rows in live_batches(now):
            if not all(row.answer.source for row in rows):
                raise Conflict(
                    "Some samples have neither a label nor a prediction. Label a few, and let the "
                    "import and the training finish."
                )
            batches.append(pack(rows))
            sizes.append(len(_labeled(rows)))
            named.update(row.answer.class_name for row in rows)
        if not sum(sizes):
            raise Conflict("There are no labels to certify.")
        expected = target.error / 2 if status.error_now is None else CAUTION * status.error_now
        terms = design_test(target.error, target.confidence, status.attempt, expected)
        # A map's corrections and figures may name classes that no sample has.
        of_map = map_outline(now)
        outline: Outline = {
            "classes": outline_classes(c for c in now.classes.live if of_map or c.name in named),
            "pool": pool_stamp(now.db, now.project),
            "columns": list(now.columns),
            "own_columns": list(now.own_columns),
            "radiometry": now.project.radiometry,
            "name": now.project.name,
        }
        attempt = Certification(
            project_id=project_id,
            number=status.latest.number + 1 if status.latest else 1,
            state="running",
            error=target.error,
            confidence=target.confidence,
            attempt=status.attempt,
            alternative=terms.alternative,
            cap=terms.cap,
            model=now.model,
            last_event=now.project.event_count,
            outline=dict(outline) | of_map,
        )
        if attempt.by_points:
            drawn = draw_points(now, attempt.counts, attempt.cap, rng)
        else:
            drawn = _as_checks(attempt, _draw(batches, sizes, attempt.cap, rng))
    with workspace.write() as db:
        project = db.get_one(Project, project_id)
        if len(all_attempts(db, project)) >= attempt.number:
            raise Conflict(RUNNING)
        if attempt.model:
            numbered_version(db, project, attempt.model).permanent = True
        db.add(attempt)
        db.flush()
        db.add_all(
            FrozenBatch(certification_id=attempt.id, position=position, data=data)
            for position, data in enumerate(batches)
        )
        _add_checks(db, attempt, drawn, first=0, targeted=False)
    return attempt


def _as_checks(attempt: Certification, rows: Sequence[Row]) -> list[dict[str, Any]]:
    ids = {each["name"]: each["id"] for each in attempt.outline["classes"]}
    return [
        {
            "sample_id": row.answer.sample,
            "content_id": row.content_id,
            "class_id": ids[row.answer.class_name],
            "origin": row.origin,
        }
        for row in rows
    ]


def _add_checks(
    db: Session, attempt: Certification, drawn: list[dict[str, Any]], *, first: int, targeted: bool
) -> None:
    shared = {"certification_id": attempt.id, "targeted": targeted}
    checks = [shared | each | {"position": at} for at, each in enumerate(drawn, first)]
    db.connection().execute(insert(Check), checks)


def _labeled(rows: list[Row]) -> list[Row]:
    """Unusable samples have no label to be wrong, and must not thin out the error rate."""
    return [row for row in rows if row.answer.class_name is not None]


def _draw(
    batches: Sequence[bytes], sizes: Sequence[int], count: int, rng: np.random.Generator
) -> list[Row]:
    """Uniformly and with replacement, which is what the sequential test assumes."""
    starts = np.cumsum([0, *sizes])
    places = rng.integers(starts[-1], size=count)
    found: dict[int, Row] = {}
    for data, start, end in zip(batches, starts, starts[1:], strict=False):
        rows = _labeled(unpack(data))
        found |= {at: rows[at - start] for at in places[(start <= places) & (places < end)]}
    return [found[at] for at in places]


def draw_targeted(
    db: Session, attempt: Certification, names: Sequence[str], rng: np.random.Generator
) -> list[Row]:
    """Shuffled together, so that the order does not give the class away."""
    if unknown := set(names) - {each["name"] for each in attempt.outline["classes"]}:
        raise Problem(f"The certified export has no class “{min(unknown)}”.")
    wanted, by_class = set(names), defaultdict(list)
    for rows in certified_batches(db, attempt):
        for row in rows:
            if row.answer.class_name in wanted:
                by_class[row.answer.class_name].append(row)
    drawn = [rows[at] for rows in by_class.values() for at in rng.permutation(len(rows))[:DRAWS]]
    return [drawn[at] for at in rng.permutation(len(drawn))]


def add_targeted(db: Session, attempt: Certification, drawn: Sequence[Row]) -> None:
    """A class is audited once: trying again until the figure pleases would make it false."""
    mine = Check.certification_id == attempt.id
    audited = set(db.scalars(select(Check.class_id).where(mine, Check.targeted)))
    done = {each["name"] for each in attempt.outline["classes"] if each["id"] in audited}
    fresh = [row for row in drawn if row.answer.class_name not in done]
    if not fresh:
        raise Conflict("No class is left to audit: each has had its audit, or has no samples.")
    last = db.scalar(select(func.max(Check.position)).where(mine)) or 0
    _add_checks(db, attempt, _as_checks(attempt, fresh), first=last + 1, targeted=True)
