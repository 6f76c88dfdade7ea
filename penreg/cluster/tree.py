"""One pass over a Dask frame: a summary of each partition, merged in a tree."""

import threading
import time
from collections.abc import Callable, Collection, Sequence
from contextvars import Context
from functools import partial
from typing import Any, Generic, NamedTuple, TypeVar

import dask
import pandas as pd

from penreg.core.errors import DataError, PenregError, held_warnings, warn
from penreg.core.work import checkpoint, run, threads, working

S = TypeVar("S")

#: Summaries that one task merges. They are all in its worker's memory at once.
_FAN_IN = 4
_POLL_SECONDS = 0.02
_configuring = threading.Lock()


class _Outcome(NamedTuple, Generic[S]):
    """An error travels as a value: the first partition's then wins, and no worker logs a crash."""

    summary: S | None
    warnings: tuple[str, ...] = ()
    error: PenregError | None = None


def projected(frame: Any, names: Collection[str]) -> Any:
    """The named columns in the frame's order, so that Dask reads no others."""
    keys = [key for key in dict.fromkeys(frame.columns) if str(key) in names]
    return frame[keys or list(frame.columns[:1])]


def reduce(
    frame: Any,
    names: Collection[str],
    summary: Callable[[pd.DataFrame, int], S],
    merge: Callable[[Sequence[S]], S],
) -> S:
    """Merge the summaries of the partitions that have rows, always in the same order.

    `summary` gets the columns `names` of a partition, and its number.
    """
    # As a step of the frame, a summary is one task with its reading, so no rows wait in memory.
    boxes = projected(frame, names).map_partitions(
        partial(_boxed, summary), meta=pd.Series(dtype=object), enforce_metadata=False
    )
    # Tuning joins files when few columns are read. The partitions, and so the folds drawn in
    # them, would then depend on the formula.
    with _configuring, dask.config.set({"optimization.tune.active": False}):
        parts = boxes.to_delayed()
    branch = dask.delayed(partial(_merged, merge), name="penreg-merge", traverse=False)
    level = leaves = [dask.delayed(pd.Series.item)(part) for part in parts]
    while len(level) > 1:
        level = [branch(*level[k : k + _FAN_IN]) for k in range(0, len(level), _FAN_IN)]
    found, warnings, error = _computed(level[0], leaves)
    if error:
        raise error
    for message in warnings:
        warn(message)
    if found is None:
        raise DataError("The data has no rows.")
    return found


def _boxed(summary: Callable[..., Any], part: pd.DataFrame, partition_info: Any) -> pd.Series:
    return pd.Series([_summarised(summary, part, partition_info["number"])], dtype=object)


def _summarised(summary: Callable[..., S], part: pd.DataFrame, number: int) -> _Outcome[S]:
    def work() -> _Outcome[S]:
        try:
            with held_warnings() as warnings:
                return _Outcome(summary(part, number), tuple(warnings))
        except PenregError as error:
            return _Outcome(None, error=type(error)(f"{error} This is in partition {number}."))

    def alone() -> _Outcome[S]:
        with working(n_jobs=1, progress=False):
            return run(work, seconds=1e-7 * part.size)

    # Dask's threads inherit the caller's context, and with it the caller's progress bar.
    return Context().run(alone) if len(part) else _Outcome(None)


def _merged(merge: Callable[[Sequence[S]], S], *outcomes: _Outcome[S]) -> _Outcome[S]:
    for outcome in outcomes:
        if outcome.error:
            return outcome
    found = [outcome.summary for outcome in outcomes if outcome.summary is not None]
    warnings = dict.fromkeys(message for outcome in outcomes for message in outcome.warnings)
    try:
        return _Outcome(merge(found) if found else None, tuple(warnings))
    except PenregError as error:
        return _Outcome(None, error=error)


def _computed(root: Any, leaves: list[Any]) -> Any:
    """The value of `root`, from the scheduler that the user has set up."""
    client = getattr(dask.base.get_scheduler(collections=[root]), "__self__", None)
    if client is None:
        callbacks = [(None, None, None, _report, None), *dask.callbacks.Callback.active]
        return root.compute(num_workers=threads(), callbacks=callbacks)
    # Futures of the leaves themselves would keep every summary in memory to the end.
    result, *marks = client.compute([root, *map(dask.delayed(bool), leaves)])
    try:
        while not result.done():
            checkpoint(sum(mark.done() for mark in marks) / len(marks))
            time.sleep(_POLL_SECONDS)
        return result.result()
    finally:
        client.cancel([result, *marks])


def _report(key: Any, result: Any, graph: Any, state: dict[str, Any], worker: Any) -> None:
    done, *left = (len(state[stage]) for stage in ("finished", "running", "ready", "waiting"))
    checkpoint(done / (done + sum(left)))
