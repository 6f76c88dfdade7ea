"""Threads and Ctrl-C, for every fit.

A public call opens `working`. Below it, `parallel` spreads independent pieces over threads while
the caller's thread waits, draws the progress bar and stays free to take Ctrl-C. BLAS runs on one
thread and the pieces never depend on the thread count, so neither do the answers.
"""

import atexit
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_EXCEPTION, Future, wait
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from queue import SimpleQueue
from typing import TypeVar

import numpy as np

from penreg.core import checks
from penreg.core.arrays import Floats
from penreg.core.blas import serial_blas
from penreg.core.progress import Bar, watched

T = TypeVar("T")
R = TypeVar("R")

#: Positions in the array that `signals` returns.
STOP, DONE = 0, 1
#: Estimated seconds of work below which starting threads costs more than it gains.
WORTH_THREADS = 2e-3


class _Worker(threading.Thread):
    """A thread that serves one task, which may share out hundreds of brief steps.

    It is no executor's: Python would wait at exit for those, however the program ended.
    """

    def __init__(self) -> None:
        super().__init__(name="penreg", daemon=True)
        self.jobs: SimpleQueue[Callable[[], None] | None] = SimpleQueue()

    def run(self) -> None:
        serial_blas.extend_to_this_thread()
        while job := self.jobs.get():
            job()
            del job  # It holds its results.


class _Task:
    """One piece of work. Only the caller's own task has no parent, and only it may have a bar."""

    def __init__(self, threads: int, parent: "_Task | None" = None) -> None:
        self.threads = threads
        self.parent = parent
        self.bar: Bar | None = None
        self.quiet = False
        self.signals = np.zeros(2)
        self.pieces: list[_Task] = []
        self.workers: list[_Worker] = []

    def share(self, job: Callable[[], None], count: int) -> None:
        """Start `job` on this many threads."""
        self.workers = [worker for worker in self.workers if worker.is_alive()]  # Not after a fork.
        while len(self.workers) < count:
            self.workers.append(_Worker())
            self.workers[-1].start()
        for worker in self.workers[:count]:
            worker.jobs.put(job)

    def dismiss(self) -> None:
        for worker in self.workers:
            worker.jobs.put(None)

    def fraction(self) -> float:
        pieces = self.pieces
        # A piece that reports for itself knows more than the step it has just shared out.
        if pieces and not (self.parent and self.signals[DONE]):
            return sum(piece.fraction() for piece in pieces) / len(pieces)
        return float(self.signals[DONE])

    def stop(self) -> None:
        self.signals[STOP] = 1
        for piece in self.pieces:
            piece.stop()


_current: ContextVar[_Task | None] = ContextVar("task", default=None)


@contextmanager
def working(n_jobs: int | None = None, progress: bool = True) -> Iterator[None]:
    """Set the threads (None or -1: every core) and progress bar. The outermost call decides."""
    threads = _cores() if n_jobs is None or n_jobs == -1 else checks.count("n_jobs", n_jobs, 1)
    shown = checks.flag("progress", progress)
    if _current.get():
        yield
        return
    task = _Task(threads)
    task.bar, task.quiet = Bar() if shown and watched() else None, not shown
    token = _current.set(task)
    try:
        with serial_blas:
            yield
    finally:
        task.dismiss()
        _current.reset(token)
        if task.bar:
            task.bar.close()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def threads() -> int:
    """The most threads that the work in hand may use."""
    task = _current.get()
    return task.threads if task else _cores()


def parallel(
    function: Callable[[T], R], items: Iterable[T], seconds: float, *, sure: bool = False
) -> list[R]:
    """`function` of each item, in order. `seconds` is a rough guess at all of them together.

    The work runs on other threads unless it is brief, so it should hand back what deserves a
    warning instead of raising one. It should call `checkpoint` at least every few tenths of a
    second. If the guess is `sure` and short, the caller's thread takes a share, which saves
    waking another.
    """
    items = list(items)
    task = _current.get()
    if task is None:
        with working():
            return parallel(function, items, seconds, sure=sure)
    alone = task.threads == 1 or len(items) == 1
    if seconds < WORTH_THREADS or not items or (alone and task.parent):
        results = []
        for item in items:
            checkpoint()
            results.append(function(item))
        return results
    return _threaded(task, function, items, joins=sure and seconds < 0.1)


def _threaded(task: _Task, function: Callable[[T], R], items: list[T], joins: bool) -> list[R]:
    pieces = task.pieces = [_Task(max(1, task.threads // len(items)), task) for _ in items]
    futures: list[Future[R]] = [Future() for _ in items]
    queue = deque(zip(pieces, items, futures, strict=True))

    def serve() -> None:
        with suppress(IndexError):
            while True:
                piece, item, future = queue.popleft()
                _current.set(piece)
                try:
                    checkpoint()
                    result = function(item)
                except BaseException as error:
                    future.set_exception(error)
                else:
                    piece.signals[DONE] = 1
                    future.set_result(result)
                finally:
                    piece.dismiss()

    try:
        task.share(serve, min(task.threads, len(items)) - joins)
        if joins:
            copy_context().run(serve)
        pending = set(futures)
        while pending:
            checkpoint()
            done, pending = wait(pending, timeout=0.1, return_when=FIRST_EXCEPTION)
            if any(future.exception() for future in done):
                break
        # In order, so that the error raised is the same on any number of threads.
        return [future.result() for future in futures]
    finally:
        task.pieces = []
        for piece in pieces:
            piece.stop()


@atexit.register
def _wait_for_abandoned_threads() -> None:
    """An orderly exit unloads LAPACK and LLVM, which would crash a thread still inside them.

    A script that Ctrl-C ends need not wait: Python kills it by the signal and unloads nothing.
    """
    if isinstance(getattr(sys, "last_value", None), KeyboardInterrupt) and not hasattr(sys, "ps1"):
        return
    for thread in threading.enumerate():
        if isinstance(thread, _Worker) and thread.is_alive():
            thread.jobs.put(None)
            thread.join()


def ranges(count: int, pieces: int) -> list[slice]:
    """`count` positions in nearly equal runs, to hand to `parallel`."""
    return [slice(count * k // pieces, count * (k + 1) // pieces) for k in range(pieces)]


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


def announce(sentence: str) -> bool:
    """Print a line unless ``progress=False``, and say whether it was printed.

    Unlike a bar it also goes to a stream that is no terminal, as an editor's console is not.
    """
    task = _current.get()
    while task and task.parent:
        task = task.parent
    if task is None or task.quiet:
        return False
    drawn = task.bar.tqdm if task.bar else None
    (print if drawn is None else drawn.write)(sentence, file=sys.stderr)
    return True


def signals() -> Floats:
    """For a long kernel: it returns once ``[STOP]`` is set, and may write a fraction to ``[DONE]``.

    Call `checkpoint` after the kernel.
    """
    task = _current.get()
    return task.signals if task else np.zeros(2)
