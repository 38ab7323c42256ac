"""Windows' rule for files, on Linux: one that is open or mapped cannot be deleted or renamed.

It holds in every test, for what terralabel's own code does in the tests' process.
"""

import errno
import os
import sys
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest.mock import patch


def _in_use():
    for descriptor in os.listdir("/proc/self/fd"):  # noqa: PTH208
        with suppress(OSError):
            yield os.readlink(f"/proc/self/fd/{descriptor}")  # noqa: PTH115


def _is_asked_by_terralabel(frame):
    """By its own code, or by the standard library on its behalf."""
    while frame:
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        # Windows deletes a `TemporaryFile` when it is closed, where Linux does at once.
        if frame.f_code.co_name == "opener":
            return False
        if package not in sys.stdlib_module_names:
            return package == "terralabel"
        frame = frame.f_back
    return False


def _refuse_if_in_use(event, arguments):
    if event not in ("os.remove", "os.rename") or not _is_asked_by_terralabel(sys._getframe(1)):
        return
    folder = "." if arguments[-1] in (-1, None) else f"/proc/self/fd/{arguments[-1]}"
    for name in arguments[: 1 if event == "os.remove" else 2]:
        path = os.path.realpath(Path(folder, os.fsdecode(name)))
        # A mapping keeps a descriptor of its own.
        if any(used == path or used.startswith(f"{path}/") for used in _in_use()):
            raise PermissionError(errno.EACCES, "Windows would refuse: the file is in use", path)


@contextmanager
def lifted():
    """For what happens at once elsewhere, and on Windows at the next start."""
    with patch(f"{__name__}._in_use", tuple):
        yield


def enforce():
    if sys.platform == "linux":
        sys.addaudithook(_refuse_if_in_use)
