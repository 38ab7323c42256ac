"""The command's file runs with ONNX Runtime alone, from Python and from the manual's C++."""

import json
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from tests.support.images import CLASSES, tile
from tests.support.manual import type_command

pytestmark = pytest.mark.only_on("sqlite")

ROOT = Path(__file__).parents[4]
FRAMES = b"".join(np.asarray(tile(kind, 99, 48))[:32].tobytes() for kind in [*CLASSES, "snow"])
ALONE = """
import importlib.util, json, sys
sys.path.append("packages")
import numpy, onnxruntime
assert not any(map(importlib.util.find_spec, ["terralabel", "onnx", "PIL"]))
model = onnxruntime.InferenceSession("model.onnx")
classes = json.loads(model.get_modelmeta().custom_metadata_map["classes"])
for frame in numpy.frombuffer(sys.stdin.buffer.read(), numpy.uint8).reshape(-1, 32, 48, 3):
    probabilities, unfamiliar = model.run(None, {"image": frame})
    print("unfamiliar" if unfamiliar else classes[probabilities.argmax()])
"""


@pytest.fixture
def printed_card(api, workspace, tmp_path, monkeypatch):
    api.teach()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    return type_command(
        f"terralabel export-model pool --output model.onnx --workspace {workspace.root}"
    )


def output_of(*command):
    return subprocess.check_output(command, input=FRAMES).decode().splitlines()


def test_from_python(printed_card):
    assert "Agreement with the server          100.0%" in printed_card
    (packages := Path("packages")).mkdir()
    for name in "numpy", "onnxruntime":
        (packages / name).symlink_to(Path(find_spec(name).origin).parent)
    assert output_of(sys.executable, "-I", "-S", "-c", ALONE) == [*CLASSES, "unfamiliar"]


def compiler_flags():
    """For a release of ONNX Runtime, or conda-forge's onnxruntime-cpp, in ONNXRUNTIME_ROOT."""
    root = Path(os.environ.get("ONNXRUNTIME_ROOT", ROOT / ".tools" / "onnxruntime"))
    header = next(root.glob("include/**/onnxruntime_cxx_api.h"), None)
    if header and shutil.which("c++"):
        return [f"-I{header.parent}", f"-L{root}/lib", f"-Wl,-rpath,{root}/lib", "-lonnxruntime"]
    return []


@pytest.mark.skipif(not compiler_flags(), reason="needs c++, and ONNX Runtime in ONNXRUNTIME_ROOT")
@pytest.mark.usefixtures("printed_card")
def test_from_cpp():
    source = ROOT / "examples" / "classify.cpp"
    subprocess.check_call(["c++", "-std=c++17", source, "-o", "classify", *compiler_flags()])
    names, *answers = output_of("./classify", "model.onnx", "48", "32")
    assert [json.loads(names)[int(line.split()[0])] for line in answers[:3]] == CLASSES
    assert [line.endswith("unfamiliar") for line in answers] == [False, False, False, True]


def test_the_manual_shows_the_whole_example():
    source = (ROOT / "examples" / "classify.cpp").read_text()
    assert source in (ROOT / "docs" / "onnx.md").read_text(encoding="utf-8")
    assert source.count("\n") < 80
