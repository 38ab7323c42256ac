"""A process pool that survives a crashing task, and never outlives the worker."""

import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor, wait
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

TRIES = 3
# Forking a process that has threads can deadlock the copy.
START_METHOD = "spawn"


@dataclass(frozen=True)
class Crashed:
    """Stands for the result of an item that killed its process three times."""


def lower_priority(niceness: int) -> None:
    if sys.platform != "win32":
        os.nice(niceness)
    elif niceness:
        import ctypes
        from subprocess import BELOW_NORMAL_PRIORITY_CLASS

        this_process = ctypes.c_void_p(-1)
        ctypes.windll.kernel32.SetPriorityClass(this_process, BELOW_NORMAL_PRIORITY_CLASS)


def _start_process(niceness: int) -> None:
    # One process a core: threads inside each would only fight over them.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    lower_priority(niceness)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


class Processes:
    """Started on first use, and again after `close`."""

    def __init__(self, count: int, niceness: int = 0) -> None:
        self.count, self.niceness = count, niceness
        self._pool: ProcessPoolExecutor | None = None

    def map(
        self,
        function: Callable[[T], R],
        items: Iterable[T],
        while_waiting: Callable[[], None] = lambda: None,
    ) -> Iterator[tuple[T, R | Crashed]]:
        """Each item with its result, in order. Only a few are in flight at a time."""
        remaining = iter(items)
        flying: deque[tuple[T, Future[R]]] = deque()
        try:
            while True:
                for item in remaining:
                    flying.append((item, self._submit(function, item)))
                    if len(flying) > 2 * self.count:
                        break
                if not flying:
                    return
                try:
                    result = _result(flying[0][1], while_waiting)
                except BrokenExecutor:
                    # Any of them may be the cause, so each runs again alone.
                    while flying:
                        item = flying.popleft()[0]
                        yield item, self._alone(function, item, while_waiting)
                else:
                    yield flying.popleft()[0], result
        finally:
            if flying:
                self.close()

    def close(self) -> None:
        """End the processes now, whatever they are doing."""
        if pool := self._pool:
            self._pool = None
            # The executor has no public way to do this before Python 3.14.
            for process in list(pool._processes.values()):
                process.kill()
            pool.shutdown(cancel_futures=True)

    def _alone(
        self, function: Callable[[T], R], item: T, while_waiting: Callable[[], None]
    ) -> R | Crashed:
        for _ in range(TRIES):
            try:
                return _result(self._submit(function, item), while_waiting)
            except BrokenExecutor:
                self.close()
        return Crashed()

    def _submit(self, function: Callable[[T], R], item: T) -> Future[R]:
        if self._pool is None:
            start = multiprocessing.get_context(START_METHOD)
            self._pool = ProcessPoolExecutor(self.count, start, _start_process, (self.niceness,))
        try:
            return self._pool.submit(function, item)
        except BrokenExecutor:
            self.close()
            return self._submit(function, item)


def _result(future: Future[R], while_waiting: Callable[[], None]) -> R:
    while not wait([future], timeout=0.5).done:
        while_waiting()
    return future.result()
