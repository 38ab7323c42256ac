"""Lint, type-check and test, setting everything up first. Arguments go to pytest."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from environment import prepare, run

# Tests start many processes, and each would otherwise compile the source again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
programs = prepare(*(f"--extra={name}" for name in ("deep", "heic", "postgres", "cluster", "s3")))
os.environ["PATH"] = f"{programs}{os.pathsep}{os.environ['PATH']}"


def install_from_debian(package: str) -> bool:
    if not (shutil.which("apt-get") and os.geteuid() == 0):
        return False
    subprocess.call(["apt-get", "update", "-qq"])
    install = ["apt-get", "install", "-y", "-qq", "--no-install-recommends", package]
    return subprocess.call(install, env={**os.environ, "DEBIAN_FRONTEND": "noninteractive"}) == 0


has_chromium = any(map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
if not (has_chromium or install_from_debian("chromium")):
    run(programs / "playwright", "install", "--with-deps", "chromium")

has_postgresql = shutil.which("initdb") or any(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
if not has_postgresql:
    install_from_debian("postgresql")

run(programs / "ruff", "check", ".")
run(programs / "ruff", "format", "--check", ".")
run(programs / "mypy")
run(programs / "lint-imports", "--no-logo")
run(programs / "pytest", "-q", "--numprocesses", "2", *sys.argv[1:])
