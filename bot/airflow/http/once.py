"""A value that many threads need and one of them fetches."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Generic, TypeVar

T = TypeVar("T")


class Once(Generic[T]):
    """Threads that ask together share one attempt and its error. Behind a lock, each would time out anew."""

    def __init__(self, fetch: Callable[[], T]) -> None:
        self._fetch = fetch
        self._lock = threading.Lock()
        self._attempt: Future[T] | None = None

    def get(self) -> T:
        with self._lock:
            is_mine = self._attempt is None
            attempt = self._attempt = self._attempt or Future()
        if is_mine:
            try:
                attempt.set_result(self._fetch())
            except BaseException as error:
                with self._lock:
                    self._attempt = None
                attempt.set_exception(error)
        return attempt.result()

    def forget(self, value: T) -> None:
        """Fetch anew next time, unless another thread has replaced this value already."""
        with self._lock:
            if self._attempt and self._attempt.done() and self._attempt.result() is value:
                self._attempt = None
