"""A real `terralabel serve` process, for tests and benchmarks that kill or time one."""

import os
import re
import subprocess
import sys
from contextlib import suppress

import httpx2
import psutil

from tests.support.client import Api

TERRALABEL = [sys.executable, "-P", "-m", "terralabel.app.cli"]


def run_command(*arguments, workspace):
    command = [*TERRALABEL, *map(str, arguments), "--workspace", str(workspace)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


class Server:
    """Starts at once and listens on a free loopback port. Use it in a `with` block."""

    def __init__(self, workspace, *arguments, command="serve", port=0, env=None):
        self.workspace = workspace
        options = ["--workspace", workspace, "--port", port, "--no-browser"]
        self.process = subprocess.Popen(
            [*TERRALABEL, command, *map(str, [*arguments, *options])],
            stdout=subprocess.PIPE,
            text=True,
            env={**os.environ, **(env or {})},
        )
        self.link = next(line.strip() for line in self.process.stdout if "/sign-in/" in line)
        self.url = self.link.partition("/sign-in/")[0]
        self.port = int(re.search(r":(\d+)", self.url)[1])

    def api(self, slug="pool", token=None):
        token = token or run_command("token", workspace=self.workspace).stdout.strip()
        headers = {"Authorization": f"Bearer {token}"}
        return Api(
            httpx2.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False), slug
        )

    def processes(self):
        """The server, then its worker and the worker's processes."""
        with suppress(psutil.NoSuchProcess):
            server = psutil.Process(self.process.pid)
            return [server, *server.children(recursive=True)]
        return []

    def kill(self):
        for process in self.processes():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()
        self.process.stdout.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
