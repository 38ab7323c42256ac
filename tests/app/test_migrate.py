import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

from terralabel.app.database import Base
from terralabel.app.errors import Problem
from terralabel.app.migrate import alembic_config
from terralabel.app.pairing import PAIRING
from terralabel.app.workspace import open_workspace


def test_the_migrations_build_the_tables_in_the_source(tmp_path):
    options = {"include_name": lambda name, *_: name != PAIRING.name}
    with open_workspace(tmp_path).engine.connect() as connection:
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, Base.metadata) == []


def test_the_names_of_the_migrations_give_their_order():
    scripts = list(ScriptDirectory.from_config(alembic_config()).walk_revisions())
    numbers = [script.module.__name__[:4] for script in scripts]
    assert [script.revision for script in scripts] == numbers == sorted(set(numbers), reverse=True)


def test_a_workspace_from_a_newer_version_is_refused_untouched(tmp_path):
    workspace = open_workspace(tmp_path)
    with workspace.write() as db:
        db.connection().exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    workspace.engine.dispose()
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with pytest.raises(Problem, match="newer terralabel"):
        open_workspace(tmp_path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    with workspace.read() as db:
        assert db.connection().exec_driver_sql("SELECT * FROM alembic_version").all() == [("9999",)]
