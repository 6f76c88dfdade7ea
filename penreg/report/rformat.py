"""Numbers, vectors and tables as R prints them.

The ``format_*`` functions turn values into strings, and the ``*_text`` functions lay those out as
one string with no final newline. NaN stands for R's NA.
"""

import math
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from penreg.core.arrays import Floats

EPSILON = float(np.finfo(float).eps)
_LEGEND = "0 ‘***’ 0.001 ‘**’ 0.01 ‘*’ 0.05 ‘.’ 0.1 ‘ ’ 1"
_STARS = ((0.001, "***"), (0.01, "**"), (0.05, "*"), (0.1, "."))
_NOT_FINITE = {"nan": "NA", "inf": "Inf", "-inf": "-Inf"}


def format_numbers(values: ArrayLike, digits: int = 7, nsmall: int = 0) -> list[str]:
    """R's ``format(values, digits, nsmall)``: strings of one width and one notation.

    They share the fewest decimals that show each value to `digits` significant digits, unless
    scientific notation is narrower.

    >>> format_numbers([1, 22.5, 1 / 3], digits=3), format_numbers([1e-10, 1])
    ([' 1.000', '22.500', ' 0.333'], ['1e-10', '1e+00'])
    """
    numbers = (np.asarray(values, dtype=float).ravel() + 0.0).tolist()  # -0.0 + 0.0 is 0.0
    style = _notation([x for x in numbers if math.isfinite(x)], digits, nsmall)
    return _padded([format(x, style) if math.isfinite(x) else _NOT_FINITE[str(x)] for x in numbers])


def format_number(value: float, digits: int = 7) -> str:
    """One number, as ``format`` or ``cat`` shows it."""
    return format_numbers([value], digits)[0]


def format_values(values: Any, digits: int = 7, quote: bool = False) -> list[str]:
    """A column of any type: numbers, integers in full, TRUE and FALSE, or unpadded text."""
    column = pd.Series(values).infer_objects()
    if column.dtype.kind == "f":
        return format_numbers(column.to_numpy(float, na_value=np.nan), digits)
    pairs = zip(column.astype(object), column.isna(), strict=True)
    if column.dtype.kind in "biu":
        return _padded(["NA" if missing else str(value).upper() for value, missing in pairs])
    absent, mark = ("NA", '"') if quote else ("<NA>", "")
    return [absent if missing else f"{mark}{value}{mark}" for value, missing in pairs]


def format_sparse(values: ArrayLike, digits: int = 7) -> list[str]:
    """A column of one of R's sparse matrices, with a dot in place of each zero."""
    numbers = np.asarray(values, dtype=float)
    cells = format_numbers(numbers, digits)
    for i in np.flatnonzero(numbers == 0):
        indent = cells[i].index("0")
        # R sets the dot one place further left where a zero is written 0e+00.
        lead = "0e" in cells[i] and "." not in cells[i]
        cells[i] = (" " * (indent - lead) + ".").ljust(len(cells[i]) + (lead and not indent))
    return cells


def format_pvalues(values: ArrayLike, digits: int = 4, eps: float = EPSILON) -> list[str]:
    """R's ``format.pval``: small values are scientific, and those under `eps` show as a bound."""
    p = np.asarray(values, dtype=float).ravel()
    cells = np.full(len(p), "NA", dtype=object)
    fixed = p >= (1e-4 if digits > 1 else 1e-3)
    for group in ((p >= eps) & fixed, (p >= eps) & ~fixed):
        cells[group] = format_numbers(p[group], digits)
    widest = max(map(len, cells[p >= eps]), default=0)
    shown = max(1, min(digits - 2, widest - 7) if 0 < widest < digits + 4 else digits - 2)
    space = "" if shown == 1 and widest <= 6 else " "
    cells[p < eps] = f"<{space}{format_number(eps, shown)}"
    return list(cells)


def zapsmall(values: ArrayLike, digits: int = 7) -> Floats:
    """R's ``zapsmall``: round so that the largest value keeps about `digits` digits."""
    numbers = np.asarray(values, dtype=float)
    largest = np.abs(numbers[np.isfinite(numbers)]).max(initial=0)
    return rounded(numbers, max(0, round(digits - math.log10(largest))) if largest else digits)


def rounded(values: ArrayLike, decimals: int) -> Floats:
    """Round to any number of decimals. Where scaling overflows, there was nothing to round."""
    numbers = np.asarray(values, dtype=float)
    with np.errstate(all="ignore"):
        result = numbers.round(decimals)
    return np.where(np.isfinite(result), result, numbers)


