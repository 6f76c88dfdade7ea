"""What a fit remembers about its columns, so that it can build them for new rows."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Term:
    """One term of a formula, or one column of an array.

    Attributes
    ----------
    label : R's label, such as ``age:sex``.
    variables : The reprinted expressions that it multiplies, such as ``("age", "sex")``.
    start, stop : Its columns in the matrix without the intercept.
    """

    label: str
    variables: tuple[str, ...]
    start: int
    stop: int


@dataclass(frozen=True, eq=False)
class DesignSpec:
    """Plain data from which `penreg.formula` rebuilds the matrix. It holds no training rows.

    Attributes
    ----------
    formula : The formula as R would reprint it; None for a fit to arrays.
    response : The response's label; empty for a one-sided formula.
    names : R's name for each column, without the intercept. Names can repeat.
    intercept : Whether the model has one.
    terms : In column order.
    classes : The user's labels for a response of classes, in level order; otherwise None.
    """

    formula: str | None
    response: str
    names: tuple[str, ...]
    intercept: bool
    terms: tuple[Term, ...]
    classes: tuple[object, ...] | None = None
