"""A real PostgreSQL server of our own, on a private socket, for tests and trials."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from itertools import count
from pathlib import Path

import psycopg

from tests.support.client import eventually

USER = "terralabel"
# Nothing outlives the test, so nothing needs to reach the disk.
FLEETING = {"fsync": "off", "full_page_writes": "off", "autovacuum": "off"}


def programs():
    """Debian keeps the server's programs off the path."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    found = shutil.which("initdb") or next(reversed(debian), None)
    assert found, "Install PostgreSQL's server, or choose one database with --database sqlite."
    return Path(found).resolve().parent


class Postgresql:
    """Starts at once. Use it in a `with` block."""

    def __init__(self, **settings):
        self.folder, self.password = Path(tempfile.mkdtemp(prefix="pg-")), secrets.token_hex(8)
        self.settings = {
            "listen_addresses": "",
            "unix_socket_directories": self.folder,
            "wal_level": "minimal",
            "max_wal_senders": 0,
            **settings,
        }
        self._names = count()
        (self.folder / "password").write_text(self.password)
        # It refuses to run as root.
        self._as = {"cwd": self.folder}
        if os.name == "posix" and os.geteuid() == 0:
            self._as |= {"user": "nobody", "extra_groups": []}
            for path in (self.folder, self.folder / "password"):
                shutil.chown(path, "nobody")
        # A locale in which "a" sorts before "B", as on most servers and unlike SQLite.
        options = ["--locale=C", "--locale-provider=icu", "--icu-locale=en", "--encoding=UTF8"]
        options += ["--no-sync", "--auth=md5", "--pwfile=password", f"--username={USER}"]
        subprocess.run(
            [programs() / "initdb", *options, "data"],
            stdout=subprocess.DEVNULL,
            check=True,
            **self._as,
        )
        self.start()

    def start(self):
        options = [f"--{name}={value}" for name, value in self.settings.items()]
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(
                [programs() / "postgres", "-D", "data", *options], stderr=log, **self._as
            )

        def connected():
            assert self.process.poll() is None, (self.folder / "log").read_text()
            with suppress(psycopg.OperationalError):
                return psycopg.connect(self.address("postgres"), autocommit=True)

        self.admin = eventually(connected)

    def stop(self):
        """At once and without a checkpoint, like a crash."""
        self.admin.close()
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def address(self, name):
        return f"postgresql://{USER}:{self.password}@/{name}?host={self.folder}"

    def create(self, template="template1"):
        """The name of a new database."""
        name = f"test_{next(self._names)}"
        self.admin.execute(f"CREATE DATABASE {name} TEMPLATE {template} STRATEGY file_copy")
        return name

    def drop(self, name):
        self.admin.execute(f"DROP DATABASE {name} WITH (FORCE)")

    def disconnect(self, name):
        ending = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s"
        self.admin.execute(ending, (name,))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)
