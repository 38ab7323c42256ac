"""The set-up script chooses a Python that every dependency has wheels for, or says why not."""

import ast
import tomllib
from pathlib import Path

import pytest

from scripts.environment import MACHINES, python_request

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize(
    ("machine", "wanted"),
    [
        (("Linux", "aarch64", "2.28"), "cpython->=3.11,<3.15-linux-aarch64-gnu"),
        (("Darwin", "arm64", "14.0"), "cpython->=3.11,<3.15-macos-aarch64-none"),
        (("Darwin", "x86_64", "15.7.1"), "cpython->=3.11,<3.14-macos-x86_64-none"),
        (("Windows", "ARM64", ""), "cpython->=3.11,<3.15-windows-x86_64-none"),
    ],
)
def test_each_machine_gets_a_python_with_wheels(machine, wanted):
    assert python_request(*machine) == wanted


@pytest.mark.parametrize(
    "machine",
    [
        ("Darwin", "arm64", "13.7"),
        ("Linux", "x86_64", "2.17"),
        ("Linux", "x86_64", ""),
        ("Linux", "armv7l", "2.36"),
        ("FreeBSD", "amd64", ""),
    ],
)
def test_any_other_machine_is_told_what_is_served(machine):
    with pytest.raises(SystemExit, match=f"no packages for {machine[0]} on {machine[1]}.*macOS 14"):
        python_request(*machine)


def test_pip_accepts_the_same_pythons():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    minors = {minor for _, some in MACHINES.values() for minor in some}
    assert project["requires-python"] == f">=3.{min(minors)},<3.{max(minors) + 1}"


@pytest.mark.parametrize("script", ["environment.py", "run.py"])
def test_an_old_python_can_start_the_set_up(script):
    ast.parse((ROOT / "scripts" / script).read_bytes(), feature_version=(3, 8))
