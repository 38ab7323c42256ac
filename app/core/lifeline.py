"""End with the program that started this one, however that ends.

The parent holds a pipe to this program's input and never writes to it.
"""

import os
import threading
from collections.abc import Callable
from pathlib import Path


def when_input_closes(stop: Callable[[], object]) -> None:
    # On Windows, whatever touches a pipe waits for the read that is under way on it, and loading
    # NumPy or starting Python touches standard input. So the pipe stops being standard input.
    pipe = os.dup(0)
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)

    def wait() -> None:
        os.read(pipe, 1)
        stop()

    threading.Thread(target=wait, daemon=True).start()
