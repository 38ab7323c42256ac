"""A real `terralabel serve` process, for tests and benchmarks that kill or time one."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager, suppress

import httpx2
import psutil

from terralabel.app.core.accounts.tokens import first_admin, issue_token
from terralabel.app.core.settings import Settings
from terralabel.app.core.workspace import Workspace
from tests.support.client import Api

TERRALABEL = [sys.executable, "-P", "-m", "terralabel.app.cli"]


def settings_for(workspace):
    """Variables for programs that open this folder. Tests on PostgreSQL replace it."""
    return {}


def environment(workspace, env=None):
    return {**os.environ, **settings_for(workspace), **(env or {})}


@contextmanager
def opened(folder, env=None):
    """A workspace that a program has set up, as that program sees it."""
    address = environment(folder, env).get("TERRALABEL_DATABASE_URL", "")
    workspace = Workspace(Settings(workspace=folder, database_url=address))
    try:
        yield workspace
    finally:
        workspace.engine.dispose()


def run_command(*arguments, workspace, env=None):
    command = [*TERRALABEL, *map(str, arguments), "--workspace", str(workspace)]
    env = environment(workspace, env)
    return subprocess.run(command, capture_output=True, text=True, check=False, env=env)


class Program:
    """A command that runs until it is killed. Starts at once; use it in a `with` block."""

    def __init__(self, workspace, *arguments, env=None):
        self.workspace, self.env = workspace, env
        self.process = subprocess.Popen(
            [*TERRALABEL, *map(str, [*arguments, "--workspace", workspace])],
            stdout=subprocess.PIPE,
            text=True,
            env=environment(workspace, env),
        )

    def processes(self):
        """The program, then those that it started: a worker, and the worker's processes."""
        with suppress(psutil.NoSuchProcess):
            program = psutil.Process(self.process.pid)
            return [program, *program.children(recursive=True)]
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


class Server(Program):
    """Listens on a free loopback port."""

    def __init__(self, workspace, *arguments, command="serve", port=0, env=None):
        super().__init__(workspace, command, *arguments, "--port", port, "--no-browser", env=env)
        self.link = next(line.strip() for line in self.process.stdout if "  http" in line)
        self.url = self.link.partition("/sign-in/")[0]
        self.port = int(re.search(r":(\d+)", self.url)[1])

    def api(self, slug="pool", token=None):
        if token is None:
            with opened(self.workspace, self.env) as workspace, workspace.write() as db:
                token = issue_token(db, first_admin(db), "api")
        headers = {"Authorization": f"Bearer {token}"}
        return Api(
            httpx2.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False), slug
        )
