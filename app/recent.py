"""Remember the last few results of something slow."""

import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

T = TypeVar("T")


class Recent(Generic[T]):
    """Unlike `lru_cache`, it lets threads that want the same result wait for one computation."""

    def __init__(self, kept: int) -> None:
        self.kept = kept
        self.results: dict[Hashable, T] = {}
        self._lock = threading.Lock()

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        with self._lock:
            self.results[key] = result = self.results.pop(key) if key in self.results else compute()
            for old in list(self.results)[: -self.kept]:
                del self.results[old]
            return result
