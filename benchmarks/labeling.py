"""The main job on EuroSAT, through a real server and a real Chromium.

Usage: python -m benchmarks.labeling [--cold]
`--cold` starts with an empty numba cache, as the very first start after installing does.
"""

import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import numpy as np
import psutil

from benchmarks.collections import DATA
from tests.support import chromium
from tests.support.client import eventually
from tests.support.images import true_class
from tests.support.server import Server

SOURCE = DATA / "eurosat.zip"

# From the key's own time stamp until the frame that shows the next image has been produced.
PAINT_TIMER = """
window.paints = [];
addEventListener("keydown", (event) => { window.pressedAt = event.timeStamp; }, true);
new MutationObserver(() => {
  const pressedAt = window.pressedAt;
  if (!pressedAt || !document.getElementById("stage").dataset.sample) return;
  window.pressedAt = 0;
  setTimeout(() => paints.push(performance.now() - pressedAt));
}).observe(document.getElementById("stage"), { attributeFilter: ["data-sample"] });
"""


class MemoryWatch(threading.Thread):
    """The peak over time of the server's processes together, by two ways of counting."""

    def __init__(self, server):
        super().__init__(daemon=True)
        self.server, self.shared_once, self.resident = server, 0, 0
        self.start()

    def run(self):
        while processes := self.server.processes():
            with suppress(psutil.Error):
                sizes = [process.memory_full_info() for process in processes]
                self.shared_once = max(self.shared_once, sum(size.pss for size in sizes))
                self.resident = max(self.resident, sum(size.rss for size in sizes))
            time.sleep(0.4)


def show(name, value, target):
    print(f"{name:<52}{value:<34}target {target}", flush=True)


def percentiles(milliseconds):
    return "median {:.1f} ms, p95 {:.1f} ms".format(*np.percentile(milliseconds, [50, 95]))


def timed(action, *arguments, **options):
    started = time.perf_counter()
    result = action(*arguments, **options)
    return result, 1000 * (time.perf_counter() - started)


def label_in_browser(page, api, classes):
    truth = {sample["id"]: true_class(sample) for sample in api.all("samples")}
    page.evaluate(f"() => {{ {PAINT_TIMER} }}")
    first_model, sample = api.get()["model"] or 0, chromium.on_screen(page)
    for _ in range(100):
        page.keyboard.press("1234567890"[classes.index(truth[sample])])
        sample = chromium.on_screen(page, other_than=sample)
        time.sleep(0.2)
    retrained = api.get()["model"] - first_model
    show(
        f"Key to next image painted, {retrained} retrainings",
        percentiles(page.evaluate("paints")),
        "p95 50 ms",
    )


def label_by_rest(api, count):
    takes, stores = [], []
    for _ in range(count):
        samples, milliseconds = timed(api.take, 1)
        takes.append(milliseconds)
        stores.append(timed(api.label, samples)[1])
        time.sleep(0.03)
    show("Store a label, while retraining", percentiles(stores), "p95 15 ms")
    show("Take from the queue, while retraining", percentiles(takes), "p95 15 ms")


def label_to_queue(api):
    """A version is stored just after its ranking, so it shows that the queue has moved."""
    while (short := 1000 - api.get()["counts"]["labeled"]) > 0:
        api.label(api.take(min(short, 50)))
        api.run("trainings")
    delays = []
    for _ in range(10):
        learnt, samples = api.run("trainings")["labels"], api.take(1)
        started = time.perf_counter()
        api.label(samples)
        eventually(lambda learnt=learnt: api.get("models", limit=1)["items"][0]["labels"] > learnt)
        delays.append(1000 * (time.perf_counter() - started))
    show("A label shapes the queue, at 1,000 labels", percentiles(delays), "1 s")


def predict(api):
    with ZipFile(SOURCE) as archive:
        tiles = [(f"{n}.jpg", archive.read(name)) for n, name in enumerate(archive.namelist()[::9])]
    show("Predict, first call", f"{timed(api.send_files, 'predict', tiles[:1])[1]:.0f} ms", "none")
    single = [timed(api.send_files, "predict", [tile])[1] for tile in tiles[:200]]
    show("Predict one tile", percentiles(single), "p95 30 ms")
    batches = [timed(api.send_files, "predict", tiles[at : at + 1000])[1] for at in (0, 1000, 2000)]
    show("Predict in batches of 1,000", f"{1e6 / np.median(batches):,.0f} tiles a second", "1,000")


def main():
    with ZipFile(SOURCE) as archive:
        classes = sorted({name.split("/")[0] for name in archive.namelist()})
    with TemporaryDirectory() as folder, chromium.launched() as browser:
        cold = {"NUMBA_CACHE_DIR": f"{folder}/numba"} if "--cold" in sys.argv else {}
        page, started = browser.new_page(), time.time()
        with Server(
            Path(folder) / "workspace", SOURCE, "--classes", ",".join(classes), env=cold
        ) as server:
            memory = MemoryWatch(server)
            page.goto(server.link)
            chromium.on_screen(page)
            show("Command to first image on screen", f"{time.time() - started:.1f} s", "5 s")
            token = page.request.post(
                f"{server.url}/api/v1/tokens", data={"name": "benchmark"}
            ).json()["token"]
            api = server.api("eurosat", token)
            job = eventually(
                lambda: time.sleep(0.5) or ((job := api.get("/jobs/1"))["finished_at"] and job), 600
            )
            assert api.get()["counts"]["indexed"] == 27_000, job
            show(
                "Import and index 27,000 tiles",
                f"{job['finished_at'] - job['created_at']:.1f} s",
                "18 s",
            )
            if not cold:
                label_in_browser(page, api, classes)
                page.close()
                label_by_rest(api, 200)
                label_to_queue(api)
                export, milliseconds = timed(api.get, "export", format="csv")
                assert export.text.count("\n") == 27_001
                show("Export 27,000 rows", f"{milliseconds / 1000:.2f} s", "1 s")
                predict(api)
            show(
                "Peak memory, shared pages counted once",
                f"{memory.shared_once / 1e6:.0f} MB",
                "1 GB",
            )
            show("Peak memory, resident sizes added up", f"{memory.resident / 1e6:.0f} MB", "none")


if __name__ == "__main__":
    main()
