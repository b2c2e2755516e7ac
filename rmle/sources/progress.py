"""One progress bar for work that turns out to be long, and only where someone is watching."""

from __future__ import annotations

import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any

PATIENCE = 2.0  # seconds of work before a bar appears
PASSES = "passes"  # the unit of work whose passes over the data are counted for it
_TICK = 0.25


class _Thread(threading.local):
    outermost: Progress | None = None


_thread = _Thread()


class Progress:
    """Counts the units of some work, and shows a bar once that has lasted two seconds.

    ```
    with Progress("profile", "coefficients", total=len(names)) as progress:
        for name in names:
            ...
            progress.advance()
    ```

    Work that begins inside other work on the same thread has no bar of its own, but keeps the
    outer one's clock moving. The bar is erased at the end, and nothing is written to a pipe.
    """

    __slots__ = ("_bar", "_began", "_done", "_is_unwatched", "_label", "_total", "_unit")

    def __init__(self, label: str, unit: str, total: int | None = None) -> None:
        self._label, self._unit, self._total = label, unit, total
        self._began, self._done, self._is_unwatched = monotonic(), 0, False
        self._bar: Any = None

    def __enter__(self) -> Progress:
        if _thread.outermost is None:
            _thread.outermost = self
        return self

    def __exit__(self, *_: object) -> None:
        if _thread.outermost is self:
            _thread.outermost = None
            if self._bar is not None:
                self._bar.close()

    def advance(self, count: int = 1) -> None:
        self._done += count
        pulse()

    def _show(self, detail: str | None) -> None:
        if self._bar is None:
            if self._is_unwatched or monotonic() - self._began < PATIENCE:
                return
            if not _is_watched():
                self._is_unwatched = True
                return
            self._bar = self._new_bar()
        if detail is not None:
            self._bar.set_postfix_str(detail, refresh=False)
        self._bar.update(self._done - self._bar.n)

    def _new_bar(self) -> Any:
        with warnings.catch_warnings():
            # Without ipywidgets, tqdm complains and then draws a text bar, which serves as well.
            warnings.filterwarnings("ignore", "IProgress not found")
            from tqdm.auto import tqdm

        count = "{bar} {n_fmt}/{total_fmt}" if self._total else "{n_fmt}"
        bar = tqdm(
            desc=self._label,
            total=self._total,
            initial=self._done,
            unit=self._unit,
            bar_format="{desc}: " + count + " {unit} [{elapsed}{postfix}]",
            miniters=0,
            leave=False,
        )
        bar.start_t -= monotonic() - self._began
        bar.refresh()
        return bar


def pulse(detail: str | None = None) -> None:
    """Let the bar of the work in hand appear or redraw; `detail` is shown after its clock."""
    if _thread.outermost is not None:
        _thread.outermost._show(detail)


@contextmanager
def one_pass() -> Iterator[None]:
    """Marks a pass over the data, which has a bar of its own if it is part of no other work."""
    with Progress("reading", PASSES):
        yield
        count_pass()


def count_pass() -> None:
    if (outermost := _thread.outermost) is not None:
        outermost.advance(outermost._unit == PASSES)


@contextmanager
def ticking() -> Iterator[None]:
    """Keeps the bar's clock moving while this thread waits for work that is done elsewhere."""
    outermost, ended = _thread.outermost, threading.Event()
    if outermost is None or not _is_watched():
        yield
        return

    def tick() -> None:
        while not ended.wait(_TICK):
            outermost._show(None)

    clock = threading.Thread(target=tick, name="rmle-progress", daemon=True)
    clock.start()
    try:
        yield
    finally:
        ended.set()
        clock.join()


def print_above(text: str) -> None:
    """`print`, for a trace whose lines must not run into the bar."""
    bar = _thread.outermost._bar if _thread.outermost else None
    if bar is None:
        print(text)
    else:
        bar.write(text)


def _is_watched() -> bool:
    """Whether standard error is a terminal, or the code runs in a notebook's kernel."""
    if sys.stderr is not None and sys.stderr.isatty():
        return True
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")
