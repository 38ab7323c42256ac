"""Kill the server or its worker at random during import, labeling, training and migration.

Usage: python -m benchmarks.trials.kills [KILLS] [--postgresql]
On PostgreSQL, which it starts and also crashes, there are two servers, each with its worker.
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

import httpx2
import psutil

from benchmarks.trials.setting import chosen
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
        self.apis, self.stopping, self.database_crashes = [], False, 0
        self.acknowledged, self.unsent, self.errors = {}, None, []

    def run(self):
        while not self.stopping or self.unsent:
            try:
                self._label_one()
            except httpx2.TransportError:
                time.sleep(0.05)
            except AssertionError as error:
                if not (self.database_crashes and '"status":503' in str(error)):
                    self.errors.append(str(error))
            time.sleep(0.02)

    def _label_one(self):
        for sample in () if self.unsent else random.choice(self.apis).take(1):
            self.unsent = {
                "sample": sample["id"],
                "class": true_class(sample),
                "key": secrets.token_hex(8),
            }
        if self.unsent:
            random.choice(self.apis).send(self.unsent)
            self.acknowledged[self.unsent["key"]], self.unsent = self.unsent, None


def kill_a_migration(workspace):
    """Rebuilds the tables that labels hang from, and dies before it commits."""
    command = [sys.executable, "-m", "benchmarks.trials.slow_migration", str(workspace)]
    options = {"cwd": Path(__file__).parents[2], "env": environment(workspace)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, **options) as child:
        assert child.stdout.readline().strip() == b"rebuilt"
        child.kill()


def run(workspace, kills, seed=0, postgresql=None):
    """What was done, and a list of everything that did not hold."""
    rng, annotator, jobs, during = random.Random(seed), Annotator(), [], Counter()
    victims = (*VICTIMS, "database") if postgresql else VICTIMS
    token = run_command("token", workspace=workspace).stdout.strip()
    servers = [Server(workspace, env=ENVIRONMENT) for _ in range(2 if postgresql else 1)]
    try:
        annotator.apis = apis = [server.api(token=token) for server in servers]
        apis[0].new_project("pool", CLASSES)
        annotator.start()
        for number in range(kills):
            which = number % len(servers)
            server, api = servers[which], apis[which]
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
            victim = victims[number % len(victims)]
            during.update([f"killed {victim}", *(f"during {kind}" for kind in _running(workspace))])
            if victim == "database":
                annotator.database_crashes += 1
                postgresql.stop()
                postgresql.start()
                continue
            if victim == "worker":
                with suppress(psutil.NoSuchProcess):
                    eventually(psutil.Process(server.process.pid).children)[0].kill()
                continue
            if victim == "server":
                server.process.kill()
            server.kill() if victim != "server" else server.process.wait()
            if victim == "migration":
                kill_a_migration(workspace)
            servers[which] = Server(workspace, env=ENVIRONMENT)
            apis[which] = api = servers[which].api(token=token)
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
        for server in servers:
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
    with chosen(100) as (folder, kills, postgresql):
        done, faults = run(folder, kills, postgresql=postgresql)
    print(*(f"{name}: {count:,}" for name, count in sorted(done.items())), sep="\n")
    print("faults:", faults or "none")
    sys.exit(bool(faults))
