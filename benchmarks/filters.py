"""How long the pool's filters, counts and sorts take, through a real server.

Usage: python -m benchmarks.filters [SIZE] [--workspace DIR] [--restarts N] [--only-restarts]
The pool is made up, with a label for one sample in ten. `--workspace` keeps it for another run.
The server has no worker, so new model versions and an import of 1,000 samples are made up too.
"""

import argparse
import time
from collections import defaultdict
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.made_up_pool import add_predictions, add_samples, fill
from benchmarks.measuring import timed
from terralabel.app.annotate.filters.tasks import read_columns
from terralabel.app.core.database_marker import holds_workspace
from terralabel.app.core.workspace import open_workspace
from tests.support.server import Server

LOOKS = 5


def lasso(rng):
    """Of 200 corners, around half of the plot."""
    turns = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    corners = 32_000 + rng.uniform(24_000, 28_000, 200) * np.array([np.cos(turns), np.sin(turns)])
    return ",".join(map(str, corners.T.astype(int).ravel()))


def requests(rng, size):
    """By title. Their values are drawn anew, so that nothing is answered from memory."""
    n, sample = int(rng.integers(5)), int(rng.integers(1, size))
    filters = {
        "everything": "",
        "status": "status=unlabeled",
        "label differs": "status=differs",
        "labels": f"label=class {n}&label=class {n + 1}",
        "prediction": f"prediction=class {n}",
        "confidence": f"confidence=..0.8{n}",
        "source": f"source=survey-{n}",
        "group": f"group=drive-00{n}",
        "annotator": "annotator=ana",
        "rare name": f"name={sample:07}",
        "common name": f"name={'/frame-0'[: n + 3]}",
        "text field": f"field.camera=camera {n}",
        "number field": f"range.latitude=4{n}..4{n + 5}",
        "date field": f"range.time=2024-05-0{n + 1}..2024-06",
        "lasso": f"area={lasso(rng)}",
        "copies": "copies=any",
        "five at once": f"status=unlabeled&confidence=0.5..&name={n}&range.latitude=41..&"
        "source=survey-1&source=survey-2&source=survey-3",
    }
    sorts = ("confidence", "added", "labeled", "field.time")
    orders = {f"by {sort}": f"sort={sort}&order=desc" for sort in sorts}
    orders["by likeness"] = f"like={sample}"
    some = ",".join(map(str, rng.integers(1, size, 100)))
    return {
        **{f"list, {title}": f"samples?{query}" for title, query in (filters | orders).items()},
        **{f"counts, {title}": f"facets?{query}" for title, query in filters.items()},
        **{f"all ids, {t}": f"samples/matches?{q}" for t, q in ({"by name": ""} | orders).items()},
        "list, a deep page": f"samples?cursor=0.1.{sample}",
        "list, 100 by id": f"samples?samples={some}",
        "one sample": f"samples/{sample}",
        "sets of copies": "copies",
        "accuracy by a field": "accuracy/split?by=field.camera",
    }


def measure(workspace, size, restarts, only_restarts):
    rng, times = np.random.default_rng(), defaultdict(lambda: defaultdict(list))
    titles = list(requests(rng, size))

    def look(server, api, when, title, body=None):
        """Milliseconds by the clock, and of the server's processor. A `body` is sent to `title`."""
        path, process = title if body else requests(rng, size)[title], server.processes()[0]
        send = partial(api.http.post, json=body) if body else api.http.get
        before = sum(process.cpu_times()[:2])
        response, milliseconds = timed(send, api.url(path))
        assert response.is_success, (path, response.text)
        times[when][title].append((milliseconds, 1000 * (sum(process.cpu_times()[:2]) - before)))

    def started():
        server = Server(workspace.root, "--no-worker")
        api = server.api()
        api.get()  # as a page's own request would
        return server, api

    for title in rng.choice(titles, restarts):
        server, api = started()
        with server:
            look(server, api, "First after a restart", str(title))
    if only_restarts:
        return times
    server, api = started()
    with server:
        for title in titles:
            for _ in range(LOOKS):
                api.send({"sample": int(rng.integers(1, size)), "class": "class 1"})
                look(server, api, "After a label", title)
            add_predictions(workspace, rng)
            look(server, api, "After a new model version", title)
        for title in titles:
            removal = api.post("removals", {"samples": [int(rng.integers(1, size))]})
            look(server, api, "After a removal", title)
            api.post(f"removals/{removal['id']}/undo")
        for route in "queue", "grid":
            for n in range(4 * LOOKS):
                api.send({"sample": int(rng.integers(1, size)), "class": "class 1"})
                body = {"filter": f"source=survey-{n % 5}&status=unlabeled"}
                look(server, api, f"The {route} with a filter", route, body)
        add_samples(workspace, rng, 1_000)
        seconds = timed(api.get, "facets")[1] / 1000
        print(f"The first filter after an import, before the worker's job: {seconds:.1f} s")
    return times


def report(times):
    for when, by_title in times.items():
        clock, processor = np.vstack(list(by_title.values())).T
        median, p95 = np.percentile(clock, [50, 95])
        print(
            f"{when}, {len(clock)} requests: median {median:.0f} ms, p95 {p95:.0f} ms (target 100);"
            f" processor p95 {np.percentile(processor, 95):.0f} ms"
        )
        medians = {title: np.median(each, axis=0) for title, each in by_title.items()}
        for title in sorted(medians, key=lambda title: -medians[title][1])[:8]:
            print("  {}: {:.0f} ms, processor {:.0f} ms".format(title, *medians[title]))


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("size", type=int, nargs="?", default=10**6)
    parser.add_argument("--workspace", type=Path)
    parser.add_argument("--restarts", type=int, default=20)
    parser.add_argument("--only-restarts", action="store_true")
    given = parser.parse_args()
    with TemporaryDirectory() as scratch:
        is_new = not holds_workspace(folder := given.workspace or Path(scratch))
        workspace = open_workspace(folder, on_sqlite=True)
        if is_new:
            fill(workspace, given.size, given.size // 10)
        started = time.process_time()
        read_columns(workspace.settings, 1)
        print(f"The worker's job, which stores the columns: {time.process_time() - started:.1f} s")
        report(measure(workspace, given.size, given.restarts, given.only_restarts))


if __name__ == "__main__":
    main()
