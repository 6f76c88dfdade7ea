"""Response distributions: what ties a linear predictor to the response.

A family's response `y` is (n,): numbers, counts, or each row's share of events. The multinomial's
is (n, K), each row's shares of the classes. A linear predictor `eta` is shaped like `y`, or has an
axis for L models after the first.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from penreg.core.arrays import Floats, Ints
from penreg.core.design import Design
from penreg.core.errors import DataError, PenregError, listing
from penreg.core.rows import Rows


@dataclass(frozen=True)
class Family:
    """The gaussian family, and the base of the others. All links are canonical."""

    name: ClassVar[str] = "gaussian"
    #: How the response is to be read: as ``"numeric"`` or as ``"classes"``.
    response: ClassVar[str] = "numeric"

    def link(self, mean: Floats) -> Floats:
        """The linear predictor that gives `mean`."""
        return mean

    def mean(self, eta: Floats) -> Floats:
        """The inverse link."""
        return eta

    def variance(self, mean: Floats) -> Floats:
        """The working weights: the derivative of the mean by the linear predictor."""
        return np.ones_like(mean)

    def deviance(self, y: Floats, eta: Floats) -> Floats:
        """Each row's deviance, before weights: (n,) or (n, L)."""
        return (beside(y, eta) - eta) ** 2

    def saturated(self, rows: Rows) -> float:
        """The log-likelihood of a perfect fit to a design's own rows.

        Less half a model's deviance, it is the log-likelihood in R's ``AIC``.
        """
        raise NotImplementedError("The gaussian likelihood depends on the fitted variance.")

    def classify(self, eta: Floats) -> Ints:
        """The position of the likeliest class; the earlier one in a tie."""
        raise PenregError(f"A fit of the {self.name} family has no classes to predict.")

    def rows(self, design: Design) -> Rows:
        """The rows as solvers and measures take them, or an error if the response does not suit."""
        return design.rows

    def check_folds(self, design: Design, trains: Iterable[tuple[object, Ints]]) -> None:
        """Refuse folds, given as (label, training positions), that leave no finite fit."""


