"""Time and memory of a pool as it grows, through a real server.

Usage: python -m benchmarks.scale [SIZE ...] [--workspace DIR] [--jobs]
The default sizes are 27,000, 270,000 and a million; their tiles take 5 GB in the cache folder.
`--workspace` keeps the workspace, and a second run goes on from it. `--jobs` also times the batch
jobs, and the pages that show their results.
"""

import argparse
import random
import time
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sqlalchemy import select

from benchmarks.collections import CACHE, names
from benchmarks.labeling import percentiles, show
from benchmarks.measuring import MemoryWatch, timed
from benchmarks.tiles import tile_folder, write_tiles
from terralabel.app.core.jobs.tables import Job
from terralabel.app.core.workspace import open_workspace
from terralabel.app.exchange.imports.tasks import READING_SHARE
from tests.support.client import eventually
from tests.support.server import Server

LABELS = 1_000
LOOKS = 20
CLASSES = sorted({name.split("/")[0] for name in names("eurosat")})
PAGES = (
    *("", "label", "grid", "explore", "accuracy", "finish", "pool", "review", "export", "team"),
    *("disputes", "clusters", "comparison", "embeddings", "groups", "guide", "import"),
    *("import-labels", "jobs", "models", "classes", "settings", "map"),
    "samples/{deep}",
)
LISTS = (
    *("", "accuracy", "finish", "samples?cursor=0.1.{deep}", "predictions?cursor={model}.{deep}"),
    *("samples/{deep}/similar", "samples/{deep}/image"),
)
JOBS = ("layouts", "clusterings", "refinements", "comparisons")


def finished(api, job):
    def ended():
        time.sleep(0.5)
        return (now := api.get(f"/jobs/{job['id']}"))["finished_at"] and now

    job = eventually(ended, 3_600)
    assert job["state"] == "done", job
    return job["finished_at"] - job["created_at"]


def time_import(api):
    job = next(job for job in api.get("jobs")["items"] if job["kind"] == "import")
    while job["progress"] < READING_SHARE and not job["finished_at"]:
        time.sleep(0.5)
        job = api.get(f"/jobs/{job['id']}")
    reading = time.time() - job["created_at"]
    show("Import and index", f"{finished(api, job):.0f} s, {reading:.0f} s of it reading", "720 s")


def label_one(api):
    """Milliseconds to take a sample, and to store its label."""
    samples, taking = timed(api.take, 1, audit=True)
    return taking, timed(api.label, samples)[1]


def time_labeling(api, workspace):
    while (short := LABELS - api.get()["counts"]["labeled"]) > 0:
        api.label(api.take(min(short, 50), audit=True))
        time.sleep(1)
    takes, stores = zip(*(time.sleep(0.05) or label_one(api) for _ in range(300)), strict=True)
    show("Store a label, while retraining", percentiles(stores), "p95 50 ms")
    show("Take from the queue, while retraining", percentiles(takes), "p95 50 ms")

    def ranked():
        """How many labels the queue has been ranked from."""
        done = select(Job.result).where(Job.state == "done", Job.kind.in_(("ranking", "training")))
        with workspace.read() as db:
            return max(result.get("labels", 0) for result in db.scalars(done))

    retraining = finished(api, job := api.post("trainings", {}))
    learnt, delays = api.get(f"/jobs/{job['id']}")["result"]["labels"], []
    for more in range(1, LOOKS + 1):
        samples, started = api.take(1), time.perf_counter()
        api.label(samples)
        eventually(lambda more=more: ranked() >= learnt + more)
        delays.append(1000 * (time.perf_counter() - started))
    show("A label shapes the queue", percentiles(delays), "3 s")
    show("A requested retraining predicts the whole pool", f"{retraining:.1f} s", "none")


