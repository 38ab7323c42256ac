"""Migrate a workspace through one made-up revision that rebuilds two central tables.

Usage: python -m benchmarks.trials.slow_migration WORKSPACE
It prints "rebuilt" and waits inside the transaction, to be killed.
"""

import shutil
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from alembic.script import ScriptDirectory

from terralabel.app import migrate
from terralabel.app.workspace import open_workspace

REVISION = """
import time
from alembic import op

revision, down_revision = "trial", "{head}"

def upgrade():
    for table in ("projects", "contents"):
        with op.batch_alter_table(table, recreate="always"):
            pass
    print("rebuilt", flush=True)
    time.sleep({pause})
"""


@contextmanager
def one_more_revision(pause):
    config = migrate.alembic_config()
    scripts = ScriptDirectory.from_config(config)
    with TemporaryDirectory() as folder:
        copy = shutil.copytree(scripts.dir, Path(folder) / "migrations")
        (copy / "versions" / "trial.py").write_text(
            REVISION.format(head=scripts.get_current_head(), pause=pause)
        )
        config.set_main_option("script_location", str(copy))
        with patch.object(migrate, "alembic_config", lambda: config):
            yield


if __name__ == "__main__":
    with one_more_revision(pause=60):
        open_workspace(Path(sys.argv[1]))
