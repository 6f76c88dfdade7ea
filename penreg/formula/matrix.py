"""From a spec and its variables' values to the matrix: dense or sparse."""

import math
import os
from collections import OrderedDict
from collections.abc import Callable, Mapping
from itertools import groupby
from typing import Any

import numpy as np
import patsy

from penreg.core.arrays import Floats, Matrix
from penreg.core.errors import DataError
from penreg.core.spec import DesignSpec, Term, Variable
from penreg.core.work import checkpoint
from penreg.formula.coding import contrast_matrix, indicated, width

#: A matrix is built sparse if it has this many cells and at most this share can be nonzero.
SPARSE_CELLS, SPARSE_SHARE = 5_000_000, 0.05
#: patsy fills a row-major matrix a column at a time, so a block should stay in the cache.
_BLOCK_CELLS, _LEAST_BLOCK_ROWS = 2**17, 1024


def should_be_sparse(terms: tuple[Term, ...], variables: Mapping[str, Variable], n: int) -> bool:
    """Whether the matrix for `n` rows is large and, by its structure, mostly zeros."""
    p = terms[-1].stop if terms else 0
    return n * p >= SPARSE_CELLS and _entries_per_row(terms, variables) <= SPARSE_SHARE * p


def check_size(
    terms: tuple[Term, ...], variables: Mapping[str, Variable], n: int, sparse: bool
) -> None:
    """Refuse a matrix that is larger than this computer's memory."""
    p = terms[-1].stop if terms else 0
    size = 40 * n * _entries_per_row(terms, variables) if sparse else 8 * n * p
    if size > (limit := memory_limit()):
        widest = max(terms, key=lambda term: term.stop - term.start)
        raise DataError(
            f"The matrix would have {n:,} rows and {p:,} columns and take {size / 1e9:,.1f} GB; "
            f"the limit is this computer's memory, {limit / 1e9:,.1f} GB. Its widest term is "
            f"{widest.label}, with {widest.stop - widest.start:,} columns."
        )


def check_term_count(terms: int, n: int) -> None:
    """Refuse early where even one column a term would be too much."""
    if (size := 8 * n * terms) > (limit := memory_limit()):
        raise DataError(
            f"With {terms:,} terms and {n:,} rows the matrix would take at least "
            f"{size / 1e9:,.1f} GB; the limit is this computer's memory, {limit / 1e9:,.1f} GB."
        )


def memory_limit() -> float:
    """Physical memory in bytes. Windows does not say, and refuses a huge array by itself."""
    if not hasattr(os, "sysconf"):
        return math.inf
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


def _entries_per_row(terms: tuple[Term, ...], variables: Mapping[str, Variable]) -> int:
    def entries(variable: Variable, full: bool) -> int:
        single = variable.contrast and (full or variable.contrast.kind == "treatment")
        return 1 if single else width(variable, full)

    return sum(
        math.prod(entries(variables[label], label in term.full) for label in term.variables)
        for term in terms
    )


def build(
    spec: DesignSpec,
    values: Mapping[str, Any],
    n: int,
    ones: bool = False,
    out: Floats | None = None,
) -> Matrix:
    """A new matrix. `values` holds each variable's numbers, or its positions among its levels.

    With `ones`, a dense matrix starts with the intercept's column. It is written to any `out`.
    """
    variables = {variable.label: variable for variable in spec.variables}
    if not (n and spec.names):
        return np.ones((n, ones + len(spec.names)))
    try:
        with np.errstate(over="raise"):
            if spec.sparse:
                return _sparse(spec, variables, values, n)
            return _dense(spec, variables, values, n, ones, out)
    except FloatingPointError:
        raise DataError("An interaction overflows to infinity. Rescale its columns.") from None


