"""Many annotators at once, while the model retrains and comparisons run.

Usage: python -m benchmarks.trials.crowd [SECONDS] [--postgresql]
Each of 50 accounts sends what the labeling page sends, for one label a second.
On PostgreSQL, which it starts, there are two workers, and two servers that take requests in turn.
"""

import http.client
import json
import random
import sys
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import cycle

import numpy as np

from benchmarks.collections import DATA
from benchmarks.trials.setting import chosen
from tests.support.client import eventually
from tests.support.images import true_class
from tests.support.server import Program, Server

IN_HAND = 5


def annotate(ports, colleague, seconds):
    """One person's timings by request, the samples they were handed, and their failures."""
    # The standard library's client takes far less of the two shared cores than any other.
    connections = cycle([http.client.HTTPConnection("127.0.0.1", p, timeout=60) for p in ports])
    timings, handed, failures, labeled = defaultdict(list), [], [], []

    def call(name, path, body=None):
        started, connection = time.perf_counter(), next(connections)
        headers = {**colleague.headers, "Content-Type": "application/json"}
        connection.request("POST" if body else "GET", path, body and json.dumps(body), headers)
        response = connection.getresponse()
        data = response.read()
        timings[name].append(1000 * (time.perf_counter() - started))
        if response.status != 200:
            failures.append(f"{name}: {response.status} {data[:200]}")
        return data

    hand, start = [], time.monotonic() + random.random()
    for second in range(seconds):
        time.sleep(max(0, start + second - time.monotonic()))
        if hand:
            sample = hand.pop(0)
            entry = {"sample": sample["id"], "class": true_class(sample), "key": str(second)}
            call("label", colleague.url("labels"), {"labels": [entry]})
            labeled.append(sample["name"])
        wish = {
            "count": IN_HAND - len(hand),
            "audit": True,
            "holding": [each["id"] for each in hand],
        }
        for sample in json.loads(call("queue", colleague.url("queue"), wish)).get("items", []):
            hand.append(sample)
            handed.append(sample["id"])
            call("image", sample["image_url"])
        if second % 20 == 19:
            call("project", colleague.url())
    return timings, handed, failures, labeled


def run(servers, api, people, seconds, comparison=None):
    """Percentiles by request, counts, and a list of everything that did not hold."""
    api.teach(10)
    colleagues = [api.colleague(f"annotator {number}") for number in range(people)]
    before, first_model = api.labels(), api.get()["model"]
    with ThreadPoolExecutor(people) as crowd:
        job = api.post("comparisons", comparison or {})
        ports = [server.port for server in servers]
        running = [crowd.submit(annotate, ports, each, seconds) for each in colleagues]
        while not all(each.done() for each in running):
            time.sleep(1)
            if api.get(f"/jobs/{job['id']}")["finished_at"]:
                api.wait(job)
                job = api.post("comparisons", comparison or {})
    timings, handed, faults, labeled = zip(*(each.result() for each in running), strict=True)
    faults = [fault for each in faults for fault in each]
    labeled = [name for each in labeled for name in each]
    if twice := [
        id_ for id_, n in Counter(id_ for each in handed for id_ in each).items() if n > 1
    ]:
        faults.append(f"leased twice: {twice[:10]}")
    if api.labels() != before | {name: name.split("/")[0] for name in labeled}:
        faults.append("the stored labels are not the acknowledged ones")
    figures = {"labels": len(labeled), "retrainings": api.get()["model"] - first_model}
    for name in timings[0]:
        times = [ms for each in timings for ms in each[name]]
        figures[f"{name} ms, median and p95"] = np.percentile(times, [50, 95]).round(1).tolist()
    return figures, faults


if __name__ == "__main__":
    with chosen(300) as (folder, seconds, postgresql), ExitStack() as stack:
        apart = ["--no-worker"] if postgresql else []
        servers = [stack.enter_context(Server(folder, DATA / "eurosat.zip", *apart))]
        if postgresql:
            servers.append(stack.enter_context(Server(folder, *apart)))
            for _ in range(2):
                stack.enter_context(Program(folder, "worker"))
        api = servers[0].api("eurosat")
        eventually(lambda: time.sleep(1) or not api.get()["importing"], 600)
        for name in {true_class(sample) for sample in api.all("samples")}:
            api.post("classes", {"name": name})
        figures, faults = run(servers, api, 50, seconds)
    print(*(f"{name}: {value}" for name, value in figures.items()), sep="\n")
    print("faults:", faults[:20] or "none")
    sys.exit(bool(faults))
