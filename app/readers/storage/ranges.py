"""Hide a store's latency: read several files at once, and only the needed parts of a large one."""

import io
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")

# The bytes from a start up to an end.
Fetch = Callable[[int, int], bytes]

AT_ONCE = 16
LEAST_FETCHED = 2**18


def read_ahead(
    read: Callable[[T], R], items: Iterable[T], *, remote: bool
) -> Iterator[tuple[T, Callable[[], R]]]:
    """Each item in order, with a function that returns or raises what `read` does for it."""
    if not remote:
        yield from ((item, partial(read, item)) for item in items)
        return
    with ThreadPoolExecutor(AT_ONCE, "reading") as readers:
        started: deque[tuple[T, Future[R]]] = deque()
        for item in items:
            started.append((item, readers.submit(read, item)))
            if len(started) == AT_ONCE:
                first, future = started.popleft()
                yield first, future.result
        yield from ((item, future.result) for item, future in started)


class RangeFile(io.RawIOBase):
    """A file that fetches what is read of it. Each thread keeps the range that it fetched last."""

    def __init__(self, fetch: Fetch, size: int, least_fetched: int = LEAST_FETCHED) -> None:
        self._fetch, self._size, self._position = fetch, size, 0
        self._least_fetched = least_fetched
        self._held = threading.local()

    def hold(self, start: int, length: int) -> None:
        """Fetch a range now, so that reading it later waits for nothing."""
        self._held.range = start, self._fetch(start, min(start + length, self._size))

    def read(self, size: int | None = -1) -> bytes:
        left = self._size - self._position
        length = left if size is None or size < 0 else min(size, left)
        if length <= 0:
            return b""
        start, data = getattr(self._held, "range", (0, b""))
        if not start <= self._position <= start + len(data) - length:
            self.hold(self._position, max(length, self._least_fetched))
            start, data = self._held.range
        found = bytes(data[self._position - start : self._position - start + length])
        self._position += len(found)
        return found

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError("The position is before the start of the file.")
        self._position = position
        return position

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True