def _dense(
    spec: DesignSpec,
    variables: Mapping[str, Variable],
    values: Mapping[str, Any],
    n: int,
    ones: bool,
    out: Floats | None,
) -> Floats:
    """Main effects, with nothing to multiply, are written in place. patsy does the rest."""
    whole = np.empty((n, ones + len(spec.names)), order="F") if out is None else out
    whole[:, :ones], x = 1, whole[:, ones:]
    interactions = []
    for term in spec.terms:
        checkpoint()
        if len(term.variables) > 1:
            interactions.append(term)
        elif not variables[term.label].contrast and values[term.label].ndim == 1:
            x[:, term.start] = values[term.label]
        else:
            coder = _coder(variables[term.label], bool(term.full))
            coder(values[term.label], x[:, term.start : term.stop])
    if interactions:
        info, first = _design_info(interactions, variables, values), interactions[0].start
        step = max(_BLOCK_CELLS // len(info.column_names), _LEAST_BLOCK_ROWS)
        for start in range(0, n, step):
            checkpoint()
            rows = slice(start, start + step)
            x[rows, first:] = patsy.build_design_matrices([info], rows, NA_action=_Complete())[0]
    return whole


def _coder(variable: Variable, full: bool) -> Callable[[Any, Floats], object]:
    """A function that writes a variable's columns, given its values and the place for them."""
    if variable.contrast is None:
        return lambda data, out: np.copyto(out, data.reshape(out.shape))
    if (marked := indicated(variable, full)) is not None:
        levels = np.array(marked)[:, None]
        return lambda codes, out: np.equal(levels, codes, out=out.T)
    by_column = np.ascontiguousarray(contrast_matrix(variable, full).T)
    return lambda codes, out: by_column.take(codes, axis=1, out=out.T, mode="clip")


class _Lookup:
    """A patsy factor that hands over columns which are already coded, so patsy chooses nothing."""

    origin = None

    def __init__(self, parts: list[tuple[Variable, bool, Any]], number: int) -> None:
        self.number, self.parts, self.width = number, [], 0
        for variable, full, data in parts:
            start, self.width = self.width, self.width + width(variable, full)
            self.parts.append((_coder(variable, full), data, slice(start, self.width)))

    def name(self) -> str:
        return str(self.number)

    def eval(self, state: object, rows: slice) -> Floats:
        columns = np.empty((len(self.parts[0][1][rows]), self.width), order="F")
        for coder, data, place in self.parts:
            coder(data[rows], columns[:, place])
        return columns


class _Complete(patsy.NAAction):
    """Incomplete rows are already gone, so patsy need neither look for them nor copy the rest."""

    def __init__(self) -> None:
        super().__init__(NA_types=[])

    def handle_NA(self, values: list[Any], is_NAs: list[Any], origins: list[Any]) -> list[Any]:
        return values


def _design_info(
    terms: list[Term], variables: Mapping[str, Variable], values: Mapping[str, Any]
) -> patsy.DesignInfo:
    """Neighbours that differ only in their last variable, as a:b and a:c do, share one term."""
    lookups: dict[tuple[tuple[str, bool], ...], _Lookup] = {}

    def lookup(*keys: tuple[str, bool]) -> _Lookup:
        if keys not in lookups:
            parts = [(variables[label], full, values[label]) for label, full in keys]
            lookups[keys] = _Lookup(parts, len(lookups))
        return lookups[keys]

    codings = OrderedDict()
    coded = ([(label, label in term.full) for label in term.variables] for term in terms)
    for shared, run in groupby(coded, key=lambda keys: keys[:-1]):
        factors = [*map(lookup, shared), lookup(*(keys[-1] for keys in run))]
        size = math.prod(factor.width for factor in factors)
        codings[patsy.Term(factors)] = [patsy.SubtermInfo(factors, {}, size)]
    infos = {f: patsy.FactorInfo(f, "numerical", {}, num_columns=f.width) for f in lookups.values()}
    # The names are stand-ins, since R's can repeat and patsy's cannot.
    return patsy.DesignInfo(list(map(str, range(terms[-1].stop - terms[0].start))), infos, codings)


def _sparse(
    spec: DesignSpec, variables: Mapping[str, Variable], values: Mapping[str, Any], n: int
) -> Matrix:
    """patsy has no sparse output. Here each term is its rows' few entries, and their columns."""
    from scipy.sparse import csr_array

    all_entries, all_columns = [], []
    for term in spec.terms:
        entries, columns, stride = np.ones((n, 1)), np.full((n, 1), term.start), 1
        for label in term.variables:
            variable, full = variables[label], label in term.full
            more, places = _entries(variable, full, values[label])
            entries = (more[:, :, None] * entries[:, None, :]).reshape(n, -1)
            columns = (stride * places[:, :, None] + columns[:, None, :]).reshape(n, -1)
            stride *= width(variable, full)
        all_entries.append(entries)
        all_columns.append(columns)
    entries, columns = np.hstack(all_entries), np.hstack(all_columns)
    starts = np.arange(n + 1) * entries.shape[1]
    x = csr_array((entries.ravel(), columns.ravel(), starts), shape=(n, len(spec.names)))
    return canonical(x)


def _entries(variable: Variable, full: bool, data: Any) -> tuple[Floats, Any]:
    if (marked := indicated(variable, full)) is not None:
        place = np.full(len(variable.levels), -1)
        place[marked] = np.arange(len(marked))
        places = place[data][:, None]
        return (places >= 0).astype(float), np.maximum(places, 0)
    entries = contrast_matrix(variable, full)[data] if variable.contrast else data
    entries = entries.reshape(len(data), -1)
    return entries, np.arange(entries.shape[1])[None, :]


def canonical(x: Any) -> Matrix:
    """A copy of any sparse matrix as a float64 csc_array: sorted, summed, with int32 indices."""
    from scipy.sparse import csc_array

    if max(x.nnz, *x.shape) >= 2**31:
        raise DataError(f"A sparse matrix can have up to {2**31 - 1:,} entries, rows and columns.")
    # Cast first: duplicate entries of a small integer type could overflow when summed.
    x = csc_array(x.astype(float, copy=x.format == "csc"))
    x.sum_duplicates()
    x.eliminate_zeros()
    x.indices, x.indptr = (v.astype(np.int32, copy=False) for v in (x.indices, x.indptr))
    return x
