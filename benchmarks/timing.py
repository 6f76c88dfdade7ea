"""How a call is timed. The second Python environment runs this file too, as a server."""

import multiprocessing
import os
import pickle
import signal
import sys
import time
import warnings
from dataclasses import dataclass
from typing import Any

#: A call is repeated until it has had this many seconds, and its best time counts.
REPEAT_FOR = 0.5
#: A call that takes longer than this runs only once.
SLOW = 2.5


@dataclass(frozen=True)
class Timing:
    """If the call was `stopped`, `seconds` is the cap and there is no answer."""

    seconds: float
    answer: Any = None
    stopped: bool = False


class PeerError(Exception):
    """A peer that is installed did not run."""


def once(call):
    start = time.perf_counter()
    answer = call()
    return Timing(time.perf_counter() - start, answer)


def best(call, first):
    """Improve on the `first` timing of a call, unless it is slow."""
    times = [first.seconds]
    while times[0] < SLOW and (len(times) < 2 or sum(times) < REPEAT_FOR):
        times.append(once(call).seconds)
    return Timing(min(times), first.answer)


def capped(call, warm, cap):
    """Time a call in a forked process, which an alarm ends after `cap` seconds even inside C code.

    `warm` runs first in this process, so that imports and compilation are paid for only once.
    """

    def child():
        try:
            signal.signal(signal.SIGALRM, signal.SIG_DFL)
            signal.setitimer(signal.ITIMER_REAL, cap)
            first = once(call)
            signal.setitimer(signal.ITIMER_REAL, 0)
            sender.send(best(call, first))
        except Exception as error:
            sender.send(PeerError(repr(error)))

    receiver, sender = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("fork").Process(target=child)
    with warnings.catch_warnings(action="ignore"):
        if warm:
            warm()
        process.start()
    sender.close()
    try:
        result = receiver.recv()
    except EOFError:
        result = Timing(cap, stopped=True)
    process.join()
    if isinstance(result, PeerError):
        raise result
    if process.exitcode not in (0, -signal.SIGALRM):
        raise PeerError(f"its process ended with code {process.exitcode}")
    return result


def serve():
    """Answer pickled arguments of `capped` with its pickled result, until the input closes."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    while sys.stdin.buffer.peek():
        try:
            result = capped(*pickle.load(sys.stdin.buffer))
        except PeerError as error:
            result = error
        pickle.dump(result, replies, protocol=4)
        replies.flush()
