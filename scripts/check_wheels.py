"""Check that the lock installs from wheels alone on every machine and Python that is served.

It reads the lock, and needs no network.
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from environment import MACHINES, OLDEST, ROOT, run, uv

GLIBC = "_".join(map(str, OLDEST["glibc"]))
TARGETS = {
    "linux": f"manylinux_{GLIBC}",
    "macos": "apple-darwin",
    "windows": "pc-windows-msvc",
}


def faults(folder: Path) -> list[str]:
    lock = folder / "pylock.toml"
    wanted = ["--no-dev", "--no-emit-project", "--all-extras", "--no-extra", "deep-gpu"]
    run(uv(), "export", "--quiet", "--frozen", *wanted, "--output-file", lock)
    install = [uv(), "pip", "install", "--quiet", "--dry-run", "--offline", "--only-binary=:all:"]
    install += ["--python", sys.executable, "--target", folder / "nowhere", "--requirements", lock]
    environment = {**os.environ, "MACOSX_DEPLOYMENT_TARGET": f"{OLDEST['macOS'][0]}.0"}
    found = []
    for build, minors in dict(MACHINES.values()).items():
        system, processor, _ = build.split("-")
        for minor in minors:
            target = [f"--python-platform={processor}-{TARGETS[system]}"]
            command = [*install, *target, f"--python-version=3.{minor}"]
            tried = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True)
            if tried.returncode:
                found.append(f"Python 3.{minor} on {build}: {tried.stderr.decode().strip()}")
    return found


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        if missing := faults(Path(scratch)):
            sys.exit("\n".join(missing))
    print("The lock has wheels for Linux, macOS and Windows, on both kinds of processor.")
