"""`step`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from penreg.core import checks
from penreg.core.arrays import Floats
from penreg.core.errors import PenregError
from penreg.core.work import working
from penreg.formula import Expansion, FormulaInput, formula_terms, write_formula
from penreg.formula.parser import parse_formula
from penreg.models.keywords import named_keywords
from penreg.models.lm import LinearResults, fit_linear
from penreg.models.step.pool import Pool
from penreg.models.step.scope import Product, Scope, Terms
from penreg.models.step.search import Visit, walk
from penreg.models.training import Training
from penreg.tuning.criteria import Criteria

DIRECTIONS = ("both", "backward", "forward")
_SCORES: dict[str, Callable[[Criteria], Floats]] = {
    "aic": lambda of: of.penalized(2),
    "bic": lambda of: of.penalized(np.log(of.n)),
}


@named_keywords
def step(
    formula: str,
    data: Any,
    *,
    direction: str = "both",
    scope: Any = None,
    criterion: str = "aic",
    weights: Any = None,
    offset: Any = None,
    subset: Any = None,
    env: Mapping[str, Any] | None = None,
    n_jobs: int | None = None,
    progress: bool = True,
) -> LinearResults:
    """Add or drop the one term that helps most, until none does. R's ``step``.

    An interaction enters only after its parts, and leaves before them. Rows that lack any variable
    of the largest model are dropped once, so that every model is judged on the same rows.

    Parameters
    ----------
    formula : str
        The starting model. With ``direction="forward"`` and no `scope`, it is the largest model,
        and the search starts from the intercept.
    data : DataFrame
    direction : {"both", "backward", "forward"}
    scope : str, or a pair of them, optional
        The largest model, or the smallest and the largest. By default they are the intercept and
        `formula`. As in R, ``.`` stands for the starting model's terms, so ``"~ .^2"`` offers their
        interactions. If it has none, ``.`` in the largest model stands for the data's columns.
    criterion : {"aic", "bic"}
    weights, offset, subset, env, n_jobs, progress : As for `lm`.

    Returns
    -------
    LinearResults
        The fit of the chosen model. Its ``steps`` is the table of moves.

    See Also
    --------
    best_subset, lm

    Examples
    --------
    >>> from penreg import datasets, step
    >>> fit = step("wage ~ educ * sex + age + exper + south", datasets.load("CPS85"))
    >>> fit.formula
    'wage ~ educ + sex + exper + south'
    >>> fit.steps.step.tolist()
    ['', '- age', '- educ:sex']
    """
    checks.one_of("direction", direction, DIRECTIONS)
    score = _SCORES[checks.one_of("criterion", criterion, _SCORES)]
    lower, upper = bounds(scope)
    with working(n_jobs, progress):
        source = FormulaInput(formula, data, weights, offset, subset, env)
        given = source.expansion()
        start = Terms.of(given)
        smallest, largest = within(given, lower or "~ 1"), given
        if upper and given.response and not given.terms:
            whole = write_formula(given.response.source, [parse_formula(upper).right.source])
            largest = replace(source, formula=whole).expansion()
        elif upper:
            largest = within(given, upper)
        elif direction == "forward":
            start = Terms.of(smallest)
        search = Stepwise(source, given, smallest, largest)
        return search.run(start, direction, score, criterion)[0]


def bounds(scope: Any) -> tuple[str | None, str | None]:
    """The formulas of the smallest and largest models, each None if it was not given."""
    pair = (None, scope) if scope is None or isinstance(scope, str) else scope
    if isinstance(pair, Mapping) and pair.keys() <= {"lower", "upper"}:
        pair = pair.get("lower"), pair.get("upper")
    paired = isinstance(pair, list | tuple) and len(pair) == 2
    if not (paired and all(side is None or isinstance(side, str) for side in pair)):
        raise PenregError(
            "scope must be the largest model's formula, such as '~ a * b', or the smallest and the "
            f"largest, such as ('~ a', '~ a * b'), not {scope!r:.60}."
        )
    return pair[0], pair[1]


def within(model: Expansion, formula: str) -> Expansion:
    """The terms of a formula in which ``.`` stands for those of `model`."""
    return formula_terms(formula, base=model.written_out())


@dataclass(frozen=True, eq=False)
class Stepwise:
    """A search between two models. `given` lends its response, intercept and offsets to all.

    `weightless` keeps the rows of weight zero in the result, as R does.
    """

    source: FormulaInput
    given: Expansion
    smallest: Expansion
    largest: Expansion
    weightless: bool = False

    def formula(self, model: Terms) -> str:
        """The formula of a model. The given one keeps its spelling."""
        if model == Terms.of(self.given) and not self.given.dotted:
            return self.source.formula
        return self._written(model.written)

    def _written(self, terms: tuple[Product, ...]) -> str:
        return replace(self.given, nodes=self.largest.nodes | self.given.nodes).written_out(terms)

    def run(
        self,
        start: Terms,
        direction: str,
        score: Callable[[Criteria], Floats],
        criterion: str,
        most: float = np.inf,
    ) -> tuple[LinearResults, list[Visit]]:
        """The fit of the chosen model, and the models on the way to it."""
        ways = direction != "backward", direction != "forward"
        scope = Scope(Terms.of(self.smallest), Terms.of(self.largest), *ways)
        scope.check(start)
        reach = self.largest.terms if scope.forward else start.written
        dotted = self.given.dotted | self.largest.dotted
        pool = Pool(replace(self.source, formula=self._written(reach)), dotted, self.weightless)
        visits = list(walk(pool, start, scope, score, most))
        rows = pool.design
        chosen = replace(self.source, formula=self.formula(visits[-1].model))
        design = replace(chosen, subset=rows.kept).design(keep_weightless=self.weightless)
        design = replace(design, tally=rows.tally, notes=rows.notes)
        fit = fit_linear(Training.of(design), design.rows)
        return replace(fit, moves=tuple(v.move for v in visits), criterion=criterion), visits
