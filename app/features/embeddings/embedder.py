"""Inside a job: run a backbone over the pool, giving way to all other work."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sqlalchemy import exists, func, select

from terralabel.app.core.database import in_batches
from terralabel.app.core.jobs.context import JobContext
from terralabel.app.core.jobs.tables import Job
from terralabel.app.errors import Problem
from terralabel.app.features.embeddings.region_axes import region_tokens_of
from terralabel.app.features.embeddings.status import EMBEDDING, FEATURES
from terralabel.app.features.extraction import describe_missing
from terralabel.app.features.pool_index import index_pool
from terralabel.app.features.sets.pretrained import Pretrained, fetch_weights, pretrained_among
from terralabel.app.features.tables import FeatureVector
from terralabel.app.pool.forms import reading_of
from terralabel.app.pool.tables import Content, Sample
from terralabel.models.arrays import Integers

# Of a job's progress. The rest is for the new index and the retraining.
EMBEDDING_SHARE = 0.95
LISTED_AT_ONCE = 5000
# A block whose regions lie in two lists is run twice, so those are long.
REGIONS_AT_ONCE = 25_000
PAUSE_SECONDS = 0.3


def download_weights(context: JobContext, model: str) -> None:
    """If need be, with the download shown as the job's progress."""

    def report(done: int, size: int) -> None:
        context.report(0, f"Downloading {model}: {done / 1e6:,.0f} of {size / 1e6:,.0f} MB")

    context.report(0, f"Loading {model}", always=True)
    fetch_weights(model, report)


def open_backbone(context: JobContext, model: str) -> tuple[Pretrained, str]:
    """As `Pretrained.of`, after any download."""
    download_weights(context, model)
    with context.read() as (db, project):
        size, reading = project.content_count, reading_of(db, project)
    if reading.region_size:
        return region_tokens_of(context, model), "Patch tokens, averaged over each region"
    return context.call(partial(Pretrained.of, pool_size=size), model)


class Embedder:
    """`after_chunk` may raise, to stop. What is stored by then stays for the next attempt."""

    def __init__(
        self, context: JobContext, key: str, after_chunk: Callable[[], None] = lambda: None
    ) -> None:
        self.context, self.key, self.after_chunk = context, key, after_chunk
        stored = exists().where(
            FeatureVector.content_id == Content.id, FeatureVector.extractor == key
        )
        with context.read() as (db, project):
            self.size = project.content_count
            self.of_regions = bool(reading_of(db, project).region_size)
            query = select(Content.ordinal).where(Content.project_id == project.id, ~stored)
            # The ordinals that have no vector, and that this job has not tried yet.
            self.missing: Integers = np.sort(np.fromiter(db.scalars(query), np.int64))
        self._missing_at_start, self._seconds = len(self.missing), 0.0

    @property
    def seconds_left(self) -> float:
        """At the rate so far. Ask only after some were embedded."""
        return self._seconds * len(self.missing) / (self._missing_at_start - len(self.missing))

    def embed(self, ordinals: Integers) -> None:
        at_once = REGIONS_AT_ONCE if self.of_regions else LISTED_AT_ONCE
        for some in in_batches(np.intersect1d(ordinals, self.missing).tolist(), at_once):
            started = time.monotonic()
            describe_missing(
                self.context, [self.key], np.array(some), partial(self._step, len(some))
            )
            self.missing = np.setdiff1d(self.missing, some, assume_unique=True)
            self._seconds += time.monotonic() - started

    def finish(self) -> dict[str, Any]:
        """Embed the rest, and switch the project over. Returns once its model has followed."""
        self.embed(self.missing)
        with self.context.read() as (db, project):
            images = select(func.count(Sample.content_id.distinct()))
            images = images.filter_by(project_id=project.id)
            embedded = images.join(FeatureVector, FeatureVector.content_id == Sample.content_id)
            covered = db.scalar(embedded.where(FeatureVector.extractor == self.key)) or 0
            total = db.scalar(images) or 0
        if 2 * covered < total:
            raise Problem(
                f"Only {covered:,} of {total:,} images could be read. "
                "Put their files back where they were imported from, and start again."
            )

        def with_this_backbone(keys: list[str]) -> list[str]:
            return [self.key, *(key for key in keys if not pretrained_among([key]))]

        self.context.report(EMBEDDING_SHARE, "Finding look-alikes", always=True)
        self.context.wait_for(index_pool(self.context, with_this_backbone, embedded=self.size))
        return {"embedded": covered, "missing": total - covered, "unknown": 0}

    def _step(self, count: int, fraction: float) -> None:
        left = len(self.missing) - round(fraction * count)
        progress = EMBEDDING_SHARE * (1 - left / self._missing_at_start)
        things = "regions" if self.of_regions else "images"
        message = f"Embedded {self.size - left:,} of {self.size:,} {things}"
        self.context.report(progress, message)
        self.after_chunk()
        # Batch jobs have the lowest priority too, so sharing the cores would halve their speed.
        paused_at = time.monotonic()
        while self._another_job_runs():
            self.context.report(progress, f"{message}; waiting for another job")
            time.sleep(PAUSE_SECONDS)
        self._seconds -= time.monotonic() - paused_at

    def _another_job_runs(self) -> bool:
        others = exists().where(
            Job.state == "running", ~Job.automatic, Job.kind.not_in((EMBEDDING, FEATURES))
        )
        with self.context.read() as (db, _):
            return bool(db.scalar(select(others)))
