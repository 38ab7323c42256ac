"""Write a file so that no reader and no crash ever finds a part of it."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import IO


@contextmanager
def atomic_file(path: Path) -> Iterator[IO[bytes]]:
    """A file that appears at `path` whole and on disk, or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    file = NamedTemporaryFile(dir=path.parent, suffix=".partial", delete=False)  # noqa: SIM115
    try:
        with file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        _replace(path, Path(file.name))
    finally:
        Path(file.name).unlink(missing_ok=True)


def _replace(old: Path, new: Path) -> None:
    """Windows refuses while anything has either file open, such as a reader or a virus scanner."""
    for pause in (0.01, 0.05, 0.2, 1):
        with suppress(PermissionError):
            new.replace(old)
            return
        time.sleep(pause)
    new.replace(old)
