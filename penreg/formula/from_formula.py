"""A formula and a table, made into a Design."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from penreg.core.arrays import Floats, Ints
from penreg.core.design import Design, Tally
from penreg.core.errors import DataError, FormulaError
from penreg.core.rows import Rows
from penreg.core.spec import DesignSpec
from penreg.formula import coding, matrix, misread, selection, suspects
from penreg.formula.classes import with_classes
from penreg.formula.evaluate import Evaluator
from penreg.formula.frame import Frame, encode
from penreg.formula.parser import Formula, parse_expression, parse_formula
from penreg.formula.syntax import Node, name_node
from penreg.formula.table import Table, aligned, read_column
from penreg.formula.terms import Expansion, expand
from penreg.formula.values import Value


class Kept(NamedTuple):
    """A formula's variables on the rows that take part.

    Attributes
    ----------
    values : The variables that the terms use, by label.
    offsets : The expressions that `offset` was read from.
    """

    expansion: Expansion
    evaluator: Evaluator
    values: dict[str, Value]
    response: Value | None
    weights: Floats | None
    offset: Floats | None
    offsets: tuple[Node, ...]
    positions: Ints
    tally: Tally


@dataclass(frozen=True, eq=False)
class FormulaInput:
    """A formula with its data, as the caller gave them.

    `weights`, `offset` and `subset` may each be text: a column's name or an R expression.
    """

    formula: str
    data: Any
    weights: Any = None
    offset: Any = None
    subset: Any = None
    env: Mapping[str, Any] | None = None

    def design(
        self,
        *,
        response: str = "numeric",
        reserved: Collection[str] = (),
        sparse: bool = False,
        keep_weightless: bool = False,
        keep_unused: bool = False,
    ) -> Design:
        """Learn from the data and build the matrix.

        Parameters
        ----------
        response : ``"numeric"``, ``"classes"`` or ``"none"``, for which y is all zeros.
        reserved : Columns that ``.`` leaves out, beside those of the weights and the offset.
        sparse : Whether the caller can take a sparse matrix.
        keep_weightless : Whether to keep rows of weight zero.
        keep_unused : Whether factors keep levels that no kept row has.
        """
        kept = self.checked_rows(reserved, keep_weightless)
        spec = self.learn(kept, sparse=sparse, keep_unused=keep_unused)
        return with_classes(assemble(spec, kept, response), kept.response, self.offset)

    def expansion(self, reserved: Collection[str] = ()) -> Expansion:
        """The formula's terms, with ``.`` spelt out. No column is read."""
        return self._expand(parse_formula(self.formula), Table(self.data), reserved)

    def evaluator(self, table: Table, spec: DesignSpec | None = None) -> Evaluator:
        """What works out the expressions: the formula's, the weights' and the subset's."""
        return Evaluator(table, self.env, spec)

    def evaluate(
        self,
        spec: DesignSpec | None = None,
        *,
        reserved: Collection[str] = (),
        keep_weightless: bool = False,
    ) -> Kept:
        """Work out the variables and choose the rows, with the state of `spec` if one is given."""
        formula, table = parse_formula(self.formula), Table(self.data)
        expansion = self._expand(formula, table, reserved)
        frame = Frame(self.evaluator(table, spec))
        used = dict.fromkeys(label for term in expansion.terms for label in term)
        left = [expansion.response.text] if expansion.response else []
        offsets = [expansion.nodes[label] for label in expansion.offsets]
        if isinstance(self.offset, str):
            offsets.append(expression(self.offset, table))
        nodes = expansion.nodes | {node.text: node for node in offsets}
        subtracted = nodes.keys() - {*left, *used, *(node.text for node in offsets)}
        table.fetch({node.value for node in nodes.values() if node.kind == "name"})
        for label, node in nodes.items():
            if label in subtracted and node.kind == "name" and node.value in table:
                # R drops rows that lack a subtracted column. Its type does not matter here.
                frame.mark(node.value, table.missing(node.value))
            else:
                frame.add(node)
        weights, given = self._weights(frame), None
        if not isinstance(self.offset, str):
            given = _given(self.offset, "offset", frame)
        positions, tally = selection.select_rows(
            table.index, self._chosen(table), frame.missing, weights, keep_weightless
        )
        frame.check(positions, ignored=subtracted)
        parts = [selection.row_numbers(frame.values[n.text], n.text, True) for n in offsets]
        if given is not None:
            selection.check_finite("offset", given, positions, table.index)
            parts.append(given)
        return Kept(
            expansion,
            frame.evaluator,
            frame.rows(used, positions),
            frame.rows(left, positions)[left[0]] if left else None,
            None if weights is None else weights[positions],
            selection.add_offsets([part[positions] for part in parts]),
            tuple(offsets),
            positions,
            tally,
        )

    def checked_rows(self, reserved: Collection[str] = (), keep_weightless: bool = False) -> Kept:
        """`evaluate`, for a table that is all the data, with the checks that only that allows."""
        misread.check_shift(self.data)
        kept = self.evaluate(reserved=reserved, keep_weightless=keep_weightless)
        selection.check_some_left(kept.tally)
        columns, response = kept.evaluator.columns, kept.expansion.response
        misread.check_codes(columns, kept.positions, self.formula)
        for name in columns.keys() & (response.names() if response else ()):
            misread.check_totals(name, columns[name], kept.positions, kept.evaluator.table.index)
        return kept

    def learn(self, kept: Kept, *, sparse: bool = False, keep_unused: bool = False) -> DesignSpec:
        """Settle the levels, the coding and the names."""
        expansion, evaluator, n = kept.expansion, kept.evaluator, len(kept.positions)
        matrix.check_term_count(len(expansion.terms), n)
        variables = {}
        for label, value in kept.values.items():
            node, dotted = expansion.nodes[label], label in expansion.dotted
            if value.kind == "text" and node.name is not None:
                suspects.check_text(label, evaluator.columns[node.name], dotted)
            elif value.kind == "text" and len(value.levels) > 10 and node.value != "as.character":
                suspects.check_not_numbers(label, value)
            if dotted:
                suspects.check_row_numbers(label, node.value, evaluator.columns[node.value])
            variables[label] = coding.describe(node, value, keep_unused)
            if value.coded:
                suspects.check_levels(label, variables[label].levels)
        terms = coding.lay_out(expansion.terms, variables, expansion.intercept)
        sparse = sparse and matrix.should_be_sparse(terms, variables, n)
        matrix.check_size(terms, variables, n, sparse)
        return DesignSpec(
            expansion.formula,
            expansion.response.text if expansion.response else "",
            coding.column_names(terms, variables),
            expansion.intercept,
            terms,
            variables=tuple(variables.values()),
            columns=evaluator.described_columns(),
            learned=evaluator.learned(),
            offsets=tuple(node.source for node in kept.offsets),
            needs_offset=not (self.offset is None or isinstance(self.offset, str)),
            sparse=sparse,
            function_names=tuple(evaluator.functions),
            functions=evaluator.functions,
        )

    def per_row(self, value: Any, name: str, design: Design) -> Any:
        """A column's name, a Series or an array with an entry a row, cut down to the kept rows."""
        table = Table(self.data)
        if isinstance(value, str):
            if value not in table:
                if name == "cv" and value.casefold() in ("cv", "loo", "loocv", "none"):
                    raise DataError(f"cv takes a count such as 10, 'loo' or None, not {value!r}.")
                raise DataError(f"{name}: {suspects.unknown_column(value, table, {})}")
            value = table.raw(value)
        return selection.kept_entries(value, name, table.index, table.labelled, design.kept)

    def _expand(self, formula: Formula, table: Table, reserved: Collection[str]) -> Expansion:
        taken = {*reserved, *(v for v in (self.weights, self.offset) if isinstance(v, str))}

        def columns() -> list[str]:
            names = [name for name in table.names if name not in taken]
            if "" in names:
                raise DataError("A column has no name, and . reaches it. Name it or drop it.")
            return names

        return expand(formula, columns)

    def _weights(self, frame: Frame) -> Floats | None:
        if not isinstance(self.weights, str):
            return _given(self.weights, "weights", frame)
        table = frame.evaluator.table
        value = frame.add(expression(self.weights, table), self.evaluator(table))
        return selection.row_numbers(value, "weights")

    def _chosen(self, table: Table) -> Ints:
        if not isinstance(self.subset, str):
            return selection.subset_positions(self.subset, table.index, table.labelled)
        value = self.evaluator(table).variable(expression(self.subset, table))
        if value.kind != "logical" or value.data.ndim > 1:
            raise FormulaError(f"subset must be a condition such as 'x > 0', not {self.subset!r}.")
        return np.flatnonzero(value.data == 1)


