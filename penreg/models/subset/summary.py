"""The summary of a subset search."""

from typing import TYPE_CHECKING

import numpy as np

from penreg.core.errors import listing
from penreg.report.summary import Summary
from penreg.report.tables import Column, Table, shown

if TYPE_CHECKING:
    from penreg.models.subset.results import SubsetResults

#: What `at` takes, and how a person reads it.
LABELS = {
    "bic": "BIC",
    "cp": "Cp",
    "aic": "AIC",
    "adjr2": "Adj. R²",
    "min": "CV min",
    "1se": "CV 1se",
}
#: Beyond this many sizes, the table of columns keeps to those near the chosen one.
_MOST_SIZES = 25


def summarise(fit: "SubsetResults") -> Summary:
    """Facts, the criteria by size, the columns by size, and the chosen coefficients."""
    names, sizes = fit.training.spec.names, fit.solution.tuning
    facts = [*fit.training.facts(), ("Search", fit.method), ("Candidate columns", len(names))]
    if fit.forced.any():
        facts.append(("Forced in", listing(names[j] for j in np.flatnonzero(fit.forced))))
    if fit.validation:
        facts.append(("Folds", fit.validation.n_folds))
    facts += [("Chosen by", LABELS.get(fit.choice, "request")), ("Chosen size", fit.size)]
    held = np.append(np.ones(int(fit.training.spec.intercept), bool), fit.which.loc[fit.size])
    params = fit.params[held]
    tables = [
        Table(sizes, _criteria(fit), "Criteria (* marks each one's choice)", "size"),
        *([_columns(fit)] if sizes[-1] else []),
        Table(params.index, [Column("coef", params.tolist())], f"Coefficients at size {fit.size}"),
    ]
    return Summary("Best Subset Results", facts, tables, fit.notes)


def _criteria(fit: "SubsetResults") -> list[Column]:
    def marked(head: str, values: list[float], name: str, digits: int) -> Column:
        choice = fit.choices.get(name)
        digits = 1 if 1e4 <= max(values) < 1e9 else digits
        texts = [shown(v, digits) + ("*" if k == choice else " ") for k, v in enumerate(values)]
        return Column(head, values, texts)

    of = fit.path_criteria
    columns = [marked("RSS", of.rss.tolist(), "", 4), Column("R²", of.rsquared.tolist())]
    for name, values in fit.by_criterion.items():
        columns.append(marked(LABELS[name], values.tolist(), name, 4 if name == "adjr2" else 2))
    if cv := fit.validation:
        columns.append(marked("CV error", cv.mean.tolist(), "min", 4))
        columns.append(marked("CV se", cv.se.tolist(), "1se", 4))
    return columns


def _columns(fit: "SubsetResults") -> Table:
    sizes = fit.solution.tuning
    start = max(min(fit.position(fit.size) - _MOST_SIZES // 2, len(sizes) - _MOST_SIZES), 0)
    points = [k for k in range(len(sizes))[start : start + _MOST_SIZES] if sizes[k]]
    used = np.flatnonzero(fit.members[points].any(axis=0))
    columns = [
        Column(str(sizes[k]), ["*" if held else "" for held in fit.members[k, used].tolist()])
        for k in points
    ]
    title = "Columns at each size" + "; .which has all the sizes" * (len(sizes) > _MOST_SIZES)
    return Table([fit.training.spec.names[j] for j in used], columns, title)
