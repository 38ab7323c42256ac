"""Set up what the project needs, inside the checkout, from nothing but Python 3.8 or later."""

import os
import platform
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
UV = "uv==0.14.0"
BIN = "Scripts" if os.name == "nt" else "bin"

# For each system and processor: uv's name for the build of Python that it runs, and the minor
# versions of Python 3 that every dependency has wheels for. `check_wheels.py` holds this true.
MACHINES = {
    ("Linux", "x86_64"): ("linux-x86_64-gnu", range(11, 15)),
    ("Linux", "aarch64"): ("linux-aarch64-gnu", range(11, 15)),
    ("Darwin", "arm64"): ("macos-aarch64-none", range(11, 15)),
    ("Darwin", "x86_64"): ("macos-x86_64-none", range(11, 14)),
    ("Windows", "AMD64"): ("windows-x86_64-none", range(11, 15)),
    # pyogrio has no wheel for Windows on Arm, which runs the x86-64 ones.
    ("Windows", "ARM64"): ("windows-x86_64-none", range(11, 15)),
}
OLDEST = {"macOS": (14,), "glibc": (2, 28)}
SERVED = (
    "terralabel runs on 64-bit Intel, AMD and Arm processors, under Linux with glibc 2.28 or "
    "later, macOS 14 or later, and Windows. Elsewhere, use its Dockerfile."
)


def python_request(system: str, processor: str, version: str) -> str:
    """Which Python uv is to find, or else download. `version` is that of macOS or glibc."""
    oldest = OLDEST.get({"Darwin": "macOS", "Linux": "glibc"}.get(system, ""), ())
    is_recent = tuple(int(part) for part in version.split(".") if part) >= oldest
    if (system, processor) not in MACHINES or not is_recent:
        sys.exit(f"There are no packages for {system} on {processor} ({version}). {SERVED}")
    build, minors = MACHINES[system, processor]
    return f"cpython->=3.{minors.start},<3.{minors.stop}-{build}"


def uv() -> Path:
    """The installer, which itself is installed into `.tools` on first use."""
    tools = ROOT / ".tools"
    marker = tools / UV
    if not marker.exists():
        print("Setting up. This happens once and takes a minute.", file=sys.stderr)
        venv.create(tools, clear=True, with_pip=True, symlinks=os.name != "nt")
        run(tools / BIN / "python", "-m", "pip", "install", "--quiet", UV)
        marker.touch()
    return tools / BIN / "uv"


def prepare(*sync_options: str) -> Path:
    """Install the locked versions into `.venv`, and return its folder of programs."""
    os.environ.pop("VIRTUAL_ENV", None)
    python = python_request(platform.system(), platform.machine(), _system_version())
    sync = ["sync", "--quiet", "--frozen", "--inexact", "--compile-bytecode", *sync_options]
    # Both builds of ONNX Runtime install the same files, so the CPU's must never follow the GPU's.
    folders = ("Lib/site-packages", "lib/*/site-packages")
    has_gpu = any(any(ROOT.glob(f".venv/{folder}/onnxruntime_gpu-*")) for folder in folders)
    if has_gpu or ("deep-gpu" in sync and sys.platform != "darwin"):
        sync += ["--no-install-package", "onnxruntime"]
    # uv takes the first Python that fits, so this one goes first.
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    run(uv(), *sync, "--python", python)
    return ROOT / ".venv" / BIN


def _system_version() -> str:
    if sys.platform == "darwin":
        # `platform.mac_ver` says 10.16 in a Python that was built for an older macOS.
        return subprocess.check_output(["sw_vers", "-productVersion"], text=True).strip()
    name, version = platform.libc_ver()
    return version if name == "glibc" else ""


def run(*command: object) -> None:
    """Run a command in the checkout, and stop if it fails."""
    if status := subprocess.call([str(part) for part in command], cwd=ROOT):
        sys.exit(status)
