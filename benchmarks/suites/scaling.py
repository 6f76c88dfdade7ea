"""Time and memory at ten times the size, and the memory limit on fits that could break it."""

from functools import partial

from benchmarks import data
from benchmarks.harness import Case, Row, milliseconds, peak_memory, time_ours, workload
from benchmarks.penalized import check, fit, memory_limit
from benchmarks.problem import Problem

#: "About tenfold": the larger problem no longer fits in the processor's caches.
MOST_GROWTH = 13


def tenfold(small, large):
    seconds, peaks = [], []
    for shape in (small, large):
        problem = Problem(*data.regression(*shape))
        timing = time_ours(call := partial(fit, problem, 10))
        answer = check(problem, timing.answer, {})
        seconds.append(timing.seconds)
        peaks.append(peak_memory(call))
    goals = [
        (f"{what} grows {after / before:.1f}× ({MOST_GROWTH}×)", after <= MOST_GROWTH * before)
        for what, (before, after) in (("time", seconds), ("memory", peaks))
    ]
    yield Row("CV", seconds[1], f"a tenth: {milliseconds(seconds[0])}", goals, answer=answer)


workload("lasso, 50,000 to 500,000 rows x 100")(partial(tenfold, (50_000, 100), (500_000, 100)))
workload("lasso, 200 x 8,000 to 80,000 columns")(partial(tenfold, (200, 8_000), (200, 80_000)))


@workload("lasso, memory of leave-one-out, 1,000 x 100")
def leave_one_out():
    problem = Problem(*data.regression(1_000, 100))
    call = partial(fit, problem, "loo")
    yield Case(call, partial(check, problem), targets={}, memory=memory_limit(problem, 0))
