"""terralabel, with its defaults. The model retrains after every label, as it does for a user."""

import time

import httpx2

from benchmarks.measuring import wait_for_images, wait_for_job
from tests.support.client import eventually
from tests.support.server import Server


class Terralabel:
    name = "terralabel"
    image = "#frame img"

    def __init__(self, folder, work):
        self.folder, self.work, self.api = folder, work, None

    def keys(self, number):
        return [str(1 + number % 9)]

    def start(self, *arguments):
        self.server = Server(self.folder, *arguments)
        httpx2.get(f"{self.server.url}/healthz", timeout=60, trust_env=False).raise_for_status()
        if self.api:
            self.api.http.base_url = self.server.url

    def start_first(self, step):
        step(self.start, self.work.first, "--classes", ",".join(self.work.classes))

    def reach_first_image(self, page, step):
        page.goto(self.server.link)  # as the command does by itself
        self.api = self.server.api("first")

    def import_pool(self):
        """It ends when every image is checked, described, indexed and ranked."""
        wait_for_job(self.api, {"id": 1})  # the first project's import
        self._train()
        self.api = self.api.new_project("pool", self.work.classes)
        started = time.perf_counter()
        job = self.api.post("sources", {"path": str(self.work.pool)}, status=202)
        eventually(lambda: self.api.take(1))
        usable = 1000 * (time.perf_counter() - started)
        wait_for_job(self.api, job)
        took = 1000 * (time.perf_counter() - started)
        assert self.api.get()["counts"]["indexed"] == len(self.work.names)
        return {"usable": usable, "listed": took, "folder": took}

    def import_folder(self):
        """`import_pool` was that."""
        return {}

    def open_labeling(self, page):
        page.goto(f"{self.server.url}/projects/{self.api.slug}/label")
        wait_for_images(page, self.image)

    def take(self):
        return self.api.take(1)[0]

    def submit(self, sample):
        self.api.label([sample])

    def browse(self):
        self.api.get("samples", limit=30)

    def labeled(self):
        return self.api.get()["counts"]["labeled"]

    def label_all(self):
        samples = self.api.all("samples")
        for at in range(0, len(samples), 1000):
            self.api.label(samples[at : at + 1000])
        self._train()

    def _train(self):
        wait_for_job(self.api, self.api.post("trainings", {}, status=202))

    def export(self):
        """In Label Studio's own JSON shape, which is slower to write than CSV."""
        return self.api.http.get(self.api.url("export?format=label-studio")).content