def assemble(spec: DesignSpec, kept: Kept, response: str) -> Design:
    """Apply a finished spec to evaluated rows. Classes are learned if the spec has none."""
    n = len(kept.positions)
    if response == "none":
        y = np.zeros(n)
    elif kept.response is None:
        raise FormulaError(f"The formula {spec.formula} needs a response to the left of the ~.")
    else:
        y, classes = selection.code_response(spec.response, kept.response, response, spec.classes)
        spec = replace(spec, classes=classes) if classes else spec
    x = matrix.build(spec, encode(spec.variables, kept.values), n)
    rows, index = Rows(x, y, kept.weights, kept.offset), kept.evaluator.table.index.copy(deep=True)
    return Design(rows, spec, kept.positions, index, kept.tally, selection.row_notes(kept.tally))


def expression(text: str, table: Table) -> Node:
    """Text that is a column's name, as it stands, or else an R expression."""
    return name_node(text) if text in table else parse_expression(text)


def _given(values: Any, name: str, frame: Frame) -> Floats | None:
    """Weights or an offset that came as numbers. Those that are missing are marked in `frame`."""
    if values is None:
        return None
    table = frame.evaluator.table
    value = read_column(aligned(values, name, table.index, table.labelled), name)
    frame.mark(name, value.missing())
    return selection.row_numbers(value, name, matrix=name == "offset")


