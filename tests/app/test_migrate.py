import sqlite3
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from terralabel.app.database import Base
from terralabel.app.errors import Problem
from terralabel.app.workspace import open_workspace


def test_the_migrations_build_the_tables_in_the_source(tmp_path):
    with open_workspace(tmp_path).engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_a_workspace_from_a_newer_version_is_refused_untouched(tmp_path):
    workspace = open_workspace(tmp_path)
    with closing(sqlite3.connect(workspace.database)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    before = workspace.database.read_bytes()
    with pytest.raises(Problem, match="newer terralabel"):
        open_workspace(tmp_path)
    assert workspace.database.read_bytes() == before
