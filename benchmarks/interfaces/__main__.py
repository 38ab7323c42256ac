"""Time every feature through each interface, on small and large inputs, and rank the waits.

Usage: python -m benchmarks.interfaces [WORD ...]
Words choose inputs, as in `photos`. A cell has the wait and, in brackets, the processor time of
the server, its worker, the browser and the client together. Only the import by REST reads all of
the photos and the table; the later cases that read a source take a part.
"""

import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from benchmarks.interfaces.cases import CASES
from benchmarks.interfaces.inputs import INPUTS
from benchmarks.interfaces.session import Session
from benchmarks.measuring import timed
from tests.support import chromium
from tests.support.server import Server


def processor_seconds():
    """Of this process and all below it, ended ones included."""
    total = 0
    for process in psutil.Process(), *psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


def measure(action, session):
    """The wait and the processor time, in seconds. Of repeats, the median and the mean."""
    before = processor_seconds()
    result, milliseconds = timed(action, session)
    waits = result if isinstance(result, list) else [milliseconds]
    return np.median(waits) / 1000, (processor_seconds() - before) / len(waits)


def run_cases(name, browser):
    source = INPUTS[name]
    source.path()
    with TemporaryDirectory() as folder, Server(Path(folder) / "workspace") as server:
        page = browser.new_page(base_url=server.url, viewport={"width": 1440, "height": 800})
        page.set_default_timeout(120_000)
        session = Session(source, server, page, Path(folder))
        for feature, interface, kinds, action in CASES:
            if source.kind in kinds.split():
                if interface != "browser":
                    page.goto("about:blank")
                wait, work = measure(action, session)
                print(f"{name}: {feature}, {interface}: {wait:.3f} ({work:.2f})", file=sys.stderr)
                yield (feature, interface, name), (wait, work)
        page.close()


def main(words):
    names = [name for name in INPUTS if not words or any(word in name for word in words)]
    with chromium.launched(chromium.LOOPBACK_ONLY) as browser:
        found = {case: times for name in names for case, times in run_cases(name, browser)}
    print(f"| Seconds | Through | {' | '.join(names)} |\n{'|---' * (len(names) + 2)}|")
    features = list(dict.fromkeys(case[0] for case in CASES))
    for row in sorted((case[:2] for case in CASES), key=lambda row: features.index(row[0])):
        times = [found.get((*row, name)) for name in names]
        if any(times):
            cells = ["{:.2f} ({:.2f})".format(*each) if each else "" for each in times]
            print(f"| {' | '.join([*row, *cells])} |")
    print("\nThe longest waits:")
    for case in sorted(found, key=found.get, reverse=True)[:10]:
        print(f"{found[case][0]:6.1f} s  {', '.join(case)}")


if __name__ == "__main__":
    main(sys.argv[1:])
