"""The columns of every term that a search may use, in one triangular factor."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from penreg.core.spec import Term
from penreg.formula import FormulaInput, coding, matrix, selection
from penreg.formula.frame import encode
from penreg.formula.from_formula import assemble
from penreg.models.step.scope import Product
from penreg.models.training import require_variation
from penreg.solvers.triangle import Triangle


class Pool:
    """The largest model's rows and columns.

    A factor has contrasts or a column for every level according to the other terms of the model.
    Where a smaller model codes a term in another way, those columns are added, and `triangle` is
    replaced.
    """

    def __init__(self, source: FormulaInput, dotted: frozenset[str], weightless: bool) -> None:
        """`dotted` are the variables that a ``.`` brought in before the terms were written out."""
        kept = source.evaluate(keep_weightless=weightless)
        self._kept = kept._replace(expansion=replace(kept.expansion, dotted=dotted))
        selection.check_some_left(self._kept.tally)
        self.design = assemble(source.learn(self._kept), self._kept, "numeric")
        require_variation(self.design)
        spec = self.design.spec
        self._rows = self.design.rows
        self._variables = {variable.label: variable for variable in spec.variables}
        self._factors = any(variable.contrast for variable in spec.variables)
        self._places = {_key(term): range(term.start, term.stop) for term in spec.terms}
        self.triangle = Triangle.of(self._rows, spec.intercept)

    def columns(self, terms: Sequence[Product]) -> list[range]:
        """Each term's columns, in the model that has just these terms."""
        if not self._factors:
            plain = frozenset[str]()
            return [self._places[frozenset(term), plain] for term in terms]
        coded = coding.lay_out(terms, self._variables, self.triangle.intercept)
        if new := [term for term in coded if _key(term) not in self._places]:
            self._extend(new)
        return [self._places[_key(term)] for term in coded]

    def _extend(self, terms: list[Term]) -> None:
        blocks, width = [self._rows.x], self.triangle.width
        values = encode(self._variables.values(), self._kept.values)
        for term in terms:
            alone = (replace(term, start=0, stop=term.stop - term.start),)
            names = coding.column_names(alone, self._variables)
            spec = replace(self.design.spec, formula_terms=alone, names=names)
            blocks.append(matrix.build(spec, values, len(self._rows.y)))
            self._places[_key(term)] = range(width, width := width + len(names))
        self._rows = replace(self._rows, x=np.hstack(blocks))
        self.triangle = Triangle.of(self._rows, self.triangle.intercept)


def _key(term: Term) -> tuple[frozenset[str], frozenset[str]]:
    return frozenset(term.variables), frozenset(term.full)
