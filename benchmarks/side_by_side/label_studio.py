"""Label Studio, each job done the fastest way that it documents."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx2

from benchmarks.collections import CACHE
from benchmarks.measuring import timed, wait_for_images
from tests.support.client import PASSWORD, eventually
from tests.support.server import Server

VERSION = "1.23.2"
USER = "benchmark@example.com"
# The folder sync commits every file, so on a slow disk it outlasts all the rest of the run.
SYNC_SECONDS = 240
# An empty address is what turns Sentry off. Feature flags then come from a file in the package.
OFFLINE = {
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
    "PYTHONPATH": str(Path(__file__).parent / "offline"),
}


def installed():
    """Its command, in an environment of its own that is made once."""
    folder = CACHE / f"label-studio-{VERSION}"
    if not (folder / "complete").exists():
        tools = Path(__file__).parents[2] / ".tools" / "bin"
        uv = shutil.which("uv", path=f"{tools}{os.pathsep}{os.environ['PATH']}") or "uv"
        subprocess.check_call([uv, "venv", "-q", "--clear", "--python", sys.executable, folder])
        options = ["-q", "--compile-bytecode", "--python", folder / "bin" / "python"]
        subprocess.check_call([uv, "pip", "install", *options, f"label-studio=={VERSION}"])
        (folder / "complete").touch()
    return folder / "bin" / "label-studio"


class Running(Server):
    def __init__(self, command, environment, log):
        with log.open("a") as file:
            self.process = subprocess.Popen(
                list(map(str, command)), env=environment, stdout=file, stderr=file
            )
        self.process.stdout = file  # what `kill` closes


class LabelStudio:
    name = "Label Studio"
    image = 'img[alt="image"]'

    def __init__(self, folder, work):
        self.program, self.folder, self.work = installed(), folder, work
        self.token = secrets.token_hex(20)
        choices = "".join(f'<Choice value="{name}"/>' for name in work.classes)
        self.config = (
            '<View><Image name="image" value="$image"/>'
            f'<Choices name="choice" toName="image">{choices}</Choices></View>'
        )

    def keys(self, number):
        return [str(1 + number % 9), "Control+Enter"]

    def start(self, *arguments):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{port}"
        self.http = httpx2.Client(
            base_url=f"{self.url}/api",
            headers={"Authorization": f"Token {self.token}"},
            timeout=300,
            trust_env=False,
        )
        place = ["--internal-host", "127.0.0.1", "--port", port, "--data-dir", self.folder]
        environment = OFFLINE | {
            "HOME": str(self.folder),
            "PATH": os.defpath,
            "LOCAL_FILES_SERVING_ENABLED": "true",
            "LOCAL_FILES_DOCUMENT_ROOT": str(self.work.pool.parent),
        }
        command = [self.program, "start", *arguments, "--no-browser", *place]
        self.server = Running(command, environment, self.folder / "log")
        eventually(self._answers, 300)

    def _answers(self):
        assert self.server.process.poll() is None, (self.folder / "log").read_text()
        with suppress(httpx2.ConnectError):
            return self.http.get(f"{self.url}/health").is_success

    def start_first(self, step):
        """One command makes the account and the project, which saves the sign-up and the wizard."""
        config = self.folder / "config.xml"
        step(config.write_text, self.config)
        account = ["--username", USER, "--password", PASSWORD, "--user-token", self.token]
        project = ["first", "--init", "--label-config", config]
        step(self.start, *project, *account, "--enable-legacy-api-token")
        self.project = 1

    def reach_first_image(self, page, step):
        page.goto(self.url)  # as the command does by itself
        step(page.fill, "#email", USER)
        step(page.fill, "#password", PASSWORD)
        step(page.keyboard.press, "Enter")
        step(page.get_by_text("first", exact=True).first.click)
        step(page.get_by_role("button", name="Import", exact=True).click)
        step(page.locator("input[type=file]").set_input_files, sorted(self.work.first.iterdir()))
        step(page.get_by_role("button", name="Finish import").click)
        step(page.get_by_text("Label All Tasks").click)

    def import_pool(self):
        """From a list of addresses, which the user must write. No image is opened."""
        self.project, _ = self._new_project("listed")
        listing = {"file": ("tasks.txt", "\n".join(map(self._address, self.work.names)))}
        answer, took = timed(self._call, "POST", f"/projects/{self.project}/import", files=listing)
        assert answer["task_count"] == len(self.work.names)
        return {"usable": took, "listed": took}

    def import_folder(self):
        """Its own way to take in a folder. Cut off at the limit, it must be the last job."""
        _, storage = self._new_project("synced")
        path = f"/storages/localfiles/{storage}/sync"
        try:
            answer, took = timed(self._call, "POST", path, timeout=SYNC_SECONDS)
        except httpx2.ReadTimeout:
            print(f"The folder sync was stopped at {SYNC_SECONDS} s, so its true time is longer.")
            return {"folder": 1000 * SYNC_SECONDS}
        assert answer["last_sync_count"] == len(self.work.names), answer
        return {"folder": took}

    def open_labeling(self, page):
        page.goto(f"{self.url}/projects/{self.project}/data?labeling=1")
        wait_for_images(page, self.image)

    def take(self):
        return self._call("GET", f"/projects/{self.project}/next/")["id"]

    def submit(self, task):
        self._call("POST", f"/tasks/{task}/annotations/", json=self._annotation(self.work.names[0]))

    def browse(self):
        self._call("GET", "/tasks/", params={"project": self.project, "page_size": 30})

    def labeled(self):
        return self._call("GET", f"/projects/{self.project}/")["num_tasks_with_annotations"]

    def label_all(self):
        """In a project of their own, since only an import takes labels in bulk."""
        self.finished, _ = self._new_project("finished")
        tasks = [
            {"data": {"image": self._address(name)}, "annotations": [self._annotation(name)]}
            for name in self.work.names
        ]
        for at in range(0, len(tasks), 1000):
            self._call("POST", f"/projects/{self.finished}/import", json=tasks[at : at + 1000])

    def export(self):
        """A snapshot, which is quicker than the plain export route in any format."""
        exports = f"/projects/{self.finished}/exports/"
        snapshot = self._call("POST", exports, json={})
        return self.http.get(f"{exports}{snapshot['id']}/download").content

    def _new_project(self, title):
        """With a storage, without which it does not serve local files."""
        project = self._call(
            "POST", "/projects/", json={"title": title, "label_config": self.config}
        )["id"]
        storage = {"path": str(self.work.pool), "use_blob_urls": True, "recursive_scan": True}
        made = self._call("POST", "/storages/localfiles/", json={"project": project, **storage})
        return project, made["id"]

    def _address(self, name):
        return f"/data/local-files/?d={self.work.pool.name}/{name}"

    def _annotation(self, name):
        field = {"from_name": "choice", "to_name": "image", "type": "choices"}
        return {"result": [{**field, "value": {"choices": [name.split("/")[0]]}}]}

    def _call(self, method, path, **options):
        response = self.http.request(method, path, **options)
        assert response.is_success, response.text
        return response.json()
