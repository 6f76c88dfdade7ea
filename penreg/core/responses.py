"""A design's response as a family takes it, and the reasons why it may not suit."""

from collections.abc import Iterable

import numpy as np

from penreg.core.arrays import Floats, Ints
from penreg.core.design import Design
from penreg.core.errors import DataError, listing
from penreg.core.families import BINOMIAL, GAUSSIAN, POISSON, Family
from penreg.core.rows import Rows


def coded(design: Design, family: Family) -> Rows:
    """The rows as solvers and measures take them, or an error if the response does not suit."""
    rows = design.rows
    if family == GAUSSIAN:
        return rows
    if family in (POISSON, BINOMIAL):
        require_one_offset(rows)
    if family == POISSON:
        _require_counts(design)
        if not rows.w @ rows.y > 0:
            raise DataError(
                f"The response {design.spec.response} is 0 in every row used, so there is nothing "
                "to explain."
            )
        return rows
    if family == BINOMIAL:
        _require_two_classes(design)
        shares, weights = _shares(design, family)
        return Rows(rows.x, np.ascontiguousarray(shares[:, 1]), weights, rows.offset)
    shares, weights = _shares(design, family)
    if rows.offset is not None and rows.offset.shape != shares.shape:
        raise DataError(
            f"The multinomial family needs an offset with a column for each of the "
            f"{shares.shape[1]} classes; one that all classes share has no effect."
        )
    return Rows(rows.x, shares, weights, rows.offset)


def require_one_offset(rows: Rows) -> None:
    """Refuse an offset of several columns."""
    if rows.offset is not None and rows.offset.ndim > 1:
        raise DataError(f"The offset has {rows.offset.shape[1]} columns, but this fit takes one.")


def class_labels(design: Design, family: Family) -> tuple[object, ...]:
    """The user's labels of the classes."""
    if design.spec.classes:
        return design.spec.classes
    if family == BINOMIAL:
        return "failure", "success"
    return design.counted


def check_folds(design: Design, family: Family, trains: Iterable[tuple[object, Ints]]) -> None:
    """Refuse folds, given as (label, training positions), that leave no finite fit."""
    if family == GAUSSIAN:
        return
    rows, name = design.rows, design.spec.response
    if family == POISSON:
        counts = rows.w * rows.y
        for fold, train in trains:
            if not counts[train].any():
                raise DataError(
                    f"Fold {fold} leaves no positive count of {name} to train on. "
                    "Spread those rows over several folds, or fit without validation."
                )
        return
    members = np.ascontiguousarray((_counts(design, family).T > 0) & (rows.w > 0))
    for fold, train in trains:
        for label, member in zip(class_labels(design, family), members, strict=True):
            if not member[train].any():
                advice = (
                    "It has only one row: drop or merge the class"
                    if member.sum() == 1
                    else "Spread its rows over several folds"
                )
                raise DataError(
                    f"Fold {fold} leaves no row of class {label!r} of {name} to train on. "
                    f"{advice}, or fit without validation."
                )


def _counts(design: Design, family: Family) -> Floats:
    """(n, K), in the order of `class_labels`."""
    y, classes = design.rows.y, design.spec.classes
    if classes is None:
        _require_counts(design)
        return y[:, ::-1] if family == BINOMIAL else y
    if len(classes) > max(20, len(y) // 2):
        raise DataError(
            f"The response {design.spec.response} has {len(classes):,} different values in "
            f"{len(y):,} rows, too many to be classes. For numbers, use the gaussian family."
        )
    return (y[:, None] == np.arange(len(classes))).astype(float)


def _shares(design: Design, family: Family) -> tuple[Floats, Floats | None]:
    """Each row's shares of the classes, and its weight times its number of trials."""
    rows, name, labels = design.rows, design.spec.response, class_labels(design, family)
    counts = _counts(design, family)
    totals = rows.w @ counts
    if np.count_nonzero(totals) < 2:
        seen = "".join(f" ({labels[k]!r})" for k in np.flatnonzero(totals))
        raise DataError(
            f"The response {name} has {'only one' if seen else 'no'} class{seen} in the rows "
            f"used; the {family.name} family needs at least two."
        )
    if not totals.all():
        raise DataError(
            f"Class {labels[totals.argmin()]!r} of {name} has no rows with weight. Drop it."
        )
    if rows.y.ndim == 1:
        return counts, rows.weights
    trials = counts.sum(axis=1)
    return counts / np.where(trials > 0, trials, 1)[:, None], rows.w * trials


def _require_two_classes(design: Design) -> None:
    y, name, classes = design.rows.y, design.spec.response, design.spec.classes
    if classes and len(classes) > 2:
        shares = all(isinstance(c, float) and 0 <= c <= 1 for c in classes)
        raise DataError(
            f"The response {name} has {len(classes):,} classes "
            f"({listing(map(repr, classes), 4)}), but the binomial family takes two. "
            + (
                "For proportions, give the counts: cbind(successes, failures)."
                if shares
                else "Use family='multinomial', or make two classes, as in I(y > 10)."
            )
        )
    if classes is None and y.shape[1] != 2:
        raise DataError(
            f"The response {name} has {y.shape[1]} columns, but the binomial family takes "
            "two: successes and failures. Use family='multinomial'."
        )


def _require_counts(design: Design) -> None:
    y = design.rows.y
    negative = np.flatnonzero((y < 0).reshape(len(y), -1).any(axis=1))
    if len(negative):
        row = design.index[design.kept[negative[0]]]
        raise DataError(
            f"The response {design.spec.response} must hold counts, but it is negative in "
            f"{len(negative):,} of the rows, first {y[negative[0]].min():g} in row {row}."
        )
