"""Runs every test that opens a workspace on SQLite, and repeats a choice of them on PostgreSQL.

On PostgreSQL each folder that the test opens gets a database of its own, so a test reads the same
for both. `--database sqlite` or `--database postgresql` runs all tests on that one.
"""

from pathlib import Path

import pytest

from terralabel.app.core import workspace as workspaces
from terralabel.app.core.database_marker import name_in_folder
from terralabel.app.core.settings import Settings
from tests.support import server
from tests.support.postgresql import FLEETING, Postgresql

KINDS = ("sqlite", "postgresql")
SETTING = "TERRALABEL_DATABASE_URL"
# A test that calls one of these opens a workspace, even if it asks for no fixture.
OPENERS = {"Server", "run_command", "open_workspace", "kills"}
# Unless it is asked for, PostgreSQL repeats only each file's first test, but all of these, which
# are about transactions, locks and stored data...
ALL_ON_BOTH = (
    "app/annotate/queue/",
    "app/core/",
    "app/exchange/archives/",
    "app/labels/",
    "app/test_database.py",
    "app/test_route_access.py",
    "released/",
)
# ...and none of these. They are slow, and other tests take their routes through both databases.
ON_ONE_DATABASE = (
    "app/admin/hosting/test_clock.py",
    "app/admin/launch/test_commands.py",
    "app/core/jobs/test_cluster.py",
    "app/features/embeddings/",
    "app/features/test_region_tokens.py",
    "app/quality/certification/test_any_order.py",
    "app/readers/storage/test_s3.py",
    "app/test_small_pools.py",
    "browser/",
)


def pytest_addoption(parser):
    parser.addoption("--database", choices=KINDS, help="Use only this database.")


def pytest_configure(config):
    config.addinivalue_line("markers", "only_on(kind): is about one kind of database")


def pytest_generate_tests(metafunc):
    names = metafunc.fixturenames
    if "database" not in names and OPENERS.intersection(metafunc.function.__code__.co_names):
        names.insert(0, "database")
    if "database" in names:
        only = metafunc.definition.get_closest_marker("only_on")
        metafunc.parametrize("database", only.args if only else _usual(metafunc), indirect=True)


def _usual(metafunc):
    file = metafunc.definition.nodeid.removeprefix("tests/")
    if metafunc.config.getoption("database"):
        return KINDS
    if file.startswith(ON_ONE_DATABASE):
        return ("sqlite",)
    if not file.startswith(ALL_ON_BOTH):
        first = vars(metafunc.module).setdefault("FIRST_ON_A_DATABASE", metafunc.function)
        return KINDS if first is metafunc.function else ("sqlite",)
    return KINDS


def _kind(item):
    return item.callspec.params.get("database") if hasattr(item, "callspec") else None


def pytest_collection_modifyitems(config, items):
    if chosen := config.getoption("database"):
        items[:] = [item for item in items if _kind(item) in (None, chosen)]


class Databases:
    """One test's databases, by workspace folder. A copy of a folder gets a copy of its data."""

    def __init__(self, postgresql, templates):
        self.postgresql, self.templates, self.names = postgresql, templates, {}

    def address_of(self, folder):
        folder = Path(folder).resolve()
        if folder not in self.names:
            self.names[folder] = self.postgresql.create(self._original_of(folder))
        return self.postgresql.address(self.names[folder])

    def _original_of(self, folder):
        if pair := name_in_folder(folder):
            for other, name in (self.templates | self.names).items():
                if name_in_folder(other) == pair:
                    self.postgresql.disconnect(name)
                    return name
        return "template1"

    def hand_out(self, patch):
        """To this process and to the programs that it starts."""
        patch.setattr(server, "settings_for", lambda folder: {SETTING: self.address_of(folder)})
        patch.setattr(
            workspaces,
            "settings_of",
            lambda folder: Settings(workspace=folder, database_url=self.address_of(folder)),
        )


@pytest.fixture(scope="session", autouse=True)
def _never_the_users_database():
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv(SETTING, raising=False)
        yield


@pytest.fixture(scope="session")
def postgresql():
    with Postgresql(**FLEETING) as postgresql:
        yield postgresql


@pytest.fixture(scope="session")
def lasting_databases(postgresql):
    return Databases(postgresql, {})


@pytest.fixture(autouse=True)
def _database_unasked(request):
    if _kind(request.node):
        request.getfixturevalue("database")


@pytest.fixture
def database(request):
    """The kind of database that this run of the test is on."""
    if request.param == "sqlite":
        yield request.param
        return
    lasting = request.getfixturevalue("lasting_databases")
    databases = Databases(lasting.postgresql, lasting.names)
    with pytest.MonkeyPatch.context() as patch:
        databases.hand_out(patch)
        yield request.param
    for name in databases.names.values():
        databases.postgresql.drop(name)
