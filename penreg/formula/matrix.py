"""From a spec and its variables' values to the matrix: dense through patsy, or sparse."""

import math
import os
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import patsy

from penreg.core.arrays import Floats, Matrix
from penreg.core.errors import DataError
from penreg.core.spec import DesignSpec, Term, Variable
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


def build(spec: DesignSpec, values: Mapping[str, Any], n: int) -> Matrix:
    """A new matrix. `values` holds each variable's numbers, or its positions among its levels."""
    variables = {variable.label: variable for variable in spec.variables}
    if not (n and spec.names):
        return np.empty((n, len(spec.names)))
    x = (_sparse if spec.sparse else _dense)(spec, variables, values, n)
    products = spec.terms and len(spec.terms[-1].variables) > 1
    if products and not np.isfinite(x.data if spec.sparse else x).all():
        raise DataError("An interaction overflows to infinity. Rescale its columns.")
    return x


class _Lookup:
    """A patsy factor that only fetches its rows from values that are already worked out."""

    origin = None

    def __init__(self, parts: list[Any], n_levels: int = 0) -> None:
        self.parts, self.n_levels = parts, n_levels

    def name(self) -> str:
        return str(id(self))

    def info(self) -> patsy.FactorInfo:
        if self.n_levels:
            return patsy.FactorInfo(self, "categorical", {}, categories=range(self.n_levels))
        columns = sum(part.shape[1] if part.ndim == 2 else 1 for part in self.parts)
        return patsy.FactorInfo(self, "numerical", {}, num_columns=columns)

    def eval(self, state: object, rows: slice) -> Any:
        if self.n_levels:
            dtype = _categories(self.n_levels)
            return pd.Categorical.from_codes(self.parts[0][rows], dtype=dtype, validate=False)
        return np.vstack([part[rows].T for part in self.parts]).T


@lru_cache(maxsize=64)
def _categories(n_levels: int) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(range(n_levels))


def _dense(
    spec: DesignSpec, variables: Mapping[str, Variable], values: Mapping[str, Any], n: int
) -> Floats:
    codings = OrderedDict(_subterms(spec.terms, variables, values))
    factors = {factor: None for term in codings for factor in term.factors}
    p = len(spec.names)
    # The names are stand-ins, since R's can repeat and patsy's cannot.
    info = patsy.DesignInfo(list(map(str, range(p))), {f: f.info() for f in factors}, codings)
    no_missing = patsy.NAAction(NA_types=[])
    x, step = np.empty((n, p)), max(_BLOCK_CELLS // p, _LEAST_BLOCK_ROWS)
    with np.errstate(over="ignore", invalid="ignore"):
        for start in range(0, n, step):
            rows = slice(start, start + step)
            x[rows] = patsy.build_design_matrices([info], rows, NA_action=no_missing)[0]
    return x


def _subterms(
    terms: tuple[Term, ...], variables: Mapping[str, Variable], values: Mapping[str, Any]
) -> Iterator[tuple[patsy.Term, list[patsy.SubtermInfo]]]:
    """Terms with their coding spelt out, so that patsy chooses nothing."""
    lookups: dict[str, _Lookup] = {}
    contrasts: dict[tuple[str, bool], patsy.ContrastMatrix] = {}
    run: list[Term] = []
    for term in (*terms, None):
        if term and len(term.variables) == 1 and not variables[term.label].contrast:
            run.append(term)
            continue
        if run:
            merged = [_Lookup([values[plain.label] for plain in run])]
            yield patsy.Term(merged), [patsy.SubtermInfo(merged, {}, run[-1].stop - run[0].start)]
            run = []
        if term is None:
            return
        coded = {}
        for label in term.variables:
            variable, key = variables[label], (label, label in term.full)
            if label not in lookups:
                lookups[label] = _Lookup([values[label]], len(variable.levels))
            if variable.contrast:
                if key not in contrasts:
                    matrix = contrast_matrix(variable, key[1])
                    contrasts[key] = patsy.ContrastMatrix(matrix, [""] * matrix.shape[1])
                coded[lookups[label]] = contrasts[key]
        factors = [lookups[label] for label in term.variables]
        yield patsy.Term(factors), [patsy.SubtermInfo(factors, coded, term.stop - term.start)]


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
            with np.errstate(over="ignore", invalid="ignore"):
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
