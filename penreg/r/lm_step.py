"""R's ``step``, and its trace."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from penreg.core import checks
from penreg.core.arrays import Floats
from penreg.core.errors import warn
from penreg.core.work import working
from penreg.formula.parser import parse_formula
from penreg.models.step.fitting import DIRECTIONS, Stepwise, bounds, within
from penreg.models.step.scope import Terms
from penreg.models.step.search import Table, Visit
from penreg.r.arguments import abbreviated, r_function
from penreg.r.calls import deparsed
from penreg.r.lm_fit import Lm, linear
from penreg.r.lm_tables import Anova, counting_weightless
from penreg.r.objects import RFrame
from penreg.report import rformat
from penreg.tuning.criteria import Criteria


@r_function
def step(
    object: Lm,
    scope: Any = None,
    scale: float = 0,
    direction: str | None = None,
    trace: int = 1,
    *,
    steps: int = 1000,
    k: float = 2,
) -> Lm:
    """Choose terms one move at a time: R's ``step``.

    Parameters
    ----------
    object : result of `lm`
        The starting model. As in R, its data is read again.
    scope : str or dict, optional
        The largest model, or ``{"lower": ..., "upper": ...}``. In these formulas ``.`` stands for
        the starting model's terms. A fit may stand for its formula.
    scale : float
        If positive, the error variance: the search then minimises Cp.
    direction : {"both", "backward", "forward"}, optional
        By default "both" if there is a `scope`, and otherwise "backward".
    trace : int or bool
        Whether to print each model with its table of moves.
    steps : int
        The most moves to make.
    k : float
        The penalty for each coefficient. ``log(n)`` gives BIC.

    Returns
    -------
    Lm
        The chosen model. Its field ``anova`` lists the moves.

    Examples
    --------
    >>> from penreg import datasets
    >>> from penreg.r import lm, step
    >>> chosen = step(lm("sat ~ expend + ratio + frac", datasets.load("SAT")), steps=1)
    Start:  AIC=352
    sat ~ expend + ratio + frac
    <BLANKLINE>
             Df Sum of Sq    RSS    AIC
    - ratio   1       893  49520 350.91
    <none>                 48627 352.00
    - expend  1      6470  55097 356.24
    - frac    1    184816 233443 428.43
    <BLANKLINE>
    Step:  AIC=350.91
    sat ~ expend + frac
    <BLANKLINE>
    """
    before = linear("step", object)
    scale, k = checks.number("scale", scale, 0), checks.number("k", k, 0)
    shown = bool(trace) if isinstance(trace, bool) else checks.count("trace", trace) > 0
    default = "backward" if scope is None else "both"
    way = abbreviated("direction", direction or default, DIRECTIONS)

    def score(of: Criteria) -> Floats:
        return counting_weightless(of, object).step_score(scale, k)

    lower, upper = bounds(_formulas(scope))
    search = _search(object, lower, upper)
    # Without a largest model, only a search with no scope at all brings back what it has dropped.
    if scope is not None and not upper and way == "both":
        way = "backward"
    with working():
        name = "cp" if scale else "bic" if np.isclose(k, np.log(before.nobs)) else "aic"
        fit, visits = search.run(
            Terms.of(search.given), way, score, name, checks.count("steps", steps)
        )
    if (lost := before.nobs - fit.nobs) > 0:
        warn(f"{lost:,} rows lack a variable of scope, so every model is fitted without them.")
    head = "Cp" if scale else "AIC"
    if shown:
        print(_trace(search, visits, head))
    moves = RFrame(fit.steps).set_axis(pd.RangeIndex(1, len(visits) + 1))
    moves.columns = ["Step", "Df", "Deviance", "Resid. Df", "Resid. Dev", head]
    source = replace(search.source, formula=search.formula(visits[-1].model))
    return Lm("", fit, source, source.expansion(), moves)._after(object.call)


def _formulas(scope: Any) -> Any:
    if isinstance(scope, Mapping):
        return {side: _formulas(model) for side, model in scope.items()}
    return scope.formula if isinstance(scope, Lm) else scope


def _search(fit: Lm, lower: str | None, upper: str | None) -> Stepwise:
    given = fit._terms
    largest = within(given, upper) if upper else given
    if upper and not largest.terms:
        warn(
            "In scope, . stands for the starting model's terms, so there is nothing to add. "
            'Give the full model, as in scope=lm("y ~ .", data).'
        )
    return Stepwise(fit._source, given, within(given, lower or "~ 1"), largest, weightless=True)


def _trace(search: Stepwise, visits: list[Visit], head: str) -> str:
    lines = []
    for visit in visits:
        value = rformat.format_number(round(visit.move.score, 2))
        formula = parse_formula(search.formula(visit.model)).text
        title = "\nStep:" if visit.move.change else "Start:"
        lines += [f"{title}  AIC={value}", deparsed(formula), ""]
        if visit.table and not visit.table.redundant:
            lines.append(repr(_moves(visit.table, head)))
    return "\n".join(lines)


def _moves(table: Table, head: str) -> Anova:
    rows = table.ranked
    moved = np.where(np.array(rows) > 0, 1, np.nan)
    columns = {
        "Df": moved * np.abs(table.df[rows]),
        "Sum of Sq": moved * np.abs(table.rss[rows] - table.rss[0]),
        "RSS": table.rss[rows],
        head: table.scores[rows],
    }
    return Anova(columns, [table.change(row) for row in rows])
