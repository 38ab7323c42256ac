"""A long import indexes what it has so far, so that suggestions need not wait for its end."""

import math
import time

from terralabel.app.core.jobs.context import JobContext
from terralabel.app.features.pool_index import index_pool
from terralabel.models.neighbors.index import is_large

FIRST_INDEX_SECONDS = 20
NEARLY_DONE = 0.7


class EarlyIndex:
    def __init__(self, context: JobContext) -> None:
        self._context, self._started = context, time.monotonic()
        self._due_at = self._started + FIRST_INDEX_SECONDS

    def build_if_due(self, samples: int, share_done: float) -> None:
        if time.monotonic() > self._due_at and share_done < NEARLY_DONE:
            index_pool(self._context)
            # A large part is as good to label from as the whole.
            pause = math.inf if is_large(samples) else 2 * (time.monotonic() - self._started)
            self._due_at = time.monotonic() + pause