def vector_text(
    cells: Sequence[str], names: Iterable[object] | None = None, *, width: int = 80, gap: int = 1
) -> str:
    """Formatted values under their names, or after ``[1]`` if there are none.

    >>> print(vector_text(format_numbers([0.5, 12])))
    [1]  0.5 12.0
    """
    if not len(cells):
        return "numeric(0)"
    size, space = max(map(len, cells)), " " * gap
    if names is None:
        margin = len(str(len(cells))) + 2
        step = max(1, (width - margin) // (size + gap))
        return "\n".join(
            f"[{i + 1}]".rjust(margin) + "".join(space + c.ljust(size) for c in cells[i : i + step])
            for i in range(0, len(cells), step)
        )
    heads = list(map(str, names))
    size = max(size, *map(len, heads))
    step = max(1, width // (size + gap))
    return "\n".join(
        "".join(cell.rjust(size) + space for cell in row[i : i + step])
        for i in range(0, len(cells), step)
        for row in (heads, cells)
    )


def table_text(
    columns: Iterable[Sequence[str]],
    rows: Iterable[object],
    heads: Iterable[object],
    *,
    width: int = 80,
    gap: int = 1,
    right: bool = True,
) -> str:
    """Formatted columns beside row labels, wrapped into blocks at `width`.

    This is R's ``print(m, quote = FALSE, right, print.gap)`` for a character matrix.
    """
    labels = _padded(["", *map(str, rows)], right=False)
    padded = [
        [" " * gap + cell for cell in _padded([str(head), *column], right)]
        for head, column in zip(heads, columns, strict=True)
    ]
    blocks = _blocks(padded, width - len(labels[0]))
    return "\n".join("".join(line) for block in blocks for line in zip(labels, *block, strict=True))


def frame_text(
    frame: pd.DataFrame, digits: int = 7, *, width: int = 80, gap: int = 1, quote: bool = False
) -> str:
    """A data frame or a numeric matrix; with `quote`, a character matrix.

    >>> print(frame_text(pd.DataFrame({"n": [1, 20], "x": [0.25, 3]}, index=["a", "b"])))
       n    x
    a  1 0.25
    b 20 3.00
    """
    columns = (format_values(column, digits, quote) for _, column in frame.items())
    return table_text(columns, frame.index, frame.columns, width=width, gap=gap, right=not quote)


def sparse_text(frame: pd.DataFrame, digits: int = 7, *, width: int = 80) -> str:
    """A matrix as R's Matrix package prints a sparse one, which is how glmnet's are seen."""
    columns = (format_sparse(column, digits) for _, column in frame.items())
    title = '{} x {} sparse Matrix of class "dgCMatrix"\n'.format(*frame.shape)
    return title + table_text(columns, frame.index, frame.columns, width=width)


def coefmat_text(
    table: pd.DataFrame,
    digits: int = 4,
    *,
    width: int = 80,
    estimates: Sequence[int] = (0, 1),
    tests: Sequence[int] = (2,),
    zap: Sequence[int] = (),
    pvalues: bool = True,
    na: str = "NA",
) -> str:
    """R's ``printCoefmat``, with stars and their legend. The defaults suit ``summary(lm)``.

    Parameters
    ----------
    estimates, tests, zap
        Column positions: those rounded together, the test statistics, and those that go through
        `zapsmall`. They are R's ``cs.ind``, ``tst.ind`` and ``zap.ind``, from 0.
    pvalues
        Whether the last column holds p-values.
    na
        What a missing value shows as. R's anova tables leave it blank.
    """
    values, test_digits = table.to_numpy(float, copy=True), max(1, min(5, digits - 1))
    for j in zap:
        values[:, j] = zapsmall(values[:, j], digits)
    cells = np.empty(values.shape, dtype=object)
    for j, column in enumerate(values.T):
        cells[:, j] = format_numbers(rounded(column, test_digits) if j in tests else column, digits)
    together = values[:, list(estimates)]
    sizes = np.abs(together[np.isfinite(together) & (together != 0)])
    if sizes.size:
        decimals = max(1, digits - 1 - math.floor(math.log10(sizes.min())))
        shared = format_numbers(rounded(together, decimals), digits)
        cells[:, list(estimates)] = np.reshape(shared, together.shape)
    heads, legend = list(table.columns), ""
    known = ~np.isnan(values)
    if pvalues:
        cells[known[:, -1], -1] = format_pvalues(values[known[:, -1], -1], test_digits)
    cells[~known] = na
    columns = cells.T.tolist()
    if pvalues and (values[:, -1] < 0.1).any():
        stars = [next((mark for cut, mark in _STARS if p <= cut), " ") for p in values[:, -1]]
        columns, heads = [*columns, _padded(stars, right=False)], [*heads, ""]
        legend = _legend(width)
    return table_text(columns, table.index, heads, width=width) + legend


def _legend(width: int) -> str:
    codes = _LEGEND
    if width < len(codes):
        codes = textwrap.indent(textwrap.fill(codes, width - 5), "  ")
    return "\n---\nSignif. codes:  " + ("\n" if width < 60 else "") + codes


def _notation(numbers: list[float], digits: int, nsmall: int) -> str:
    """The format specification that finite `numbers` share."""
    whole, decimals, figures, exponent_width = 1, 0, 1, 4
    for x in numbers:
        mantissa, _, power = f"{abs(x):.{digits - 1}e}".partition("e")
        needed, exponent = len(mantissa.replace(".", "").rstrip("0")), int(power)
        # 99999.7 to three digits is 1e+05, yet 99999.1 written out has only five figures.
        before = exponent + 1 - (0 < exponent <= 22 and abs(x) < 10**exponent - 0.5)
        whole = max(whole, max(before, 1) + (x < 0))
        decimals = max(decimals, needed - exponent - 1)
        figures = max(figures, needed)
        exponent_width = max(exponent_width, len(power) + 1)
    scientific = any(x < 0 for x in numbers) + figures + (figures > 1) + exponent_width
    if whole + decimals + (decimals > 0) <= scientific:
        # The width has room for a 99.9997 that was counted as 100, though it is not written so.
        places = max(decimals, nsmall)
        return f"{whole + places + (places > 0)}.{places}f"
    return f".{figures - 1}e"


def _padded(cells: list[str], right: bool = True) -> list[str]:
    size = max(map(len, cells), default=0)
    return [cell.rjust(size) if right else cell.ljust(size) for cell in cells]


def _blocks(columns: list[list[str]], room: int) -> Iterator[list[list[str]]]:
    """Runs of columns that are narrower than `room`."""
    block: list[list[str]] = []
    used = 0
    for column in columns:
        if block and used + len(column[0]) >= room:
            yield block
            block, used = [], 0
        block.append(column)
        used += len(column[0])
    yield block
