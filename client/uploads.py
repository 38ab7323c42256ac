"""Files, folders and labels as the parts of an upload."""

import csv
import io
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO
from zipfile import ZipFile

PathLike = str | os.PathLike[str]
Part = tuple[str, tuple[str, IO[bytes]]]


@contextmanager
def parts(paths: Iterable[PathLike]) -> Iterator[list[Part]]:
    """A folder goes as a zip, so that its files stay one source, whatever their number."""
    with ExitStack() as files:
        found: list[Part] = []
        for path in map(full_path, paths):
            if path.is_dir():
                _zip(path, packed := files.enter_context(TemporaryFile()))
                found.append(("files", (f"{path.name}.zip", packed)))
            else:
                found.append(("files", (path.name, files.enter_context(path.open("rb")))))
        yield found


@contextmanager
def sheet(labels: Mapping[str, str]) -> Iterator[list[Part]]:
    csv.writer(text := io.StringIO()).writerows([("name", "class"), *labels.items()])
    yield [("files", ("labels.csv", io.BytesIO(text.getvalue().encode())))]


def full_path(path: PathLike) -> Path:
    """A link keeps its own name."""
    return Path(os.path.abspath(Path(path).expanduser()))  # noqa: PTH100


def _zip(folder: Path, file: IO[bytes]) -> None:
    def fail(error: OSError) -> None:
        raise error

    with ZipFile(file, "w", strict_timestamps=False) as packed:
        for parent, _, names in os.walk(folder, onerror=fail, followlinks=True):
            for path in (Path(parent, name) for name in sorted(names)):
                packed.write(path, path.relative_to(folder))
