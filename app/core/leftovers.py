"""Delete a workspace's files now, or else at the next start.

Windows refuses while any process has a file open, and servers and workers keep recent ones open.
"""

import shutil
from collections.abc import Callable, Container
from contextlib import suppress
from pathlib import Path

from terralabel.app.core.workspace import Workspace

# An empty file beside the file or folder that is to go.
MARK = ".leftover"


def discard(path: Path) -> None:
    """`path` is directly in the uploads folder or the cache."""
    mark = path.with_name(path.name + MARK)
    with suppress(OSError):
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)
    if path.exists():
        mark.touch()
    else:
        mark.unlink(missing_ok=True)


def discard_leftovers(workspace: Workspace, in_use: Callable[[], Container[Path]]) -> None:
    """Those `in_use` have been uploaded again since."""
    for mark in (*workspace.uploads.glob(f"*{MARK}"), *workspace.cache.glob(f"*{MARK}")):
        if (path := mark.with_suffix("")) in in_use():
            mark.unlink(missing_ok=True)
        else:
            discard(path)
