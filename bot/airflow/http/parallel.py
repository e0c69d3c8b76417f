"""Asks Airflow several things at once, so that a person waits for one round trip and not for each."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def meanwhile(
    read: Callable[Arguments, Result], *arguments: Arguments.args, **options: Arguments.kwargs
) -> Future[Result]:
    """Starts the read at the caller's priority, so the limits on load still apply to background work.

    It has a thread of its own: in a pool it could wait behind the very callers that wait for it.
    """
    thread = ThreadPoolExecutor(1, "meanwhile")
    future = thread.submit(copy_context().run, partial(read, *arguments, **options))
    thread.shutdown(wait=False)
    return future
