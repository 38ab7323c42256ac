"""The command line that the long trials share."""

import os
from argparse import ArgumentParser
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.postgresql import Postgresql


@contextmanager
def chosen(usual_length):
    """A new folder, the trial's length, and PostgreSQL if asked for, as durable as by default."""
    parser = ArgumentParser()
    parser.add_argument("length", type=int, nargs="?", default=usual_length)
    parser.add_argument("--postgresql", action="store_true")
    wish = parser.parse_args()
    with TemporaryDirectory() as folder, Postgresql() if wish.postgresql else nullcontext() as own:
        os.environ["TERRALABEL_DATABASE_URL"] = own.address(own.create()) if own else ""
        yield Path(folder), wish.length, own
