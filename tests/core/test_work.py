import io
import sys
import threading
import time

import pytest
from threadpoolctl import threadpool_info

from penreg import PenregError
from penreg.core.work import checkpoint, parallel, working


def blas_threads():
    return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]


def test_results_come_in_the_order_of_the_items():
    def late_first(item):
        time.sleep(0.02 * (item == 0))
        return item * item

    with working(n_jobs=3):
        assert parallel(late_first, range(5), seconds=1) == [0, 1, 4, 9, 16]


@pytest.mark.parametrize("n_jobs", [1, 2, 3])
def test_n_jobs_caps_the_threads_at_work_even_when_nested(n_jobs):
    busy, counts = set(), []

    def leaf(_):
        busy.add(threading.get_ident())
        time.sleep(0.005)
        counts.append(len(busy))
        busy.discard(threading.get_ident())

    with working(n_jobs):
        parallel(lambda _: parallel(leaf, range(3), seconds=1), range(2), seconds=1)
    assert 1 <= max(counts) <= n_jobs


def test_the_first_items_error_is_raised_whichever_fails_first():
    def fail(item):
        time.sleep(0.03 * (item == 0))
        raise ValueError(f"item {item}")

    with working(2), pytest.raises(ValueError, match="item 0"):
        parallel(fail, range(2), seconds=1)


def test_an_error_stops_the_other_pieces():
    started, stopped = threading.Event(), threading.Event()

    def piece(item):
        if item == 0:
            started.wait(10)
            raise ValueError("broken")
        try:
            started.set()
            while True:
                checkpoint()
        finally:
            stopped.set()

    with working(2), pytest.raises(ValueError, match="broken"):
        parallel(piece, range(2), seconds=1)
    assert stopped.wait(10)


def test_blas_gets_its_threads_back():
    before = blas_threads()
    with pytest.raises(ZeroDivisionError), working():
        1 / 0  # noqa: B018
    assert blas_threads() == before


@pytest.mark.parametrize("n_jobs", [0, -2, 1.5, "2"])
def test_a_bad_thread_count_is_refused(n_jobs):
    with pytest.raises(PenregError, match="n_jobs"), working(n_jobs):
        pass


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("stream", "progress", "quiet", "shown"),
    [
        (Terminal, True, 0, True),
        (Terminal, False, 0, False),
        (Terminal, True, 60, False),
        (io.StringIO, True, 0, False),
    ],
    ids=["terminal", "turned off", "brief", "redirected"],
)
def test_the_bar_shows_only_for_long_work_that_is_watched(
    monkeypatch, stream, progress, quiet, shown
):
    monkeypatch.setattr("penreg.core.progress.QUIET_SECONDS", quiet)
    monkeypatch.setattr(sys, "stdout", stream())
    monkeypatch.setattr(sys, "stderr", stream())
    with working(progress=progress):
        checkpoint(0.5)
    assert ("50%" in sys.stderr.getvalue()) == shown
    assert shown or not sys.stderr.getvalue()


@pytest.mark.parametrize("sure", [False, True])
def test_many_steps_share_their_threads_which_end_with_the_call(sure):
    with working(2):
        steps = [
            parallel(lambda _: threading.current_thread(), range(4), seconds=0.01, sure=sure)
            for _ in range(20)
        ]
    used = {thread for step in steps for thread in step}
    assert len(used) <= 2
    for thread in used - {threading.current_thread()}:
        thread.join(10)
        assert not thread.is_alive()
