from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from terralabel.app.comparison.actions import COMPARISON
from terralabel.app.comparison.comparing import compare
from terralabel.app.comparison.fitting import catch_up, fit_version
from terralabel.app.jobs.context import JobContext, Task
from terralabel.app.training.recipes import CATCH_UP, FITTING
from terralabel.app.training.refitted import IndexPruned


def _on_a_lasting_index(
    run: Callable[[JobContext], dict[str, Any]], context: JobContext
) -> dict[str, Any]:
    """An import can replace the index under a long job, which then starts over on the new one."""
    while True:
        with suppress(IndexPruned):
            return run(context)


TASKS = (
    Task(COMPARISON, "batch", partial(_on_a_lasting_index, compare)),
    Task(FITTING, "batch", partial(_on_a_lasting_index, fit_version)),
    Task(CATCH_UP, "batch", catch_up),
)
