"""Spreading independent jobs over threads. Machine code runs without the interpreter's lock, so they overlap."""

import os
from collections.abc import Callable, Sequence
from numbers import Integral
from typing import Any, Self, TypeVar

from haast.core.errors import ParameterError

T = TypeVar("T")


class Threads:
    """Up to `count` threads, the caller's included; None means one per core. They start when first needed."""

    def __init__(self, count: int | None) -> None:
        if count is None:
            count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        if isinstance(count, bool) or not isinstance(count, Integral) or count < 1:
            raise ParameterError(f"threads must be a whole number, at least 1; got {count!r}.")
        self.count: int = int(count)
        self._pool: Any = None

    def each(self, job: Callable[[T], object], items: Sequence[T]) -> None:
        """Do `job` for every item. Jobs may call this too: a caller works itself, so none waits for a free thread."""
        if self.count == 1 or len(items) <= 1:
            for item in items:
                job(item)
            return
        from concurrent.futures import ThreadPoolExecutor, wait

        remaining = iter(items)

        def work() -> None:
            for item in remaining:
                job(item)

        self._pool = self._pool or ThreadPoolExecutor(self.count - 1, "haast")
        helpers = [self._pool.submit(work) for _ in range(min(self.count, len(items)) - 1)]
        try:
            work()
        finally:
            started = [helper for helper in helpers if not helper.cancel()]
            wait(started)
        for helper in started:
            helper.result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._pool is not None:
            self._pool.shutdown()
