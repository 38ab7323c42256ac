"""Install terralabel into a clean environment outside the checkout, and use its demo.

Usage: python scripts/check_install.py [--git] [--pip]
It builds and installs a wheel, with the locked dependencies. `--git` installs the last commit from
a git URL instead, and `--pip` uses pip, with the newest dependencies, in place of uv.
"""

import json
import os
import re
import subprocess
import sys
import time
import venv
from collections.abc import Callable
from http.cookiejar import CookieJar
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

from environment import BIN, ROOT, run, uv

PARTS = ("app", "client", "models", "migrations", "static", "templates")
LIST_FILES = "import importlib.metadata as m; print(*m.files('terralabel'), sep='\\n')"
# The first import compiles the feature code.
PATIENCE_SECONDS = 240


def install(folder: Path, *, git: bool, pip: bool) -> Path:
    """Returns the new environment's folder of programs."""
    venv.create(folder / "environment", with_pip=pip, symlinks=os.name != "nt")
    python = folder / "environment" / BIN / "python"
    if git:
        package = f"git+{ROOT.as_uri()}"
    else:
        # By way of the source archive, so that nothing left in build/ can get in.
        run(uv(), "build", "--quiet", "--python", python, "--out-dir", folder)
        package = str(next(folder.glob("*.whl")))
    if pip:
        run(python, "-m", "pip", "install", "--quiet", package)
    else:
        locked = folder / "locked.txt"
        run(uv(), "export", "-q", "--frozen", "--no-emit-project", "--no-hashes", "-o", locked)
        run(uv(), "pip", "install", "-q", "--python", python, "--constraints", locked, package)
    return python.parent


def check_files(programs: Path, *, committed_only: bool) -> None:
    """The package must hold every source file and nothing else."""
    listed = subprocess.check_output([programs / "python", "-I", "-c", LIST_FILES], text=True)
    installed = {
        name
        for name in listed.splitlines()
        if not re.search(r"\.dist-info/|/__pycache__/|^\.\./.*/terralabel(\.exe)?$", name)
    }
    if committed_only:
        command = ["git", "ls-tree", "-r", "--name-only", "HEAD", *PARTS]
        source = subprocess.check_output(command, cwd=ROOT, text=True).splitlines()
    else:
        paths = (path for part in PARTS for path in (ROOT / part).rglob("*") if path.is_file())
        source = [path.relative_to(ROOT).as_posix() for path in paths]
    expected = {f"terralabel/{name}" for name in source if "/__pycache__/" not in name}
    require(not expected - installed, f"The package lacks {sorted(expected - installed)}")
    require(not installed - expected, f"The package has stray {sorted(installed - expected)}")


def use_demo(link: str) -> None:
    address = link.partition("/sign-in/")[0]
    browser = build_opener(HTTPCookieProcessor(CookieJar()), ProxyHandler({}))

    def fetch(path: str, body: object = None) -> bytes:
        data = None if body is None else json.dumps(body).encode()
        request = Request(address + path, data, {"Content-Type": "application/json"})
        with browser.open(request, timeout=PATIENCE_SECONDS) as response:
            return response.read()

    def call(path: str, body: object = None) -> Any:
        return json.loads(fetch(f"/api/v1/projects/demo{path}", body))

    page = fetch(link.removeprefix(address)).decode()
    require('id="stage"' in page, "The sign-in link did not lead to the labeling page")
    assets = re.findall(r'"(/static/[^"]+)"', page)
    require(assets and all(map(fetch, assets)), "The page's scripts and styles are missing")

    wait_for(lambda: call("")["counts"]["indexed"] == 1000, "The demo's tiles were not indexed")
    samples = call("/queue", {"count": 4})["items"]
    require(fetch(samples[0]["image_url"]).startswith(b"\xff\xd8"), "The image is not a JPEG")
    labels = [
        {"sample": sample["id"], "class": name, "key": str(sample["id"])}
        for sample, name in zip(samples, ["brick", "grass"] * 2, strict=True)
    ]
    call("/labels", {"labels": labels})
    wait_for(lambda: call("")["model"], "The labels led to no model")
    sources = [item["source"] for item in call("/predictions?limit=1000")["items"]]
    require(sorted(sources) == ["human"] * 4 + ["model"] * 996, "Some tiles have no prediction")


def wait_for(condition: Callable[[], object], fault: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        require(time.monotonic() < deadline, fault)
        time.sleep(0.2)


def require(condition: object, fault: str) -> None:
    if not condition:
        sys.exit(f"{fault}.")


def main(git: bool, pip: bool) -> None:
    for name in list(os.environ):
        if name.startswith(("PYTHON", "TERRALABEL_", "NUMBA_", "VIRTUAL_ENV")):
            del os.environ[name]
    with TemporaryDirectory() as folder:
        programs = install(Path(folder), git=git, pip=pip)
        check_files(programs, committed_only=git)
        command = [programs / "terralabel", "demo", "--no-browser", "--port", "0"]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as demo:
            try:
                link = next((line.strip() for line in demo.stdout if "/sign-in/" in line), "")
                require(link, "The demo ended without a sign-in link")
                use_demo(link)
            finally:
                demo.terminate()
                # The worker shares this pipe: once it closes, nothing uses the folder any more.
                demo.communicate()
    print(f"Installed from {'a git URL' if git else 'a wheel'}, terralabel runs its demo.")


if __name__ == "__main__":
    if set(sys.argv[1:]) - {"--git", "--pip"}:
        sys.exit(__doc__)
    main("--git" in sys.argv, "--pip" in sys.argv)
