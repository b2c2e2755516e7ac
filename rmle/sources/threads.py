"""Running a task over many items on threads, with BLAS held to one thread meanwhile."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, Generic, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from rmle.sources.source import combine_optional

Item = TypeVar("Item")
T = TypeVar("T")

_MOST_THREADS = 256

_chosen_count: int | None = None
_thread = threading.local()
_blas_limit = threading.Lock()


def set_threads(count: int | None) -> None:
    """Set how many threads a fit may use. `None` restores the default.

    The default is the environment variable `RMLE_NUM_THREADS` or, without it, the number of
    cores that the process may use. Results do not depend on it.
    """
    global _chosen_count
    if count is not None and (not isinstance(count, (int, np.integer)) or count < 1):
        raise ValueError(f"the number of threads must be a whole number from 1, not {count!r}")
    _chosen_count = count


def get_threads() -> int:
    """The number of threads that a fit may use; see `set_threads`."""
    if _chosen_count:
        return _chosen_count
    if setting := os.environ.get("RMLE_NUM_THREADS"):
        if not setting.isdecimal() or int(setting) < 1:
            raise ValueError(f"RMLE_NUM_THREADS must be a whole number from 1, not {setting!r}")
        return int(setting)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Hold BLAS to one thread, unless some fit is doing so already.

    The limit is the whole process's, and threadpoolctl lets only the thread that set it lift it.
    A fit that outlasts the one that holds the limit takes it over at its next pass.
    """
    if not _blas_limit.acquire(blocking=False):
        yield
        return
    try:
        with _blas().limit(limits=1):
            yield
    finally:
        _blas_limit.release()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@cache
def blas_has_small_kernels() -> bool:
    """Whether BLAS multiplies small matrices without first packing them, as with AVX-512."""
    found = {str(library.get("architecture")).lower() for library in _blas().info()}
    return not found.isdisjoint({"skylakex", "cooperlake", "sapphirerapids"})


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """Keyed by process, since a forked child inherits the pool but not its threads."""
    return ThreadPoolExecutor(max_workers=_MOST_THREADS, thread_name_prefix="rmle")


@contextmanager
def serially() -> Iterator[None]:
    """Make `fold_items` stay on this thread, which is already one worker among others."""
    before, _thread.is_worker = getattr(_thread, "is_worker", False), True
    try:
        yield
    finally:
        _thread.is_worker = before


class _OrderedTotal(Generic[T]):
    """Combines results in the order of their items, so that a rerun gives the same digits."""

    def __init__(self, combine: Callable[[T, T], T]) -> None:
        self._combine, self._lock = combine, threading.Lock()
        self._waiting: dict[int, T | None] = {}
        self._next = 0
        self.total: T | None = None

    def add(self, position: int, result: T | None) -> None:
        with self._lock:
            self._waiting[position] = result
            while self._next in self._waiting:
                ready = self._waiting.pop(self._next)
                self.total = combine_optional(self._combine, self.total, ready)
                self._next += 1


def fold_items(
    task: Callable[[Item], T | None],
    combine: Callable[[T, T], T],
    items: Sequence[Item],
    most_threads: int = _MOST_THREADS,
) -> T | None:
    """`task` of each item, combined in order and skipping `None`. The caller's thread works too."""
    if len(items) == 1:
        return task(items[0])
    results = _OrderedTotal(combine)
    remaining = iter(range(len(items)))
    floating_point_errors: Any = np.geterr()

    def work() -> None:
        try:
            with serially(), np.errstate(**floating_point_errors):
                for position in remaining:
                    results.add(position, task(items[position]))
        finally:
            # After an error or Ctrl-C, this leaves the other threads nothing to start on.
            for _ in remaining:
                pass

    n_helpers = (
        0
        if getattr(_thread, "is_worker", False)
        else min(get_threads(), len(items), most_threads) - 1
    )
    with single_threaded_blas():
        helpers = [_pool(os.getpid()).submit(work) for _ in range(n_helpers)]
        work()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    return results.total


def add(total: Any, part: Any) -> Any:
    """The sum of two partial results: numbers, arrays, or lists and tuples of them."""
    if isinstance(total, (list, tuple)):
        return [add(left, right) for left, right in zip(total, part)]
    if total is not None:
        total += part
    return total