@dataclass(frozen=True)
class Poisson(Family):
    """Counts, with the log link."""

    name: ClassVar[str] = "poisson"

    def link(self, mean: Floats) -> Floats:
        return np.log(mean)

    def mean(self, eta: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return np.exp(eta)

    def variance(self, mean: Floats) -> Floats:
        return mean

    def deviance(self, y: Floats, eta: Floats) -> Floats:
        # In terms of log(mean / y) nothing of the size of a huge count is subtracted.
        y = beside(y, eta)
        gap = eta - log_or_zero(y)
        with np.errstate(over="ignore"):
            return 2 * np.where(y > 0, np.where(y > 0, y, 1) * (np.expm1(gap) - gap), np.exp(gap))

    def saturated(self, rows: Rows) -> float:
        return float(rows.w @ _stirling_gap(rows.y))

    def rows(self, design: Design) -> Rows:
        rows = design.rows
        _require_counts(design)
        if not rows.w @ rows.y > 0:
            raise DataError(
                f"The response {design.spec.response} is 0 in every row used, so there is nothing "
                "to explain."
            )
        return rows

    def check_folds(self, design: Design, trains: Iterable[tuple[object, Ints]]) -> None:
        counts = design.rows.w * design.rows.y
        for fold, train in trains:
            if not counts[train].any():
                raise DataError(
                    f"Fold {fold} leaves no positive count of {design.spec.response} to train on. "
                    "Spread those rows over several folds, or fit without validation."
                )


@dataclass(frozen=True)
class Multinomial(Family):
    """Classes, with a linear predictor for each: the symmetric form, which has no base class."""

    name: ClassVar[str] = "multinomial"
    response: ClassVar[str] = "classes"

    def link(self, mean: Floats) -> Floats:
        logs = np.log(mean)
        return logs - logs.mean(axis=-1, keepdims=True)

    def mean(self, eta: Floats) -> Floats:
        odds = np.exp(eta - eta.max(axis=-1, keepdims=True))
        return odds / odds.sum(axis=-1, keepdims=True)

    def variance(self, mean: Floats) -> Floats:
        return mean * (1 - mean)

    def deviance(self, y: Floats, eta: Floats) -> Floats:
        y, eta = beside(y, eta), eta - eta.max(axis=-1, keepdims=True)
        return 2 * ((y * (log_or_zero(y) - eta)).sum(axis=-1) + np.log(np.exp(eta).sum(axis=-1)))

    def saturated(self, rows: Rows) -> float:
        if rows.y.ndim == 1:
            return 0.0
        each = _stirling_gap(rows.y).sum(axis=1) - _stirling_gap(rows.y.sum(axis=1))
        return float(rows.w @ each)

    def classify(self, eta: Floats) -> Ints:
        return eta.argmax(axis=-1)

    def labels(self, design: Design) -> tuple[object, ...]:
        """The user's labels of the classes. Columns of counts are numbered from 1."""
        return design.spec.classes or tuple(range(1, design.rows.y.shape[1] + 1))

    def rows(self, design: Design) -> Rows:
        rows = design.rows
        shares, weights = self._shares(design)
        if rows.offset is not None and rows.offset.shape != shares.shape:
            raise DataError(
                f"The multinomial family needs an offset with a column for each of the "
                f"{shares.shape[1]} classes; one that all classes share has no effect."
            )
        return Rows(rows.x, shares, weights, rows.offset)

    def check_folds(self, design: Design, trains: Iterable[tuple[object, Ints]]) -> None:
        present = (self._counts(design) > 0) & (design.rows.w > 0)[:, None]
        members = [np.ascontiguousarray(column) for column in present.T]
        for fold, train in trains:
            for label, member in zip(self.labels(design), members, strict=True):
                if not member[train].any():
                    advice = (
                        "It has only one row: drop or merge the class"
                        if member.sum() == 1
                        else "Spread its rows over several folds"
                    )
                    raise DataError(
                        f"Fold {fold} leaves no row of class {label!r} of {design.spec.response} "
                        f"to train on. {advice}, or fit without validation."
                    )

    def _counts(self, design: Design) -> Floats:
        """(n, K), in the order of `labels`."""
        y, classes = design.rows.y, design.spec.classes
        if classes is None:
            _require_counts(design)
            return y
        if len(classes) > max(20, len(y) // 2):
            raise DataError(
                f"The response {design.spec.response} has {len(classes):,} different values in "
                f"{len(y):,} rows, too many to be classes. For numbers, use the gaussian family."
            )
        return (y[:, None] == np.arange(len(classes))).astype(float)

    def _shares(self, design: Design) -> tuple[Floats, Floats | None]:
        """Each row's shares of the classes, and its weight times its number of trials."""
        rows, name, labels = design.rows, design.spec.response, self.labels(design)
        counts = self._counts(design)
        totals = rows.w @ counts
        if np.count_nonzero(totals) < 2:
            seen = "".join(f" ({labels[k]!r})" for k in np.flatnonzero(totals))
            raise DataError(
                f"The response {name} has {'only one' if seen else 'no'} class{seen} in the rows "
                f"used; the {self.name} family needs at least two."
            )
        if not totals.all():
            raise DataError(
                f"Class {labels[totals.argmin()]!r} of {name} has no rows with weight. Drop it."
            )
        if rows.y.ndim == 1:
            return counts, rows.weights
        trials = counts.sum(axis=1)
        return counts / np.where(trials > 0, trials, 1)[:, None], rows.w * trials


@dataclass(frozen=True)
class Binomial(Multinomial):
    """Two classes, with the logit link. The event is the second, or the first column of counts."""

    name: ClassVar[str] = "binomial"

    def link(self, mean: Floats) -> Floats:
        return np.log(mean) - np.log1p(-mean)

    def mean(self, eta: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return 1 / (1 + np.exp(-eta))

    def deviance(self, y: Floats, eta: Floats) -> Floats:
        y = beside(y, eta)
        loss = np.log1p(np.exp(-np.abs(eta))) + ((eta > 0) - y) * eta
        return 2 * (loss + (y * log_or_zero(y) + (1 - y) * log_or_zero(1 - y)))

    def classify(self, eta: Floats) -> Ints:
        return (eta > 0).astype(np.intp)

    def labels(self, design: Design) -> tuple[object, ...]:
        return design.spec.classes or ("failure", "success")

    def rows(self, design: Design) -> Rows:
        rows, name, classes = design.rows, design.spec.response, design.spec.classes
        if classes and len(classes) > 2:
            shares = all(isinstance(c, float) and 0 <= c <= 1 for c in classes)
            raise DataError(
                f"The response {name} has {len(classes):,} classes "
                f"({listing(map(repr, classes), 4)}), but the binomial family takes two. "
                + (
                    "For proportions, give the counts: cbind(successes, failures)."
                    if shares
                    else "Use family='multinomial'."
                )
            )
        if classes is None and rows.y.shape[1] != 2:
            raise DataError(
                f"The response {name} has {rows.y.shape[1]} columns, but the binomial family takes "
                "two: successes and failures. Use family='multinomial'."
            )
        table, weights = self._shares(design)
        return Rows(rows.x, np.ascontiguousarray(table[:, 1]), weights, rows.offset)

    def _counts(self, design: Design) -> Floats:
        counts = super()._counts(design)
        return counts if design.spec.classes else counts[:, ::-1]


def beside(y: Floats, eta: Floats) -> Floats:
    """`y` with an axis for the models, if `eta` has one."""
    return y if y.ndim == eta.ndim else y[:, None]


def log_or_zero(y: Floats) -> Floats:
    """The logarithm, and 0 at 0, for use in y log y."""
    return np.log(np.where(y > 0, y, 1))


def _stirling_gap(y: Floats) -> Floats:
    """y log y - y - log y!, by Stirling's series where the terms would cancel."""
    from scipy.special import gammaln

    large = np.maximum(y, 1e4)
    series = -0.5 * np.log(2 * np.pi * large) - 1 / (12 * large)
    return np.where(y > 1e4, series, y * log_or_zero(y) - y - gammaln(y + 1))


def _require_counts(design: Design) -> None:
    y = design.rows.y
    negative = np.flatnonzero((y < 0).reshape(len(y), -1).any(axis=1))
    if len(negative):
        row = design.index[design.kept[negative[0]]]
        raise DataError(
            f"The response {design.spec.response} must hold counts, but it is negative in "
            f"{len(negative):,} of the rows, first {y[negative[0]].min():g} in row {row}."
        )


GAUSSIAN, BINOMIAL, POISSON, MULTINOMIAL = Family(), Binomial(), Poisson(), Multinomial()
FAMILIES = {family.name: family for family in (GAUSSIAN, BINOMIAL, POISSON, MULTINOMIAL)}
