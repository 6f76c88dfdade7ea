"""Works out an expression on a table: learning from the rows, or applying what was learned."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from penreg.core.arrays import Bools
from penreg.core.errors import DataError, FormulaError, suggestion
from penreg.core.spec import Column, DesignSpec, Learned
from penreg.formula import operators
from penreg.formula.factors import SCHEMES
from penreg.formula.functions import FUNCTIONS, Function
from penreg.formula.outside import (
    call_outside,
    depends_on_other_rows,
    is_own_function,
    read_outside,
)
from penreg.formula.suspects import unknown_column
from penreg.formula.syntax import Node
from penreg.formula.table import Table
from penreg.formula.values import Unusable, Value, as_coded, constant, numbers, recode

_BUILT_IN = {"T": True, "F": False, "pi": math.pi, "np.pi": math.pi, "np.inf": math.inf}
#: Functions of patsy and mgcv, and how they are written here.
_INSTEAD = {
    "center": "scale(x, scale = FALSE)",
    "standardize": "scale(x)",
    "cr": "ns(x, df = 4)",
    "s": "ns(x, df = 4) for a smooth curve",
}


class Evaluator:
    """Evaluates expressions on one table.

    Given a `spec`, it learns nothing: columns are held to their training kinds, and every
    summary, level set and basis comes from the spec.

    Attributes
    ----------
    columns : The columns read so far.
    state : What each expression has learned: by its text, `summary_key` or `outside_key`.
    functions : The functions taken from `env` so far.
    spoiled : The rows where arithmetic in the latest variable made a NaN; None if there are none.
    """

    def __init__(
        self, table: Table, env: Mapping[str, Any] | None = None, spec: DesignSpec | None = None
    ) -> None:
        if env is not None and not isinstance(env, Mapping):
            raise FormulaError(f"env must be a dict of names and values, not {type(env).__name__}.")
        self.table, self.env, self.spec = table, env or {}, spec
        self.columns: dict[str, Value] = {}
        self.trained = {column.name: column for column in spec.columns} if spec else {}
        self.state = {item.expression: item.state for item in spec.learned} if spec else {}
        self.functions: dict[str, Callable[..., Any]] = dict(spec.functions) if spec else {}
        self.spoiled: Bools | None = None

    def variable(self, node: Node) -> Value:
        """An expression that must have an entry for each row."""
        self.spoiled = None
        if node.kind == "name":
            value = self.value(node)
        else:
            with np.errstate(all="ignore"):
                value = self.value(node)
        if not isinstance(value, Value) or not value.per_row:
            size = len(value.data) if isinstance(value, Value) else 0
            raise FormulaError(
                f"{node.text} must have a value for each of the {len(self.table):,} rows, "
                f"but it is a constant of length {size:,}."
            )
        return value

    def value(self, node: Node) -> Any:
        """A Value; or None for NULL; or a contrast, which only ``C()`` takes."""
        try:
            if node.kind == "constant":
                return None if node.value is None else constant(node.value)
            if (name := node.name) is not None:
                return self.lookup(name)
            if node.kind == "group":
                return self.value(node.children[0])
            if node.kind == "unary":
                return operators.unary(node.value, self.operand(node.children[0]))
            return self.chain(node) if node.kind == "chain" else self.call(node)
        except Unusable as problem:
            raise unusable(node.text, problem) from None

    def operand(self, node: Node) -> Value:
        value = self.value(node)
        if not isinstance(value, Value):
            raise Unusable(f"{node.text} is not a vector")
        return value

    def chain(self, node: Node) -> Value:
        result = self.operand(node.children[0])
        for operator, child in zip(node.tags, node.children[1:], strict=True):
            operands = [result, self.operand(child)]
            result = operators.binary(operator, *operands)
            if operator in operators.ARITHMETIC:
                self.watch(result, operands)
        return result

    def watch(self, result: Value, operands: list[Any]) -> None:
        """Tell a NaN that arithmetic made from one that stands for a missing value."""
        if result.coded or not (made := result.missing()).any():
            return
        for operand in operands:
            if isinstance(operand, Value):
                absent = operand.missing()
                made = made & ~(absent if operand.per_row else absent.any())
        made = made if result.per_row else np.full(len(self.table), made.any())
        self.spoiled = made if self.spoiled is None else self.spoiled | made

    def lookup(self, name: str) -> Any:
        if name in self.columns:
            return self.columns[name]
        key = outside_key(name)
        if name in self.trained:
            return self.columns.setdefault(name, self.new_column(self.trained[name]))
        if self.spec is None and name in self.table:
            return self.columns.setdefault(name, self.table.value(name))
        if self.spec is None and name in self.env and not callable(self.env[name]):
            value = read_outside(self.env[name], name, self.table)
            if value.per_row:
                return self.columns.setdefault(name, value)
            self.state[key] = frozen(value)
        if key in self.state:
            return _thawed(self.state[key])
        if name in _BUILT_IN:
            return constant(_BUILT_IN[name])
        raise unknown_column(name, self.table, self.env)

    def new_column(self, trained: Column) -> Value:
        if trained.name not in self.table:
            raise DataError(
                f"The new data has no column {trained.name!r}, which the model uses."
                + suggestion(trained.name, self.table.names)
            )
        return _like(self.table.value(trained.name), trained)

    def call(self, node: Node) -> Any:
        name = node.value
        if self.spec is None and is_own_function(self.env.get(name)):
            self.functions[name] = self.env[name]
        # A summary such as mean(x) is a constant from then on, and its column is not needed.
        if (key := summary_key(node.text)) in self.state:
            return _thawed(self.state[key])
        if name in self.functions:
            arguments = [self.operand(child) for child in node.children]
            result = self.outside(node, arguments)
        else:
            function = self.function(name)
            arguments = self.arguments(node, function)
            result = self.built_in(node, function, arguments)
        if isinstance(result, Value) and not result.per_row and any(map(_per_row, arguments)):
            self.state[key] = frozen(result)
        return result

    def arguments(self, node: Node, function: Function) -> list[Any]:
        found: list[Any] = []
        for tag, child in zip(node.tags, node.children, strict=True):
            if node.value == "C" and found and child.name in SCHEMES:
                found.append(SCHEMES[child.name])
                continue
            value = self.value(child)
            if function.labelled and isinstance(value, Value) and value.data.ndim == 1:
                value = value._replace(names=(tag or child.name or "",))
            found.append(value)
        return found

    def function(self, name: str) -> Function:
        if self.spec is not None and name in self.spec.function_names:
            raise FormulaError(
                f"The formula calls your function {name}(), which a saved model does not hold. "
                f"Pass it again: load(path, env={{{name!r}: {name}}})."
            )
        if name not in FUNCTIONS:
            known = [*FUNCTIONS, *(key for key, value in self.env.items() if callable(value))]
            near = f" Write {_INSTEAD[name]}." if name in _INSTEAD else suggestion(name, known)
            raise FormulaError(
                f"There is no function {name}() in formulas.{near} "
                f"Your own functions come through env={{{name!r}: ...}}."
            )
        return FUNCTIONS[name]

    def built_in(self, node: Node, function: Function, arguments: list[Any]) -> Any:
        positional, named = function.match(node.tags, arguments)
        if function.apply is None:
            result = function.compute(*positional, **named)
        else:
            columns = [value for value in (*positional, *named.values()) if _per_row(value)]
            if not (positional and _per_row(positional[0])):
                raise Unusable("it needs a column of the data")
            if node.text not in self.state:
                self.state[node.text] = function.compute(*positional, **named)
            result = function.apply(self.state[node.text], *columns)
        if function.arithmetic:
            self.watch(result, arguments)
        return result

    def outside(self, node: Node, arguments: list[Value]) -> Value:
        function = self.functions[node.value]
        if self.spec is not None and node.text in self.state:
            raise Unusable(
                f"what {node.value}() gives for a row depends on the other rows, so it cannot "
                "be repeated on new ones. Compute that column beforehand, or pass what the "
                "function learns as arguments, as in f(x, mean(x))"
            )
        result = call_outside(function, node, arguments, len(self.table))
        if self.spec is None and depends_on_other_rows(function, node, arguments, result):
            self.state[node.text] = ()
        self.watch(result, list(arguments))
        return result

    def described_columns(self) -> tuple[Column, ...]:
        """The columns read so far, as a spec holds them."""
        return tuple(_described(name, value) for name, value in self.columns.items())

    def learned(self) -> tuple[Learned, ...]:
        """The state, as a spec holds it."""
        return tuple(Learned(*item) for item in self.state.items())


def summary_key(text: str) -> str:
    """The key in `Evaluator.state` for the value of a summary such as ``mean(x)``."""
    return f"={text}"


def outside_key(name: str) -> str:
    """The key in `Evaluator.state` for a constant from `env`."""
    return f"`{name}`"


def unusable(label: str, problem: Unusable) -> DataError:
    """The error for a value that the expression `label` cannot take."""
    text = str(problem)
    return DataError(f"Cannot use {label}: {text}{'' if text[-1] in '.?' else '.'}")


def _per_row(value: Any) -> bool:
    return isinstance(value, Value) and value.per_row


def frozen(value: Value) -> tuple[Any, ...]:
    """A constant as the plain data that a spec holds."""
    return value.kind, tuple(value.data.ravel().tolist()), value.levels, value.whole


def _thawed(state: tuple[Any, ...]) -> Value:
    kind, data, levels, whole = state
    dtype = np.intp if kind in ("text", "factor") else float
    return Value(kind, np.array(data, dtype), False, tuple(levels), whole=whole)


def _described(name: str, value: Value) -> Column:
    if value.kind == "factor":
        return Column(name, "factor", value.levels, value.ordered)
    if value.data.ndim == 2:
        return Column(name, value.kind, width=value.data.shape[1], names=value.names)
    return Column(name, value.kind)


def _like(value: Value, trained: Column) -> Value:
    """A column of new rows, as the kind that it was in training."""
    width = value.data.shape[1] if value.data.ndim == 2 else None
    if (width or 1) != (trained.width or 1):
        raise Unusable(f"it had {trained.width or 1} columns in training, but now {width or 1}")
    if trained.kind == "factor":
        codes = recode(value, trained.levels)
        return Value("factor", codes, True, trained.levels, trained.ordered)
    if trained.kind == "text":
        coded = as_coded(value)
        return Value("text", coded.data, True, coded.levels)
    if value.coded and not any(isinstance(level, str) for level in value.levels):
        value = Value("number", np.array([*value.levels, np.nan], float)[value.data])
    data = numbers(value)
    if trained.kind == "logical" and not np.isin(data[~np.isnan(data)], (0, 1)).all():
        raise Unusable("it was TRUE or FALSE in training, but now holds other numbers")
    if value.names and trained.names and value.names != trained.names:
        if sorted(value.names) != sorted(trained.names):
            raise Unusable("its columns have other names than in training")
        data = data[:, [value.names.index(name) for name in trained.names]]
    kind: Any = trained.kind
    return Value(kind, data, names=trained.names, whole=value.whole)
