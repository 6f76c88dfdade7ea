"""What R's leaps package does with a search, and the ``predict`` that it lacks."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from penreg.core import checks
from penreg.core.errors import PenregError, listing
from penreg.formula import new_rows
from penreg.r.arguments import abbreviated
from penreg.r.generics import coef, method, plot, predict, summary
from penreg.r.leaps_fit import Regsubsets
from penreg.r.objects import RFrame, RObject, RQuoted, RSeries
from penreg.report import rformat
from penreg.tuning.criteria import Criteria

#: The field of the summary that each ``scale`` of the plot shows, signed so that less is better.
_SCALES = {"bic": ("bic", 1), "Cp": ("cp", 1), "adjr2": ("adjr2", -1), "r2": ("rsq", -1)}


class Scores(RSeries):
    """A value for each subset, indexed by its size, that prints as R's unnamed vector does."""

    def __repr__(self) -> str:
        return repr(RSeries(self.to_numpy()))


@dataclass(frozen=True, eq=False, repr=False)
class RegsubsetsSummary(RObject):
    """The fields of R's summary. The criteria are indexed by what `coef` takes as ``id``."""

    which: RFrame
    rsq: Scores
    rss: Scores
    adjr2: Scores
    cp: Scores
    bic: Scores
    outmat: RFrame
    obj: Regsubsets

    def _text(self) -> str:
        return f"{self.obj!r}\n{self.outmat!r}"


@method(summary, Regsubsets)
def _summary(
    fit: Regsubsets, all_best: bool = True, *, matrix_logical: bool = False
) -> RegsubsetsSummary:
    sizes, training = fit._path.tuning, fit._training
    ranks = np.arange(len(sizes)) - sizes.searchsorted(sizes) + 1
    rows = np.flatnonzero((ranks == 1) | checks.flag("all_best", all_best))
    path, intercept = fit._path.select(rows), training.spec.intercept
    # leaps counts rows of weight zero, and every column that is not forced out, dependent or not.
    n = training.tally.used + training.tally.weightless
    left = n - intercept - (~fit._search.barred).sum()
    of = Criteria(path.deviance, path.tuning, path.null_deviance, n, intercept)
    cp = of.cp(fit._full_rss / left if left > 0 else np.nan)
    bic = of.relative_bic
    ids = pd.Index(fit._ids[rows])
    scores = [Scores(values, ids, copy=True) for values in (of.rsquared, of.rss, of.adjr2, cp, bic)]
    held = fit._members[np.ix_(rows, fit._order)]
    which = RFrame(np.pad(held, [(0, 0), (int(intercept), 0)], constant_values=True))
    which.index, which.columns = path.tuning, fit.xnames
    labels = [f"{size}  ( {rank} )" for size, rank in zip(path.tuning, ranks[rows], strict=True)]
    if checks.flag("matrix_logical", matrix_logical):
        outmat = RFrame(held, labels, fit.xnames[intercept:])
    else:
        outmat = RQuoted(np.where(held, "*", " "), labels, fit.xnames[intercept:], dtype=object)
    return RegsubsetsSummary(which, *scores, outmat, fit)  # type: ignore[call-arg, arg-type]


@method(coef, Regsubsets)
def _coef(fit: Regsubsets, id: Any = None) -> Any:
    rows, order, first = _rows(fit, id), fit._order, int(fit._training.spec.intercept)
    path = fit._path.select(rows)
    values = np.vstack([path.intercepts[None][:first], path.dense()[order]])
    used = np.append(np.ones(first, bool), fit._members[rows][:, order].any(axis=0))
    table = RFrame(values[used], np.array(fit.xnames, object)[used], fit._ids[rows])
    return table if np.ndim(id) else table.iloc[:, 0].rename(None)


@method(predict, Regsubsets)
def _predict(fit: Regsubsets, newdata: Any = None, id: Any = None) -> Any:
    rows, training = _rows(fit, id), fit._training
    path = fit._path.select(rows)
    if newdata is None:
        design, own = training.needed("predict()"), training.rows("predict()")
        values, index = path.link(own.x, own.offset), design.labels
    else:
        new = new_rows(training.spec, newdata)
        values, index = np.full((len(new.index), len(rows)), np.nan), new.index
        values[new.complete] = path.link(new.x, new.offset)
    return RFrame(values, index, fit._ids[rows]) if np.ndim(id) else RSeries(values[:, 0], index)


@method(plot, Regsubsets)
def _plot(
    fit: Regsubsets,
    labels: Any = None,
    main: str | None = None,
    scale: str = "bic",
    *,
    ax: Any = None,
) -> Any:
    from penreg.report.plots import literal
    from penreg.report.subsets import cells

    scale = abbreviated("scale", scale, _SCALES)
    table, (field, sign) = _summary(fit), _SCALES[scale]
    names = fit.xnames if labels is None else np.ravel(labels).tolist()
    if len(names) != len(fit.xnames):
        raise PenregError(f"labels needs {len(fit.xnames):,} names, for {listing(fit.xnames, 3)}.")
    values = table[field].to_numpy()
    if not (known := np.flatnonzero(np.isfinite(values))).size:
        raise PenregError(f"No subset has a finite {scale}, as there are too few rows for it.")
    rows = known[np.argsort(-sign * values[known], kind="stable")]
    merit = np.abs(values[rows] - values[rows[0]])
    shades = 1 - 0.9 * (merit[-1] - merit) / (merit[-1] or 1)
    ticks = [rformat.format_number(float(f"{value:.2g}")) for value in values[rows]]
    ax = cells(ax, table.which.to_numpy()[rows] * shades[:, None], ticks, names, scale)
    ax.set_title(literal(main or ""))
    return ax


def _rows(fit: Regsubsets, id: Any) -> list[int]:
    """The positions of the subsets that `id` names."""
    ids = fit._ids.tolist()
    name = "id, the size," if fit.nbest == 1 else "id, the row of the summary,"
    wanted = np.ravel(id).tolist() or [None]
    return [ids.index(checks.count(name, one, ids[0], ids[-1])) for one in wanted]
