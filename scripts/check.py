"""Lint, type-check, test on both databases and check the wheel, setting everything up first.

Arguments go to pytest, as in `--database sqlite tests/app/labels`. With any, the wheel is left out.
The tests in `tests/integration`, which install PyTorch, run only when they are named.
The JavaScript's linter and formatter need Node.js and npm; `npm run format` applies them.
"""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from environment import ROOT, prepare, run

EXTRAS = ("heic", "postgres", "cluster", "s3", "pandas", "ros")
NPM = shutil.which("npm") or sys.exit("Checking the JavaScript needs Node.js and npm.")


def install_from_debian() -> None:
    """Whichever of the browsers and the database server is missing."""
    wanted = []
    if not shutil.which("chromium-headless-shell"):
        wanted.append("chromium-headless-shell")
    if not (shutil.which("firefox-esr") or shutil.which("firefox")):
        wanted.append("firefox-esr")
    if not (shutil.which("initdb") or any(Path("/usr/lib/postgresql").glob("*/bin/initdb"))):
        wanted.append("postgresql")
    if wanted and shutil.which("apt-get") and os.geteuid() == 0:
        subprocess.call(["apt-get", "update", "-qq"])
        install = ["apt-get", "install", "-y", "-qq", "--no-install-recommends", *wanted]
        subprocess.call(install, env={**os.environ, "DEBIAN_FRONTEND": "noninteractive"})


def install_onnx_runtime() -> None:
    """Its C++ headers and library, which Debian 12 lacks. Without them one test skips."""
    folder = ROOT / ".tools" / "onnxruntime"
    if shutil.which("micromamba") and not (folder.exists() or os.getenv("ONNXRUNTIME_ROOT")):
        create = ["micromamba", "create", "-y", "-q", "-p", folder, "-c", "conda-forge"]
        subprocess.call([*create, "onnxruntime-cpp=1.24.2=*cpu"])


def run_aside(command: list[object]) -> subprocess.CompletedProcess[str]:
    """Its output is kept for later, so that it does not mix with the tests'."""
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.run(list(map(str, command)), cwd=ROOT, check=False, **output)


# Tests start many processes, and each would otherwise compile the source again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
with ThreadPoolExecutor(1) as aside:
    installing = aside.submit(install_from_debian)
    programs = prepare(*(f"--extra={name}" for name in EXTRAS))
    installing.result()
    installing = aside.submit(install_onnx_runtime)
    os.environ["PATH"] = f"{programs}{os.pathsep}{os.environ['PATH']}"
    browsers = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    if not any(map(shutil.which, browsers)):
        run(programs / "playwright", "install", "--with-deps", "chromium")

    # Or each test process would compile the features' code for itself.
    warming = subprocess.Popen([programs / "python", "-c", "import tests.support.warm"], cwd=ROOT)
    run(programs / "ruff", "check", ".")
    run(programs / "ruff", "format", "--check", ".")
    run(NPM, "ci", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error")
    run(NPM, "run", "--silent", "check")
    # These fill the time in which tests wait.
    slow = [[programs / "mypy"], [programs / "lint-imports", "--no-logo"]]
    if not sys.argv[1:]:
        slow += [
            [programs / "python", f"scripts/check_{name}.py"] for name in ("wheels", "install")
        ]
    checks = aside.map(run_aside, slow)
    if status := warming.wait():
        sys.exit(status)
    installing.result()
    # One more than two cores, since tests often wait for a job or a page.
    tests = [programs / "pytest", "-q", "--numprocesses=3", "--dist=worksteal", *sys.argv[1:]]
    failed = subprocess.call(tests, cwd=ROOT) != 0
    for check in checks:
        print(check.stdout, end="")
        failed |= check.returncode != 0
sys.exit(failed)
