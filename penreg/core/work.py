"""Threads, progress and Ctrl-C, for every fit.

A public call opens `working`. Below it, `parallel` spreads independent pieces over threads while
the caller's thread waits, draws the progress bar and stays free to take Ctrl-C. BLAS runs on one
thread and the pieces never depend on the thread count, so neither do the answers.
"""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

import numpy as np
import scipy.linalg  # noqa: F401  (its BLAS must be loaded before threadpoolctl looks)
from threadpoolctl import ThreadpoolController

from penreg.core import checks
from penreg.core.arrays import Floats

T = TypeVar("T")
R = TypeVar("R")

#: Positions in the array that `signals` returns.
STOP, DONE = 0, 1
#: Estimated seconds of work below which starting threads costs more than it gains.
WORTH_THREADS = 2e-3
QUIET_SECONDS = 2.0


class _Bar:
    """A progress bar that appears once the work has proved long."""

    def __init__(self) -> None:
        self.started = time.monotonic()
        self.tqdm: Any = None

    def show(self, fraction: float) -> None:
        if self.tqdm is None:
            if time.monotonic() - self.started < QUIET_SECONDS:
                return
            from tqdm import tqdm

            watched = "ipykernel" in sys.modules or (sys.stdout.isatty() and sys.stderr.isatty())
            layout = "penreg: {percentage:3.0f}%|{bar}|"
            self.tqdm = tqdm(total=1.0, bar_format=layout, leave=False, disable=not watched)
        self.tqdm.n = min(fraction, 1.0)
        self.tqdm.refresh()

    def close(self) -> None:
        if self.tqdm is not None:
            self.tqdm.close()


class _Task:
    """One piece of work. Only the caller's own task has no parent, and only it may have a bar."""

    def __init__(self, threads: int, parent: "_Task | None" = None) -> None:
        self.threads = threads
        self.parent = parent
        self.bar: _Bar | None = None
        self.signals = np.zeros(2)
        self.pieces: list[_Task] = []

    def fraction(self) -> float:
        pieces = self.pieces
        if pieces:
            return sum(piece.fraction() for piece in pieces) / len(pieces)
        return float(self.signals[DONE])

    def stop(self) -> None:
        self.signals[STOP] = 1
        for piece in self.pieces:
            piece.stop()


_current: ContextVar[_Task | None] = ContextVar("task", default=None)


class _SerialBlas:
    """Keeps BLAS on one thread from the first fit's start to the last fit's end."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.lock = threading.Lock()
        self.users = 0

    def __enter__(self) -> None:
        with self.lock:
            if not self.users:
                self.limit = _blas().limit(limits=1)
            self.users += 1

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.users -= 1
            if not self.users:
                self.limit.restore_original_limits()


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


_serial_blas = _SerialBlas()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_serial_blas.reset)


@contextmanager
def working(n_jobs: int | None = None, progress: bool = True) -> Iterator[None]:
    """Set the threads (None or -1: every core) and progress bar. The outermost call decides."""
    threads = _cores() if n_jobs is None or n_jobs == -1 else checks.count("n_jobs", n_jobs, 1)
    shown = checks.flag("progress", progress)
    if _current.get():
        yield
        return
    task = _Task(threads)
    task.bar = _Bar() if shown else None
    token = _current.set(task)
    try:
        with _serial_blas:
            yield
    finally:
        _current.reset(token)
        if task.bar:
            task.bar.close()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def threads() -> int:
    """The most threads that the work in hand may use."""
    task = _current.get()
    return task.threads if task else _cores()


def parallel(function: Callable[[T], R], items: Iterable[T], seconds: float) -> list[R]:
    """`function` of each item, in order. `seconds` is a rough guess at all of them together.

    The work runs on other threads unless it is brief, so it should hand back what deserves a
    warning instead of raising one. It should call `checkpoint` at least every few tenths of a
    second.
    """
    items = list(items)
    task = _current.get()
    if task is None:
        with working():
            return parallel(function, items, seconds)
    alone = task.threads == 1 or len(items) == 1
    if seconds < WORTH_THREADS or not items or (alone and task.parent):
        results = []
        for item in items:
            checkpoint()
            results.append(function(item))
        return results
    return _threaded(task, function, items)


def _threaded(task: _Task, function: Callable[[T], R], items: list[T]) -> list[R]:
    def start(piece: _Task, item: T) -> R:
        _current.set(piece)
        checkpoint()
        result = function(item)
        piece.signals[DONE] = 1
        return result

    task.pieces = [_Task(max(1, task.threads // len(items)), task) for _ in items]
    pool = ThreadPoolExecutor(task.threads, thread_name_prefix="penreg")
    try:
        futures = [pool.submit(start, *pair) for pair in zip(task.pieces, items, strict=True)]
        pending = set(futures)
        while pending:
            checkpoint()
            done, pending = wait(pending, timeout=0.1, return_when=FIRST_EXCEPTION)
            if any(future.exception() for future in done):
                break
        # In order, so that the error raised is the same on any number of threads.
        return [future.result() for future in futures]
    finally:
        for piece in task.pieces:
            piece.stop()
        task.pieces = []
        pool.shutdown(wait=False, cancel_futures=True)


def run(function: Callable[[], R], seconds: float) -> R:
    """Call `function` so that Ctrl-C and the progress bar work while it is inside a kernel."""
    return parallel(lambda _: function(), [None], seconds / 20)[0]


def checkpoint(fraction: float | None = None) -> None:
    """Report how much of the current piece is done, and end it if the caller has given up."""
    task = _current.get()
    if task is None:
        return
    if task.signals[STOP]:
        raise KeyboardInterrupt
    if fraction is not None:
        task.signals[DONE] = fraction
    if task.bar:
        task.bar.show(task.fraction())


def signals() -> Floats:
    """For a long kernel: it returns once ``[STOP]`` is set, and may write a fraction to ``[DONE]``.

    Call `checkpoint` after the kernel.
    """
    task = _current.get()
    return task.signals if task else np.zeros(2)
