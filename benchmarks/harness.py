"""What a suite is made of, and how one case becomes one row of the table."""

import re
import tracemalloc
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from numba.core.event import install_recorder

from benchmarks.peers import Peer
from benchmarks.timing import best, once

#: In `Case.targets`, stands for whichever peer is fastest.
FASTEST = "fastest peer"
#: Seconds allowed to a peer that a target names.
LONGEST = 120

WORKLOADS: dict[str, Callable] = {}


def workload(name):
    """Register a generator of `Case` and `Row` objects. It runs only if its name is asked for."""

    def register(function):
        WORKLOADS[name] = function
        return function

    return register


@dataclass(frozen=True)
class Case:
    """One call of penreg, and what it is measured against.

    Attributes
    ----------
    call : penreg's public call, without arguments.
    check : Takes the call's result, and by name the answers of the peers that finished. It raises
        AssertionError if the result is wrong, and may return a few words on what it found.
    peers : List first those likely to be fastest, since they set the cap for the others.
    targets : The least acceptable ratio of a peer's time to penreg's, by its name or `FASTEST`.
    memory : The limit, in bytes, on the peak beyond the caller's data and the result.
    label : Tells apart the cases of one workload.
    """

    call: Callable[[], Any]
    check: Callable[[Any, dict[str, Any]], str | None]
    peers: Sequence[Peer] = ()
    targets: Mapping[str, float] = field(default_factory=lambda: {FASTEST: 2})
    memory: float | None = None
    label: str = ""


@dataclass(frozen=True)
class Row:
    """A line of the table. A workload that is not a race between calls can yield its own.

    `goals` pairs a description with whether it was met, or with None if it was not measured.
    """

    label: str = ""
    seconds: float | None = None
    peers: str = ""
    goals: Sequence[tuple[str, bool | None]] = ()
    memory: tuple[str, bool] | None = None
    answer: str = ""
    failed: bool = False


def time_ours(call):
    """The best time of a call. A run that compiles does not count."""
    with install_recorder("numba:compile") as compilations:
        first = once(call)
    return best(call, once(call) if compilations.buffer else first)


def peak_memory(call):
    """The most bytes that Python, numpy and numba held during a call, less those of its result."""
    tracemalloc.start()
    try:
        _result = call()
        kept, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    return peak - kept


def measure(case, only_peers="", patience=1.0):
    """Time penreg, then each peer whose name matches `only_peers`; then check the answers."""
    ours, timings, absent, failed = time_ours(case.call), {}, [], False
    for peer in (peer for peer in case.peers if re.search(only_peers, peer.name)):
        if not peer.installed:
            absent.append(f"{peer.name} not installed")
            continue
        cap = LONGEST if peer.name in case.targets else _cap(ours.seconds, timings)
        try:
            timings[peer.name] = peer.timing = peer.timing or peer.run(patience * (peer.cap or cap))
        except Exception as error:
            absent.append(f"{peer.name} FAILED: {error}")
            failed = True
    answers = {name: timing.answer for name, timing in timings.items() if not timing.stopped}
    try:
        answer = case.check(ours.answer, answers) or "right"
    except AssertionError as error:
        answer, failed = f"WRONG: {error}", True
    times = [f"{name} {'>' * t.stopped}{milliseconds(t.seconds)}" for name, t in timings.items()]
    goals = [_goal(name, least, ours.seconds, timings) for name, least in case.targets.items()]
    memory = None if case.memory is None else memory_goal(peak_memory(case.call), case.memory)
    return Row(case.label, ours.seconds, "; ".join(times + absent), goals, memory, answer, failed)


def memory_goal(peak, limit):
    return f"{peak / 1e6:,.1f} of {limit / 1e6:,.1f}", peak <= limit


def milliseconds(seconds):
    return f"{seconds * 1e3:,.{1 if seconds < 0.1 else 0}f}"


def _cap(ours, timings):
    """Seconds after which a peer is plainly not the fastest, or plainly beaten more than twice."""
    fastest = min((t.seconds for t in timings.values() if not t.stopped), default=LONGEST)
    return min(max(2 * fastest, 0.25), max(3 * ours, 1.0))


def _goal(name, least, ours, timings):
    shown = name
    if name == FASTEST and timings:
        name = min(timings, key=lambda peer: timings[peer].seconds)
        shown = FASTEST if timings[name].stopped else f"fastest, {name}"
    if name not in timings:
        return f"{shown} ({least:.3g}×)", None
    ratio = timings[name].seconds / ours
    figure = f"{'>' * timings[name].stopped}{ratio:,.{2 if ratio < 3 else 1}f}×"
    return f"{figure} {shown} ({least:.3g}×)", ratio >= least
