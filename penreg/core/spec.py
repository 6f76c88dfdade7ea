"""What a fit remembers about its columns, so that it can build them for new rows."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeAlias

#: A level of a factor, as the user's data has it.
Label: TypeAlias = str | int | float | bool


@dataclass(frozen=True)
class Term:
    """One term of a formula, or one column of an array.

    Attributes
    ----------
    label : R's label, such as ``age:sex``.
    variables : The reprinted expressions that it multiplies, such as ``("age", "sex")``.
    start, stop : Its columns in the matrix without the intercept.
    full : The factors among `variables` that get a column for every level, not contrasts.
    """

    label: str
    variables: tuple[str, ...]
    start: int
    stop: int
    full: tuple[str, ...] = ()


@dataclass(frozen=True)
class Contrast:
    """How a factor's levels become columns.

    Attributes
    ----------
    kind : ``"treatment"``, ``"sum"``, ``"helmert"`` or ``"poly"``.
    base : The level that treatment contrasts leave out; None for the first.
    numbered : Whether treatment columns are named by the level's number instead of its label.
    most : How many columns to keep; None for all.
    """

    kind: str = "treatment"
    base: Label | None = None
    numbered: bool = False
    most: int | None = None


@dataclass(frozen=True)
class Variable:
    """An expression that terms multiply.

    Attributes
    ----------
    label : The expression as R reprints it.
    source : The expression as it was typed, since reprinting rounds numbers.
    suffixes : For numbers, what each column adds to the label.
    levels, contrast : For a factor; otherwise empty and None.
    """

    label: str
    source: str
    suffixes: tuple[str, ...] = ("",)
    levels: tuple[Label, ...] = ()
    contrast: Contrast | None = None


@dataclass(frozen=True)
class Column:
    """A column of the training data that a formula reads.

    Attributes
    ----------
    kind : ``"number"``, ``"logical"``, ``"text"`` or ``"factor"``.
    levels, ordered : A factor's categories.
    width : The number of columns of a matrix; None for a vector.
    names : The column names of a matrix that has them.
    """

    name: str
    kind: str
    levels: tuple[Label, ...] = ()
    ordered: bool = False
    width: int | None = None
    names: tuple[str, ...] = ()


@dataclass(frozen=True)
class Learned:
    """What an expression took from the training rows or from `env`, as nested tuples."""

    expression: str
    state: tuple[Any, ...]


@dataclass(frozen=True, eq=False)
class DesignSpec:
    """Plain data from which `penreg.formula` rebuilds the matrix. It holds no training rows.

    Attributes
    ----------
    formula : The formula as R would reprint it; None for a fit to arrays.
    response : The response's label; empty for a one-sided formula.
    names : R's name for each column, without the intercept. Names can repeat.
    intercept : Whether the model has one.
    formula_terms : A formula's terms. Read `terms`, which serves arrays too.
    classes : The user's labels for a response of classes, in level order; otherwise None.
    variables, columns, learned : What the terms multiply, what that reads, and its frozen state.
    offsets : The source of each offset that is read from the rows.
    needs_offset : Whether the fit was given offset values, so that new rows need them too.
    named : Whether a fit to arrays had column labels, by which a new frame is matched.
    sparse : Whether a formula's matrix is built sparse.
    function_names : The functions that the formula takes from `env`.
    functions : Those functions. It is the one field that is not plain data.
    """

    formula: str | None
    response: str
    names: tuple[str, ...]
    intercept: bool
    formula_terms: tuple[Term, ...] = ()
    classes: tuple[object, ...] | None = None
    variables: tuple[Variable, ...] = ()
    columns: tuple[Column, ...] = ()
    learned: tuple[Learned, ...] = ()
    offsets: tuple[str, ...] = ()
    needs_offset: bool = False
    named: bool = False
    sparse: bool = False
    function_names: tuple[str, ...] = ()
    functions: Mapping[str, Callable[..., Any]] = field(default_factory=dict)

    @cached_property
    def terms(self) -> tuple[Term, ...]:
        """The terms in column order. For arrays they are the columns, listed on first use."""
        if self.formula is not None:
            return self.formula_terms
        return tuple(Term(name, (name,), j, j + 1) for j, name in enumerate(self.names))
