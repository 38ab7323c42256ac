"""The work, and the one script that both tools go through."""

import json
import random
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from benchmarks.collections import DATA
from benchmarks.measuring import MemoryWatch, key_to_paint, memory_of, timed, wait_for_images
from tests.support.client import eventually

# Label Studio's upload page takes no more.
FIRST_FILES = 100
TIMED_LABELS = 60
TYPED_AHEAD = 20
READERS = 4


@dataclass(frozen=True)
class Work:
    """`first` is a small folder for the first label, and `pool` the folder of all `names`."""

    first: Path
    pool: Path
    names: list[str]
    classes: list[str]


def unpack(folder, samples):
    with ZipFile(DATA / "eurosat.zip") as archive:
        names = random.Random(0).sample(archive.namelist(), samples)
        archive.extractall(folder / "pool", names)
    (folder / "first").mkdir()
    for name in names[:FIRST_FILES]:
        shutil.copy(folder / "pool" / name, folder / "first")
    classes = sorted({name.split("/")[0] for name in names})
    return Work(folder / "first", folder / "pool", names, classes)


def run_trial(tool, browser, work):
    """Every figure for one tool. Times are in milliseconds."""
    page, steps = browser.new_page(), []
    page.set_default_timeout(120_000)

    def step(action, *arguments):
        steps.append(action)
        action(*arguments)

    try:
        figures = {"first start": timed(tool.start_first, step)[1], "keys": len(tool.keys(0))}
        watches = [MemoryWatch(tool.server)]
        tool.reach_first_image(page, step)
        wait_for_images(page, tool.image)
        time.sleep(1)
        for key in tool.keys(0):
            step(page.keyboard.press, key)
        eventually(lambda: tool.labeled() == 1)
        page.goto("about:blank")
        figures |= {"steps": len(steps), **tool.import_pool()}
        figures |= _in_browser(tool, page) | _by_api(tool) | _restarts(tool)
        watches.append(MemoryWatch(tool.server))
        tool.label_all()
        exported, figures["export"] = timed(tool.export)
        assert sum(len(task["annotations"]) for task in json.loads(exported)) == len(work.names)
        figures |= tool.import_folder()
        return figures | {"peak": max(watch.shared_once for watch in watches) / 1e6}
    finally:
        page.close()
        with suppress(AttributeError):
            tool.server.kill()


def _in_browser(tool, page):
    tool.open_labeling(page)
    paints = key_to_paint(page, tool.image, map(tool.keys, range(TIMED_LABELS)), pause=0.3)
    eventually(lambda: tool.labeled() == TIMED_LABELS)
    typed = threading.Event()

    def read_on():
        while not typed.is_set():
            tool.browse()

    with ThreadPoolExecutor(READERS) as readers:
        reading = [readers.submit(read_on) for _ in range(READERS)]
        try:
            for number in range(TYPED_AHEAD):
                time.sleep(0.3)
                for key in tool.keys(number):
                    page.keyboard.press(key)
        finally:
            typed.set()
    for reader in reading:
        reader.result()
    time.sleep(3)
    stored = tool.labeled() - TIMED_LABELS
    page.goto("about:blank")
    return _spread("key", paints) | {"typed": stored}


def _by_api(tool):
    takes, submits = [], []
    for _ in range(100):
        sample, took = timed(tool.take)
        takes.append(took)
        submits.append(timed(tool.submit, sample)[1])
        time.sleep(0.03)
    return _spread("next", takes) | _spread("submit", submits)


def _spread(name, times):
    return {name: np.median(times), f"{name} p95": np.percentile(times, 95)}


def _restarts(tool):
    times = []
    for _ in range(3):
        tool.server.kill()
        times.append(timed(tool.start)[1] + timed(tool.take)[1])
        time.sleep(3)
    return {"restart": np.median(times), "idle": memory_of(tool.server.processes())[0] / 1e6}
