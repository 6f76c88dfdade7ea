"""R's rules for turning factors into columns, and for naming the columns."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import product

import numpy as np

from penreg.core.arrays import Floats
from penreg.core.errors import FormulaError
from penreg.core.spec import Contrast, Term, Variable
from penreg.formula.syntax import Node
from penreg.formula.values import Value, all_levels, level_name, used_levels

MAX_COLUMNS = 1_000_000
MAX_POLY_LEVELS = 95
_TREATMENT, _POLY = Contrast(), Contrast("poly")


def describe(node: Node, value: Value, keep_unused: bool) -> Variable:
    """Learn a variable's levels, or its columns, from its values in the kept rows."""
    if value.data.ndim == 2:
        width = value.data.shape[1]
        suffixes = ("",) if width == 1 else value.names or tuple(map(str, range(1, width + 1)))
        return Variable(node.text, node.source, suffixes)
    if value.kind == "number":
        return Variable(node.text, node.source)
    if value.kind == "logical":
        return Variable(node.text, node.source, (), (False, True), _TREATMENT)
    levels = all_levels(value) if keep_unused else used_levels(value)
    contrast = value.contrast or (_POLY if value.ordered else _TREATMENT)
    if contrast.kind == "poly" and len(levels) > MAX_POLY_LEVELS:
        raise FormulaError(
            f"{node.text} is ordered and has {len(levels):,} levels; polynomial contrasts stop at "
            f"{MAX_POLY_LEVELS}. Write factor({node.text}, ordered = FALSE)."
        )
    return Variable(node.text, node.source, (), levels, contrast)


def lay_out(
    terms: Sequence[tuple[str, ...]], variables: Mapping[str, Variable], intercept: bool
) -> tuple[Term, ...]:
    """Choose each factor's coding in each term, and so each term's columns."""
    result, start = [], 0
    earlier = _Earlier()
    needs_constant = not intercept
    for term in terms:
        if len(term) == 1 and (only := variables[term[0]]).contrast is None:
            # The usual term of a wide frame, by a shorter way.
            earlier.add(term)
            result.append(Term(term[0], term, start, start := start + len(only.suffixes)))
            continue
        factors = [label for label in term if variables[label].contrast]
        full = [label for label in factors if not earlier.contains(frozenset(term) - {label})]
        if needs_constant and factors:
            full, needs_constant = list(dict.fromkeys([factors[0], *full])), False
        earlier.add(term)
        size = math.prod([width(variables[label], label in full) for label in term])
        result.append(Term(":".join(term), term, start, start + size, tuple(full)))
        start += size
    if start > MAX_COLUMNS:
        widest = max(result, key=lambda term: term.stop - term.start)
        raise FormulaError(
            f"The formula makes {start:,} columns; the limit is {MAX_COLUMNS:,}. "
            f"Its widest term is {widest.label}, with {widest.stop - widest.start:,}."
        )
    return tuple(result)


class _Earlier:
    """The terms so far, indexed so that a long formula needs no scan of them all."""

    def __init__(self) -> None:
        self.singles: set[str] = set()
        self.terms: set[frozenset[str]] = {frozenset()}
        self.holding: dict[str, list[frozenset[str]]] = defaultdict(list)

    def add(self, term: tuple[str, ...]) -> None:
        self.singles.update(term)
        if len(term) == 1:
            return
        self.terms.add(labels := frozenset(term))
        for label in term:
            self.holding[label].append(labels)

    def contains(self, rest: frozenset[str]) -> bool:
        if len(rest) == 1:
            return rest <= self.singles
        return rest in self.terms or any(
            rest <= term for term in min((self.holding[label] for label in rest), key=len)
        )


def width(variable: Variable, full: bool) -> int:
    """How many columns a variable brings to a term."""
    if variable.contrast is None:
        return len(variable.suffixes)
    n_levels = len(variable.levels)
    if full or n_levels == 1:
        return n_levels
    return min(n_levels - 1, variable.contrast.most or n_levels)


def indicated(variable: Variable, full: bool) -> list[int] | None:
    """The level that each column marks, or None if the columns are not indicators."""
    n_levels, contrast = len(variable.levels), variable.contrast
    if contrast is None:
        return None
    if full or n_levels == 1:
        return list(range(n_levels))
    if contrast.kind != "treatment":
        return None
    base = variable.levels.index(contrast.base) if contrast.base in variable.levels else 0
    return [*range(base), *range(base + 1, n_levels)][: contrast.most]


def contrast_matrix(variable: Variable, full: bool) -> Floats:
    """A row for each level of a factor, and a column for each column that it makes."""
    assert variable.contrast is not None
    n_levels = len(variable.levels)
    rows, columns = np.arange(n_levels)[:, None], np.arange(width(variable, full))
    if (marked := indicated(variable, full)) is not None:
        return (rows == np.array(marked)).astype(float)
    if variable.contrast.kind == "sum":
        return (rows == columns) - (rows == n_levels - 1).astype(float)
    if variable.contrast.kind == "helmert":
        return (rows == columns + 1) * (columns + 1.0) - (rows <= columns)
    return _orthogonal_polynomials(n_levels)[:, columns + 1]


def _orthogonal_polynomials(n_levels: int) -> Floats:
    """Gram-Schmidt on each column times the scores, which is stable where raw powers are not."""
    scores = np.linspace(-1, 1, n_levels)
    basis = np.full((n_levels, n_levels), n_levels**-0.5)
    for degree in range(1, n_levels):
        column, lower = scores * basis[:, degree - 1], basis[:, :degree]
        column -= lower @ (column @ lower)
        basis[:, degree] = column / np.linalg.norm(column)
    return basis


def column_names(terms: Sequence[Term], variables: Mapping[str, Variable]) -> tuple[str, ...]:
    """R's names. The first variable of an interaction varies fastest."""
    known: dict[tuple[str, bool], list[str]] = {}
    names: list[str] = []
    for term in terms:
        if len(term.variables) == 1:
            names += [term.label + s for s in _suffixes(variables[term.label], bool(term.full))]
            continue
        parts = []
        for label in reversed(term.variables):
            key = (label, label in term.full)
            if key not in known:
                known[key] = [label + suffix for suffix in _suffixes(variables[label], key[1])]
            parts.append(known[key])
        names += [":".join(pieces[::-1]) for pieces in product(*parts)]
    return tuple(names)


def _suffixes(variable: Variable, full: bool) -> Sequence[str]:
    contrast = variable.contrast
    if contrast is None:
        return variable.suffixes
    if (marked := indicated(variable, full)) is not None:
        if contrast.numbered and not full:
            return [str(level + 1) for level in marked]
        return [level_name(variable.levels[level]) for level in marked]
    degrees = range(1, width(variable, full) + 1)
    if contrast.kind == "poly":
        return ["." + "LQC"[degree - 1] if degree < 4 else f"^{degree}" for degree in degrees]
    return [str(degree) for degree in degrees]