def formula_terms(
    formula: str, data: Any = None, *, base: str | None = None, reserved: Collection[str] = ()
) -> Expansion:
    """A formula's terms, without building a matrix. R's ``terms()`` and ``update()``.

    Parameters
    ----------
    data : Gives the columns that ``.`` stands for.
    base : A formula whose sides ``.`` stands for instead. It lends its response if there is none.
    reserved : Columns that ``.`` leaves out.

    Examples
    --------
    >>> formula_terms("~ .^2 + c", base="y ~ a + b").labels
    ('a', 'b', 'c', 'a:b')
    """
    if base is None:
        return FormulaInput(formula, {} if data is None else data).expansion(reserved)
    old = formula_terms(base, data, reserved=reserved)
    new = parse_formula(formula)
    if new.response is None or new.response.text == ".":
        new = new._replace(response=old.response)
    return expand(new, parse_formula(old.written_out()).right)


def model_matrix(
    formula: str,
    data: Any,
    *,
    subset: Any = None,
    env: Mapping[str, Any] | None = None,
    keep_unused: bool = False,
) -> pd.DataFrame:
    """The matrix that a fit would use. R's ``model.matrix``.

    Parameters
    ----------
    formula : str
        An R formula, with or without a response.
    data : DataFrame, pyarrow Table or dict of arrays
    subset : mask, positions or str, optional
        The rows to use. Text is an R expression such as ``"age > 30"``.
    env : dict, optional
        Outside values and functions that the formula may name.
    keep_unused : bool
        Keep the factor levels that no row has, as ``model.matrix`` does and ``lm`` does not.

    Returns
    -------
    DataFrame
        R's columns under R's names, for the rows without missing values.

    Examples
    --------
    >>> model_matrix("~ x * g", {"x": [1, 2, 3], "g": ["a", "b", "b"]})
       (Intercept)    x   gb  x:gb
    0          1.0  1.0  0.0   0.0
    1          1.0  2.0  1.0   2.0
    2          1.0  3.0  1.0   3.0
    """
    source = FormulaInput(formula, data, subset=subset, env=env)
    kept = source.checked_rows()
    spec, index = source.learn(kept, keep_unused=keep_unused), kept.evaluator.table.index
    x = matrix.build(spec, encode(spec.variables, kept.values), len(kept.positions), spec.intercept)
    names = ["(Intercept)"] * spec.intercept + list(spec.names)
    return pd.DataFrame(x, index=index[kept.positions], columns=names, copy=False)
