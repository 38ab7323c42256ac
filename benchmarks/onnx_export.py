"""The exported ONNX models beside their server: accuracy, alterations, time a frame and size.

python -m benchmarks.onnx_export [--torch PYTHON] [--sizes SIZE ...] [--unaltered] [COLLECTION ...]

With `--torch`, an interpreter that has torchvision, ResNet-18 is fine-tuned on the same labels.
The export's time is that of the whole command, with its card. The pool's features are stored by
then, as they are in any project that has been labeled.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from safetensors.numpy import load_file

from benchmarks.labeled_projects import CHANGES, LabeledProject
from terralabel.models.features.deep import runtime, weights

COLLECTIONS = "flowers", "kth_tips_grey", "eurosat@0", "camvid_a"
RESNET = "timm/resnet18.a1_in1k"


def show(title: str, accuracies: dict[str, float], rest: str = "") -> None:
    print(f"  {title:<10}", *(f"{100 * each:9.1f}" for each in accuracies.values()), flush=True)
    if rest:
        print(" " * 14, rest, flush=True)


def exported(project: LabeledProject, size: str, file: Path, changes) -> None:
    command = [sys.executable, "-m", "terralabel.app.cli", "export-model", "pool", "--json"]
    command += ["--output", file, "--workspace", project.folder / "workspace"]
    wall, cpu = time.perf_counter(), sum(os.times()[2:4])
    card = json.loads(subprocess.check_output(command + ["--small"] * (size == "small")))
    wall, cpu = time.perf_counter() - wall, sum(os.times()[2:4]) - cpu
    session = runtime.start(file, threads=1, gpu=False)
    classes = np.array(json.loads(session.get_modelmeta().custom_metadata_map["classes"]), int)

    def classify(image: np.ndarray) -> np.ndarray:
        return classes[session.run(["probabilities"], {"image": image})[0].argmax(axis=-1)]

    times = ", ".join(f"{each} ms at {frame}" for frame, each in card["milliseconds"].items())
    rest = f"{wall:.0f} s ({cpu:.0f} CPU s); {file.stat().st_size / 1e6:.1f} MB; {times}"
    show(size, project.accuracies(classify, changes), rest)


def fine_tuned(project: LabeledProject, python: str, folder: Path) -> None:
    arrays = {}
    for part, rows in ("labeled", project.labeled), ("unseen", project.unseen):
        arrays |= {f"{part}{n}": project.images[row] for n, row in enumerate(rows)}
        arrays[part] = project.truth[rows] - 1
    files = folder / "weights.npz", folder / "images.npz"
    np.savez(files[0], **load_file(weights.fetch(RESNET)))
    np.savez(files[1], **arrays)
    script = Path(__file__).with_name("resnet_baseline.py")
    # Isolated, or this folder's `collections` would hide the standard library's.
    found = json.loads(subprocess.check_output([python, "-I", script, *files]))
    show("ResNet-18", {"": found["accuracy"]}, "{wall:.0f} s ({cpu:.0f} CPU s)".format(**found))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("collections", nargs="*", default=COLLECTIONS)
    parser.add_argument("--torch")
    parser.add_argument("--sizes", nargs="*", default=("standard", "small"))
    parser.add_argument("--unaltered", action="store_true", help="leave out the alterations")
    options = parser.parse_args()
    for each in map(LabeledProject, options.collections):
        print(f"{each.name:<12}"[:12], *(f"{title:>9}" for title in each.server))
        show("server", each.server)
        with TemporaryDirectory() as scratch:
            for which in options.sizes:
                changes = () if options.unaltered else CHANGES
                exported(each, which, Path(scratch, "model.onnx"), changes)
            if options.torch and not each.of_regions:
                fine_tuned(each, options.torch, Path(scratch))
