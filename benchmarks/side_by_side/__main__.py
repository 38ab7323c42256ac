"""Label Studio and terralabel on the same work, one after the other, and a table of the two.

Usage: python -m benchmarks.side_by_side [--samples N]
The first run installs Label Studio into an environment of its own, in the benchmarks' cache.
"""

import argparse
import os
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.side_by_side.label_studio import VERSION, LabelStudio
from benchmarks.side_by_side.ours import Terralabel
from benchmarks.side_by_side.trial import TYPED_AHEAD, run_trial, unpack
from tests.support import chromium

# Figure, title, unit, and how many times faster terralabel should be.
ROWS = (
    ("first start", "First start", "s", 2),
    ("restart", "Restart, until it hands out a sample", "s", 2),
    ("steps", "Steps from start to first label", "", None),
    ("keys", "Keys per label", "", None),
    ("key", "Key to next image, median", "ms", 10),
    ("key p95", "Key to next image, p95", "ms", 10),
    ("next", "API: next task, median", "ms", 2),
    ("next p95", "API: next task, p95", "ms", 2),
    ("submit", "API: submit, median", "ms", 2),
    ("submit p95", "API: submit, p95", "ms", 2),
    ("folder", "Import {:,} files: its folder sync, our import and index", "s", 10),
    ("listed", "Import {:,} files: its list of addresses, our import and index", "s", 10),
    ("usable", "Import {:,} files: until one can be labeled, from its list", "s", 10),
    ("export", "Export {:,} labeled samples as JSON", "s", 10),
    ("typed", f"Typing ahead under load: labels stored, of {TYPED_AHEAD}", "", None),
    ("idle", "Memory, idle", "MB", None),
    ("peak", "Memory, peak", "MB", None),
)


def shown(value, unit):
    formats = {"s": f"{value / 1000:.2f} s", "ms": f"{value:.1f} ms"}
    return formats.get(unit, f"{value:.0f} {unit}".strip())


def print_table(theirs, ours, samples):
    print(f"| | Label Studio {VERSION} | terralabel | Ratio | Target |\n|---|---|---|---|---|")
    for figure, title, unit, target in ROWS:
        ratio = theirs[figure] / ours[figure] if figure != "typed" else None
        cells = [title.format(samples), shown(theirs[figure], unit), shown(ours[figure], unit)]
        cells.append(f"{ratio:.1f}×" if ratio else "")
        cells.append(f"{target}×: {'met' if ratio >= target else 'MISSED'}" if target else "")
        print(f"| {' | '.join(cells)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=27_000, help="from 300 to 27,000")
    samples = parser.parse_args().samples
    if not 300 <= samples <= 27_000:
        parser.error("--samples must be from 300 to 27,000")
    figures = []
    with TemporaryDirectory() as folder, chromium.launched(chromium.LOOPBACK_ONLY) as browser:
        work = unpack(Path(folder).resolve(), samples)
        for tool in Terralabel, LabelStudio:
            (home := Path(folder) / tool.__name__).mkdir()
            os.sync()  # neither tool's commits should wait for what was written before
            print(f"Running {tool.name} …", flush=True)
            figures.append(run_trial(tool(home, work), browser, work))
    print_table(*reversed(figures), samples)


if __name__ == "__main__":
    main()
