"""A real Dask scheduler and workers, as programs, on the loopback address."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
from distributed import Client

from tests.support.client import eventually

# Dask serves its metrics even without a dashboard, and on every address unless it is told.
PRIVATE = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Dask:
    """Workers start in `folder`, where no relative path of the caller's leads anywhere."""

    def __init__(self, folder):
        self.folder, self.programs = Path(folder), []

    def __enter__(self):
        file = self.folder / "scheduler.json"
        self.scheduler = self._start("scheduler", "--port", "0", "--scheduler-file", file)
        self.address = json.loads(eventually(lambda: file.exists() and file.read_text()))["address"]
        self.client = Client(self.address, set_as_default=False)
        return self

    def __exit__(self, *_):
        self.client.close(timeout=2)
        for program in self.programs:
            with suppress(psutil.NoSuchProcess):
                for process in [*psutil.Process(program.pid).children(recursive=True), program]:
                    with suppress(psutil.NoSuchProcess):
                        process.kill()
            program.wait()

    def add_workers(self, count):
        """Each under a nanny, which starts it again when it dies."""
        expected = len(self.client.nthreads()) + count
        options = ["--nworkers", count, "--nthreads", 1, "--local-directory", self.folder]
        self._start("worker", self.address, *options)
        self.client.wait_for_workers(expected, timeout=120)

    def busy_workers(self):
        """Their process ids."""
        busy = self.client.run(
            lambda dask_worker: dask_worker.state.executing_count and os.getpid()
        )
        return list(filter(None, busy.values()))

    def _start(self, *words):
        path = os.pathsep.join([str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH", "")])
        with (self.folder / "dask.log").open("a") as log:
            program = subprocess.Popen(
                [sys.executable, "-m", "dask", *map(str, words), *PRIVATE],
                cwd=self.folder,
                env={**os.environ, "PYTHONPATH": path.rstrip(os.pathsep)},
                stdout=log,
                stderr=log,
            )
        self.programs.append(program)
        return program
