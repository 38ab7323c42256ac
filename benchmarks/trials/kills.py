"""Kill the server or its worker at random during import, labeling, training and migration.

Usage: python -m benchmarks.trials.kills [KILLS]
"""

import random
import secrets
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2
import psutil

from tests.support.client import eventually
from tests.support.images import CLASSES, collection, true_class, zipped
from tests.support.server import Server, environment, opened, run_command

ENVIRONMENT = {"TERRALABEL_JOB_LEASE_SECONDS": "1", "TERRALABEL_LEASE_SECONDS": "5"}
VICTIMS = ("server", "worker", "everything", "migration", "worker", "server")
IMAGES_EACH = 60


class Annotator(threading.Thread):
    """Labels without pause, and resends what was not acknowledged, as the page does."""

    def __init__(self):
        super().__init__(daemon=True)
        self.api, self.stopping = None, False
        self.acknowledged, self.unsent, self.errors = {}, None, []

    def run(self):
        while not self.stopping or self.unsent:
            try:
                self._label_one()
            except httpx2.TransportError:
                time.sleep(0.05)
            except AssertionError as error:
                self.errors.append(str(error))
            time.sleep(0.02)

    def _label_one(self):
        for sample in () if self.unsent else self.api.take(1):
            self.unsent = {
                "sample": sample["id"],
                "class": true_class(sample),
                "key": secrets.token_hex(8),
            }
        if self.unsent:
            self.api.send(self.unsent)
            self.acknowledged[self.unsent["key"]], self.unsent = self.unsent, None


def kill_a_migration(workspace):
    """Rebuilds the tables that labels hang from, and dies before it commits."""
    command = [sys.executable, "-m", "benchmarks.trials.slow_migration", str(workspace)]
    options = {"cwd": Path(__file__).parents[2], "env": environment(workspace)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, **options) as child:
        assert child.stdout.readline().strip() == b"rebuilt"
        child.kill()


def run(workspace, kills, seed=0):
    """What was done, and a list of everything that did not hold."""
    rng, annotator, jobs, during = random.Random(seed), Annotator(), [], Counter()
    token = run_command("token", workspace=workspace).stdout.strip()
    server = Server(workspace, env=ENVIRONMENT)
    try:
        annotator.api = api = server.api(token=token).new_project("pool", CLASSES)
        annotator.start()
        for number in range(kills):
            if number % 3 == 0:
                _ended(api, jobs[-2:])  # or jobs pile up, and every kill lands in the same one
            files = collection(IMAGES_EACH, first=number * IMAGES_EACH)
            jobs += [api.send_files("imports", {"more.zip": zipped(files)}), api.post("trainings")]
            # Wait for a different kind of work each time, so that kills land in all of them.
            awaited = ("import", "training")[number // 2 % 2]
            eventually(
                lambda kind=awaited, api=api: (
                    kind in _running(workspace) or not api.get()["importing"]
                )
            )
            time.sleep(rng.uniform(0, 1.5) if awaited == "import" else 0)
            victim = VICTIMS[number % len(VICTIMS)]
            during.update([f"killed {victim}", *(f"during {kind}" for kind in _running(workspace))])
            if victim == "worker":
                with suppress(psutil.NoSuchProcess):
                    eventually(psutil.Process(server.process.pid).children)[0].kill()
                continue
            if victim == "server":
                server.process.kill()
            server.kill() if victim != "server" else server.process.wait()
            if victim == "migration":
                kill_a_migration(workspace)
            server = Server(workspace, env=ENVIRONMENT)
            annotator.api = api = server.api(token=token)
        faults = [
            f"job {job['id']} {job['state']}: {job['error']}"
            for job in _ended(api, jobs)
            if job["state"] != "done"
        ]
        eventually(lambda: annotator.acknowledged)
        annotator.stopping = True
        annotator.join()
        faults += annotator.errors + _check(
            workspace, api, annotator.acknowledged, 3 * IMAGES_EACH * kills
        )
    finally:
        server.kill()
    return {**during, "acknowledged labels": len(annotator.acknowledged)}, faults


def _query(workspace, sql):
    with opened(workspace) as own, own.read() as db:
        return [tuple(row) for row in db.connection().exec_driver_sql(sql)]


def _running(workspace):
    return {kind for (kind,) in _query(workspace, "SELECT kind FROM jobs WHERE state = 'running'")}


def _ended(api, jobs):
    def state(job):
        current = api.get(f"/jobs/{job['id']}")
        return current["finished_at"] and current

    return [eventually(lambda job=job: state(job)) for job in jobs]


def _check(workspace, api, acknowledged, samples):
    stored = Counter(key for (key,) in _query(workspace, "SELECT key FROM label_events"))
    labels = {sample["id"]: sample["label"] for sample in api.all("samples", status="labeled")}
    counts = api.get()["counts"]
    checks = {
        "every acknowledged label is in the log once": stored == Counter(acknowledged.keys()),
        "current labels match": labels == {e["sample"]: e["class"] for e in acknowledged.values()},
        "every image is imported once and indexed": counts["samples"]
        == counts["indexed"]
        == samples,
    }
    if (workspace / "terralabel.sqlite").exists():
        checks |= {
            "the database is intact": _query(workspace, "PRAGMA integrity_check") == [("ok",)],
            "no reference is broken": _query(workspace, "PRAGMA foreign_key_check") == [],
        }
    return [f"not true: {claim}" for claim, holds in checks.items() if not holds]


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        done, faults = run(Path(folder), int(sys.argv[1]) if sys.argv[1:] else 100)
    print(*(f"{name}: {count:,}" for name, count in sorted(done.items())), sep="\n")
    print("faults:", faults or "none")
    sys.exit(bool(faults))
