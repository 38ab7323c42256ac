"""The worker: a thread for each lane, so that a long job never delays the retraining."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from sqlalchemy.exc import OperationalError, SQLAlchemyError

from terralabel.app import registry
from terralabel.app.core.jobs.cluster import Cluster
from terralabel.app.core.jobs.context import JobContext, Lane, Superseded, Task
from terralabel.app.core.jobs.deadlines import limit_deadlines
from terralabel.app.core.jobs.processes import Processes
from terralabel.app.core.jobs.queue import claim, claimable, finish
from terralabel.app.core.jobs.tables import Job
from terralabel.app.core.workspace import Workspace
from terralabel.app.errors import Problem, Unavailable

log = logging.getLogger(__name__)

NICENESS: dict[Lane, int] = {"ranking": 0, "training": 5, "import": 2, "batch": 14, "features": 19}
# Annotators wait on the other lanes, which therefore never depend on a cluster.
ON_CLUSTER = ("import", "batch", "features")
CHORE_SECONDS = 1
# Between looks for new jobs: while they keep coming, and once the processes have gone cold.
LOOK_SECONDS, IDLE_LOOK_SECONDS = 0.03, 0.1
OUTAGE_SECONDS = 15
MOST_OUTAGES = 5
# Idle processes are ended, to give their memory back.
KEEP_WARM_SECONDS = 20
# A live worker renews its lease four times in this long, whatever lease it was given.
SILENT_SECONDS = 60


@contextmanager
def working(
    workspace: Workspace, tasks: Sequence[Task] | None = None, *, chores: bool = True
) -> Iterator[None]:
    """Run jobs until the block ends. Jobs still running then go back to the queue.

    Without a choice of `tasks`, it runs all that are in the registry, and the chores too.
    """
    stop = threading.Event()
    if tasks is None:
        to_do = [limit_job_leases, *(registry.load(registry.CHORES) if chores else ())]
        threading.Thread(target=_do_chores, args=[workspace, to_do, stop], daemon=True).start()
        tasks = [task for some in registry.load(registry.TASKS) for task in some]
    lanes = [_Lane(workspace, lane, tasks, stop) for lane in NICENESS]
    for lane in lanes:
        lane.start()
    threading.Thread(target=_wake_lanes, args=[workspace, lanes, stop], daemon=True).start()
    try:
        yield
    finally:
        stop.set()
        for lane in lanes:
            lane.wanted.set()
            lane.hand_back()
        for lane in lanes:
            lane.join(timeout=2)


def limit_job_leases(workspace: Workspace) -> None:
    seconds = max(workspace.settings.job_lease_seconds, SILENT_SECONDS)
    limit_deadlines(workspace, Job.leased_until, seconds, Job.state == "running")


def _do_chores(
    workspace: Workspace, chores: list[Callable[[Workspace], None]], stop: threading.Event
) -> None:
    while not stop.wait(CHORE_SECONDS):
        for chore in chores:
            try:
                chore(workspace)
            except OperationalError as error:
                log.error("The worker cannot use the database: %s", error.orig)
            except Exception:
                log.exception("The chore %s failed", chore.__name__)


def _wake_lanes(workspace: Workspace, lanes: Sequence["_Lane"], stop: threading.Event) -> None:
    """One query looks for the jobs of all lanes, so that an idle worker costs next to nothing."""
    lane_of = {kind: lane for lane in lanes for kind in lane.tasks}
    while lane_of and not stop.wait(
        LOOK_SECONDS if any(lane.is_warm for lane in lanes) else IDLE_LOOK_SECONDS
    ):
        # Each lane also looks by itself now and then, and reports a database that fails.
        with suppress(SQLAlchemyError, OSError, Problem), workspace.engine.connect() as connection:
            for _, kind in connection.execute(claimable(tuple(lane_of))):
                lane_of[kind].wanted.set()


class _Lane(threading.Thread):
    def __init__(
        self, workspace: Workspace, lane: Lane, tasks: Sequence[Task], stop: threading.Event
    ) -> None:
        super().__init__(name=lane, daemon=True)
        self.workspace, self.stop = workspace, stop
        self.tasks = {task.kind: task for task in tasks if task.lane == lane}
        scheduler = workspace.settings.dask_scheduler if lane in ON_CLUSTER else ""
        local = Processes(workspace.settings.processes, NICENESS[lane])
        self.processes = Cluster(scheduler) if scheduler else local
        self.current: JobContext | None = None
        self.wanted, self.last_busy = threading.Event(), time.monotonic()

    @property
    def is_warm(self) -> bool:
        return time.monotonic() - self.last_busy <= KEEP_WARM_SECONDS

    def run(self) -> None:
        while not self.stop.is_set():
            try:
                if self._run_next():
                    self.last_busy = time.monotonic()
                    continue
            except OperationalError as error:
                # A full disk, say. The job's lease runs out and it is tried again.
                log.error("The worker cannot use the database: %s", error.orig)
                self.stop.wait(1)
            if not self.is_warm:
                self.processes.close()
            self.wanted.wait(1)
            self.wanted.clear()
        self.processes.close()

    def hand_back(self) -> None:
        if context := self.current:
            with suppress(Superseded), self.workspace.write() as db:
                context.own_job(db).state = "queued"

    def _run_next(self) -> bool:
        with self.workspace.engine.connect() as connection:
            if connection.scalar(claimable(tuple(self.tasks))) is None:
                return False
        with self.workspace.write() as db:
            job = claim(db, list(self.tasks), self.workspace.settings.job_lease_seconds)
        if job is None:
            return False
        self.current = context = JobContext(self.workspace, job, self.processes)
        result, error = None, None
        with suppress(Superseded), self._heartbeat(context):
            try:
                result = self._through_outages(self.tasks[job.kind], context)
            except (Superseded, OperationalError):
                raise
            except (Problem, OSError) as cause:
                error = str(cause)
            except Exception as cause:
                if self.stop.is_set():
                    # The exit took its processes away. The next worker resumes the job.
                    raise Superseded from None
                log.exception("Job %s (%s) failed", job.id, job.kind)
                error = f"Unexpected {type(cause).__name__}: {cause}"
            with self.workspace.write() as db:
                state = "done" if error is None else "failed"
                finish(db, context.own_job(db), state, result=result, error=error)
            log.info("Job ended", extra={"job": job.id, "kind": job.kind, "state": state})
        self.current = None
        return True

    def _through_outages(self, task: Task, context: JobContext) -> dict[str, Any]:
        """Run the job again after an outage of storage or the cluster, while it makes progress."""
        for _ in range(MOST_OUTAGES):
            saved = context.checkpoint
            try:
                return task.run(context)
            except Unavailable as cause:
                if context.checkpoint is saved:
                    raise
                with context.write() as (db, _project):
                    context.own_job(db).message = f"Trying again in {OUTAGE_SECONDS} s. {cause}"
            if self.stop.wait(OUTAGE_SECONDS):
                raise Superseded
        return task.run(context)

    @contextmanager
    def _heartbeat(self, context: JobContext) -> Iterator[None]:
        lease, ended = self.workspace.settings.job_lease_seconds, threading.Event()

        def renew() -> None:
            while not ended.wait(min(lease, SILENT_SECONDS) / 4):
                with suppress(Superseded, OperationalError), self.workspace.write() as db:
                    context.own_job(db).leased_until = time.time() + lease

        threading.Thread(target=renew, daemon=True).start()
        try:
            yield
        finally:
            ended.set()