def time_pages(api, size, jobs):
    """Each look follows a label, as a user's does, and goes to a new depth."""

    def look(url):
        label_one(api)
        values = {"deep": random.randint(1, size), "model": api.get()["model"]}
        response, milliseconds = timed(api.http.get, url.format(**values), follow_redirects=True)
        assert response.is_success, (url, response.text)
        return milliseconds

    urls = [f"/projects/{api.slug}/{page}".rstrip("/") for page in PAGES]
    urls += [api.url(path) for path in LISTS]
    if jobs:
        urls += [f"/projects/{api.slug}/clusters/1", api.url("layout/points?limit=100000")]
    times = {url: [look(url) for _ in range(LOOKS + 1)] for url in urls}
    times["a screen of the grid"] = [
        label_one(api) and timed(api.post, "grid", {})[1] for _ in range(LOOKS + 1)
    ]
    first = {url: each.pop(0) for url, each in times.items()}
    show(f"All {len(times)} pages and lists", percentiles(np.ravel([*times.values()])), "p95 50 ms")
    for url, each in sorted(times.items(), key=lambda item: -np.percentile(item[1], 95))[:8]:
        show(f"  {url.replace(f'/projects/{api.slug}', '') or '/'}", percentiles(each), "p95 50 ms")
    for url in sorted(first, key=first.get, reverse=True)[:3]:
        show(f"  First look at {url.rpartition('/')[2]}", f"{first[url]:,.0f} ms", "none")


def time_export(api):
    started, rows = time.perf_counter(), -1
    with api.http.stream("GET", api.url("export?format=csv")) as response:
        rows += sum(part.count(b"\n") for part in response.iter_bytes())
    seconds = time.perf_counter() - started
    assert rows == api.get()["counts"]["samples"]
    show("Export", f"{seconds:.1f} s, {rows / seconds:,.0f} rows a second", "100,000")


def time_additions(api, source, other):
    """In the first source, the import has to look at every file to find the new ones."""
    finished(api, api.post("trainings", {}))
    for title, folder in ("in a new source", other), ("among the old", source):
        before = api.get()["counts"]["samples"]
        added = write_tiles(folder, range(before, before + 1_000))
        try:
            seconds = finished(api, api.post("sources", {"path": str(folder)}))
        finally:
            for path in added:
                path.unlink()
        assert api.get()["counts"]["indexed"] == before + 1_000
        show(f"Add and predict 1,000 tiles {title}", f"{seconds:.1f} s", "none")


def show_memory(title, memory):
    sizes = f"{memory.shared_once / 1e6:,.0f} MB ({memory.resident / 1e6:,.0f} MB added up)"
    show(f"Peak memory {title}", sizes, "4 GB")
    memory.shared_once = memory.resident = 0


def measure(size, folder, jobs):
    print(f"\n{size:,} tiles")
    source = tile_folder(size)
    with Server(folder, source, "--classes", ",".join(CLASSES)) as server:
        memory, api = MemoryWatch(server), server.api(source.name)
        time_import(api)
        assert api.get()["counts"]["indexed"] >= size
        show_memory("while importing", memory)
        time_labeling(api, open_workspace(folder))
        for job in JOBS if jobs else ():
            show(f"Job: {job}", f"{finished(api, api.post(job, {})):.0f} s", "none")
            show_memory("in it", memory)
        time_pages(api, size, jobs)
        time_export(api)
        show_memory("while labeling", memory)
    started = time.perf_counter()
    with Server(folder) as server:
        api = server.api(source.name, api.http.headers["Authorization"].split()[1])
        [sample] = api.take(1)
        assert sample["reason"] == "ranked"
        api.get(f"samples/{sample['id']}/image")
        show("Restart, until a ranked image", f"{time.perf_counter() - started:.1f} s", "5 s")
        memory = MemoryWatch(server)
        time_additions(api, source, folder.with_name(f"more-{size}"))
        show_memory("while adding", memory)
    stored = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
    show("The workspace on disk", f"{stored / 1e6:,.0f} MB", "none")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[27_000, 270_000, 1_000_000])
    parser.add_argument("--workspace", type=Path)
    parser.add_argument("--jobs", action="store_true")
    arguments = parser.parse_args()
    CACHE.mkdir(parents=True, exist_ok=True)
    for size in arguments.sizes:
        with ExitStack() as stack:
            folder = arguments.workspace or stack.enter_context(TemporaryDirectory(dir=CACHE))
            measure(size, Path(folder) / str(size), arguments.jobs)


if __name__ == "__main__":
    main()
