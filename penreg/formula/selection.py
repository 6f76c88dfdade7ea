"""Which of the caller's rows take part: subset, missing values and weights, for any input."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from penreg.core.arrays import Bools, Floats, Ints
from penreg.core.design import Tally
from penreg.core.errors import DataError, listing
from penreg.formula.evaluate import unusable
from penreg.formula.suspects import check_levels, check_text
from penreg.formula.table import aligned, is_sequence, read_column, row_label
from penreg.formula.values import (
    Unusable,
    Value,
    any_in_row,
    numbers,
    recode,
    used_levels,
    vector,
)


def row_numbers(value: Value, name: str, matrix: bool = False) -> Floats:
    """The numbers of weights or of an offset: a vector, unless `matrix` allows more."""
    try:
        wide = matrix and value.data.ndim == 2 and value.data.shape[1] > 1
        return numbers(value if wide else vector(value))
    except Unusable as problem:
        raise unusable(name, problem) from None


def add_offsets(offsets: list[Floats]) -> Floats | None:
    """The sum of all offsets, in a new array."""
    if len({offset.shape[1] for offset in offsets if offset.ndim == 2}) > 1:
        raise DataError("The offsets differ in their number of columns.")
    return np.ascontiguousarray(np.transpose(sum(o.T for o in offsets))) if offsets else None


def subset_positions(subset: Any, index: pd.Index, labelled: bool) -> Ints:
    """The rows that a mask or a list of positions picks. Positions keep their order and repeats."""
    n = len(index)
    if subset is None or isinstance(subset, slice):
        return np.arange(n)[subset or slice(None)]
    if not is_sequence(subset):
        raise DataError(f"subset must be a mask or row positions, not {subset!r:.60}.")
    value = read_column(subset, "subset")
    if value.kind == "logical" and value.data.ndim == 1:
        return np.flatnonzero(read_column(aligned(subset, "subset", index, labelled), "").data == 1)
    advice = "To choose rows by label, pass data.index.isin(labels)."
    places = value.data
    if value.coded or places.ndim > 1 or not np.array_equal(places, np.floor(places)):
        raise DataError(f"subset must hold True and False, or row positions. {advice}")
    if isinstance(subset, pd.Index) and not index.equals(pd.RangeIndex(n)):
        raise DataError(f"subset is an Index, but numbers in it count as positions. {advice}")
    if len(places) == n > 2 and np.isin(places, (0, 1)).all():
        raise DataError("subset holds only 0 and 1. For a mask, pass it as True and False.")
    if (outside := places[(places < 0) | (places >= n)]).size:
        raise DataError(f"subset has the position {outside[0]:.0f}, outside 0 to {n - 1:,}.")
    return places.astype(np.intp)


def select_rows(
    index: pd.Index,
    chosen: Ints,
    missing: Mapping[str, Bools],
    weights: Floats | None,
    keep_weightless: bool,
) -> tuple[Ints, Tally]:
    """The `chosen` rows that are complete and have weight, and the count of those lost."""
    n, kept = len(index), chosen
    counts = [(name, int(mask[chosen].sum())) for name, mask in missing.items()]
    if missing:
        kept = kept[~np.logical_or.reduce(list(missing.values()))[kept]]
    complete = len(kept)
    if weights is not None:
        check_finite("weights", weights, kept, index)
        if (negative := kept[weights[kept] < 0]).size:
            raise DataError(
                f"weights must not be negative, but row {row_label(index, negative[0])} has "
                f"{weights[negative[0]]:g}."
            )
        if not keep_weightless or not weights[kept].any():
            kept = kept[weights[kept] > 0]
    excluded = n - np.count_nonzero(np.bincount(chosen))
    lacking = tuple(item for item in counts if item[1])
    lost = len(chosen) - complete, complete - len(kept)
    return kept, Tally(n, len(kept), int(excluded), *lost, lacking)


def check_some_left(tally: Tally) -> None:
    """Refuse to go on without rows, saying what took them."""
    if tally.used:
        return
    if tally.weightless:
        raise DataError("All the weights are zero, so no rows are left to fit.")
    if tally.incomplete:
        raise DataError(
            f"No rows are left: each has a missing value ({_by_column(tally)}). "
            "Leave out or fill in the emptiest columns."
        )
    raise DataError("subset picks no rows." if tally.given else "The data has no rows.")


def row_notes(tally: Tally) -> tuple[str, ...]:
    """Sentences on the rows that were dropped."""
    notes = []
    if tally.incomplete:
        notes.append(
            f"Dropped {_rows(tally.incomplete)} with missing values ({_by_column(tally)})."
        )
    if tally.weightless:
        notes.append(f"Dropped {_rows(tally.weightless)} of weight zero.")
    return tuple(notes)


def _rows(count: int) -> str:
    return f"{count:,} row{'' if count == 1 else 's'}"


def _by_column(tally: Tally) -> str:
    worst_first = sorted(tally.missing, key=lambda item: -item[1])
    return listing(f"{name}: {count:,}" for name, count in worst_first)


def check_finite(name: str, data: Floats, kept: Ints, index: pd.Index) -> None:
    """Refuse infinity in the kept rows of a column."""
    if (bad := kept[any_in_row(np.isinf(data))[kept]]).size:
        raise DataError(
            f"{name} is infinite in {_rows(len(bad))}, first in row {row_label(index, bad[0])}. "
            "Replace such values, or make them NaN to drop those rows."
        )


def code_response(
    label: str, value: Value, response: str, classes: tuple[Any, ...] | None = None
) -> tuple[Floats, tuple[Any, ...] | None]:
    """The kept rows' response as a new array, and its classes if it has any."""
    if value.data.ndim == 2 and value.data.shape[1] > 1:
        if response == "classes":
            return np.array(value.data, order="C"), None
        raise DataError(
            f"The response {label} has {value.data.shape[1]} columns, but this fit takes one. "
            "Fit each by itself; for counts of successes and failures, use family='binomial'."
        )
    value = vector(value)
    if value.kind == "text":
        check_text(label, value, dotted=False)
    if response == "classes":
        classes = classes or used_levels(value)
        check_levels(label, classes)
        return recode(value, classes).astype(float), classes
    if value.coded:
        levels = used_levels(value)
        family = "binomial" if len(levels) <= 2 else "multinomial"
        raise DataError(
            f"The response {label} holds classes ({listing(map(repr, levels), 4)}), not numbers. "
            f"Fit it with lasso, ridge or elastic_net and family={family!r}."
        )
    return np.array(value.data), None


def kept_entries(values: Any, name: str, index: pd.Index, labelled: bool, kept: Ints) -> Any:
    """The kept rows of something with an entry for each row, such as fold labels."""
    values = aligned(values, name, index, labelled)
    array = np.asarray(values.to_numpy() if isinstance(values, pd.Series) else values)
    if array.ndim > 1 and array.shape[1:] != (1,):
        raise DataError(f"{name} must have one entry for each row, not the shape {array.shape}.")
    return array.ravel()[kept]
