"""One input on one server, and the ways a user reaches it."""

import random
import time
from contextlib import ExitStack
from functools import cached_property
from itertools import islice

from sqlalchemy import select

from benchmarks.interfaces.inputs import INPUTS, TILE
from benchmarks.measuring import wait_for_job
from terralabel.app.core.jobs.tables import ACTIVE, Job
from terralabel.client import connect
from tests.support.server import opened, run_command


def _part_of(path, folder):
    """For the cases that read a source once more: a folder's first entry, or 20,000 rows."""
    if path.suffix == ".csv":
        with path.open() as lines:
            (folder / "part.csv").write_text("".join(islice(lines, 20_001)))
        return folder / "part.csv"
    return min(path.iterdir()) if path.is_dir() else path


class Session:
    """`api` and `project` are the same project, by REST and through the Python client."""

    def __init__(self, word, server, tab, folder):
        self.source, self.server, self.tab, self.folder = INPUTS[word], server, tab, folder
        self.path, self.model_file = self.source.path(), folder / "model.npz"
        self.part = _part_of(self.path, folder)
        self.tiles = {"tile_size": TILE} if word == "tiles" else {}
        self.tile_option = ["--tile-size", TILE] if self.tiles else []
        self.api = server.api().new_project("pool", [])
        self.spare = {n: self.api.new_project(n, []) for n in ("browser", "command", "python")}
        self.client = connect(server.url, self.api.http.headers["Authorization"].split()[1])
        self.project = self.client.project("pool")
        self._taken = 0

    @cached_property
    def samples(self):
        found = self.api.all("samples")
        random.Random(0).shuffle(found)
        return found

    @cached_property
    def class_ids(self):
        names = sorted({self.source.class_of(sample["name"]) for sample in self.samples[:2000]})
        return {name: self.api.post("classes", {"name": name})["id"] for name in names}

    def some(self, count):
        """Others each time while the pool lasts, so that no case finds another's work cached."""
        start, self._taken = self._taken, self._taken + count
        return [self.samples[at % len(self.samples)] for at in range(start, self._taken)]

    def true_classes(self, count):
        return {each["id"]: self.source.class_of(each["name"]) for each in self.some(count)}

    def label(self, count=1):
        self.api.send(*({"sample": i, "class": c} for i, c in self.true_classes(count).items()))

    def release(self, ids):
        self.api.post("queue/release", {"samples": list(ids)})

    def label_sheet(self):
        rows = [f'"{s["name"]}",{self.source.class_of(s["name"])}\n' for s in self.some(50)]
        (path := self.folder / "labels.csv").write_text("name,class\n" + "".join(rows))
        return path

    def run(self, route, method="POST", **body):
        wait_for_job(self.api, self.api.call(method, route, body, status=202))

    def settle(self):
        """Wait for what a case has set off, such as a retraining."""
        with opened(self.server.workspace) as workspace:
            while True:
                with workspace.read() as db:
                    if not db.scalar(select(Job.id).where(Job.state.in_(ACTIVE))):
                        return
                time.sleep(0.05)

    def command(self, *arguments):
        done = run_command(*arguments, workspace=self.server.workspace, env=self.server.env)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def send(self, route, path, **fields):
        """Upload a file, or the files of a folder."""
        paths = path.iterdir() if path.is_dir() else [path]
        with ExitStack() as stack:
            files = {file.name: stack.enter_context(file.open("rb")) for file in paths}
            return self.api.send_files(route, files, **fields)

    def download(self, route, file="download", **params):
        with self.api.http.stream("GET", self.api.url(route), params=params) as response:
            assert response.is_success, response.read()
            with (self.folder / file).open("wb") as target:
                target.writelines(response.iter_bytes())
