"""Time every feature through each interface, on small and large inputs, and rank the waits.

Usage: python -m benchmarks.interfaces [WORD ...]
Words choose inputs: images, photos, rows, tiles, farm, county, clip or drives. Each case goes to
standard error as it ends, with its wait and, in brackets, the processor time of the server, its
worker, the browser and the client together. A case that fails is reported, and the rest go on.
"""

import sys
import traceback
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from benchmarks.interfaces.cases import CASES
from benchmarks.interfaces.inputs import INPUTS
from benchmarks.interfaces.session import Session
from benchmarks.measuring import timed
from terralabel.app.core.settings import Settings
from terralabel.models.features.deep import weights
from tests.support import chromium
from tests.support.server import Server

INTERFACES = {"browser": "Browser", "rest": "REST", "command": "Command", "python": "Python"}
# Pretrained features have their own cases, and would otherwise be computed during the others.
SETTINGS = {"TERRALABEL_FEATURES": "built-in"}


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
    has_steps = isinstance(result, list) and all(isinstance(x, int | float) for x in result)
    waits = result if has_steps else [milliseconds]
    return np.median(waits) / 1000, (processor_seconds() - before) / len(waits)


def run_cases(word, browser):
    """Each case with its times, or with None if it failed."""
    INPUTS[word].path()
    with TemporaryDirectory() as folder, Server(Path(folder, "workspace"), env=SETTINGS) as server:
        tab = browser.new_page(base_url=server.url, viewport={"width": 1440, "height": 800})
        tab.set_default_timeout(60_000)
        tab.goto(server.link)
        session = Session(word, server, tab, Path(folder))
        for feature, inputs, actions in CASES:
            for interface, action in actions.items() if word in inputs else ():
                if tab.url != "about:blank":
                    tab.goto("about:blank")
                session.settle()
                print(f"{word}: {feature}, {interface}: ", end="", file=sys.stderr, flush=True)
                try:
                    times = measure(action, session)
                    print("{:.3f} ({:.2f})".format(*times), file=sys.stderr)
                except Exception:
                    times = traceback.print_exc()
                yield (feature, interface, word), times
        tab.close()


def span(waits):
    """The shortest and the longest, to two figures."""
    digits = [(wait, 0 if wait >= 9.95 else 1 if wait >= 0.95 else 2) for wait in sorted(waits)]
    texts = [f"{max(wait, 0.01):.{count}f}" for wait, count in digits]
    return " to ".join(dict.fromkeys(texts[:1] + texts[-1:]))


def report(found):
    print(f"| Seconds | {' | '.join(INTERFACES.values())} | Longest on |\n{'|---' * 6}|")
    for feature, _, _ in CASES:
        if waits := {case[1:]: times[0] for case, times in found.items() if case[0] == feature}:
            cells = [span(waits[at] for at in waits if at[0] == way) for way in INTERFACES]
            print(f"| {' | '.join([feature, *cells, max(waits, key=waits.get)[1]])} |")
    print("\nThe longest waits, and their processor time:")
    for case in sorted(found, key=found.get, reverse=True)[:15]:
        print("{:6.1f} s {:6.1f} s  {}".format(*found[case], ", ".join(case)))


def main(words):
    if unknown := set(words) - set(INPUTS):
        sys.exit(f"There is no input {min(unknown)}. Choose from: {', '.join(INPUTS)}.")
    for model in Settings().backbone, Settings().small_backbone:
        weights.fetch(model)  # so that no case times a download
    with chromium.launched(chromium.LOOPBACK_ONLY) as browser:
        found = dict(each for word in words or INPUTS for each in run_cases(word, browser))
    report({case: times for case, times in found.items() if times})
    if failed := [", ".join(case) for case, times in found.items() if not times]:
        sys.exit(f"These failed: {'; '.join(failed)}.")


if __name__ == "__main__":
    main(sys.argv[1:])
