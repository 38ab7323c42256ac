"""PostgreSQL in the place of SQLite. Loaded only when `TERRALABEL_DATABASE_URL` is set."""

from importlib.util import find_spec

from terralabel.app.errors import Problem

if find_spec("psycopg") is None:
    raise Problem(
        "TERRALABEL_DATABASE_URL needs the postgres extra. "
        'In terralabel\'s folder, run pip install ".[postgres]".'
    )
