"""How each function of a whole column is learned from sketches of its partitions."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from penreg.cluster.sketches import Quadrature, Sample
from penreg.core.errors import FormulaError
from penreg.formula import bases
from penreg.formula.evaluate import frozen, summary_key
from penreg.formula.functions import FUNCTIONS, Function
from penreg.formula.syntax import Node
from penreg.formula.values import State, Unusable, Value, constant, flag

#: Each function, by its R name, under what it needs to know of its columns.
_NEEDS = {
    "distinct": "factor as.factor ordered as.ordered droplevels addNA relevel interaction C "
    "unique levels",
    "extremes": "min max range cut ns bs length",
    "moments": "mean sum var sd scale poly",
    "quantiles": "median quantile",
}
# Keyed by the function, so that other spellings such as np.mean are found too.
_KNOWN = {FUNCTIONS[name]: (name, need) for need, all_ in _NEEDS.items() for name in all_.split()}


def learns(function: Function) -> bool:
    """Whether what `function` gives depends on all the rows."""
    return function in _KNOWN


def check_learnable(node: Node) -> None:
    """Refuse a call that needs quantiles, which no summary of fixed size gives exactly."""
    function = FUNCTIONS[node.value]
    name, need = _KNOWN[function]
    matched = function.match(node.tags, list(node.children))[0]
    given = [isinstance(child, Node) and child.text not in ("NULL", "0") for child in matched]
    if name in ("ns", "bs") and given[1] and not given[2]:
        advice = "Give knots = c(...) in place of df."
    elif need == "quantiles" or (name == "mean" and given[1]):
        advice = "Work out the numbers first, and write them in the formula or pass them in env."
    else:
        return
    raise FormulaError(
        f"{node.text} needs quantiles of a whole column, which cannot be learned from a Dask "
        f"frame a partition at a time. {advice}"
    )


class Sketch(NamedTuple):
    """The arguments of one call, with stand-ins for those that are columns.

    Attributes
    ----------
    constants : The arguments in order; None also in the place of each column.
    places : Where the columns go.
    quadratures : One of `size` points for each column, if the function needs moments.
    """

    node: Node
    constants: list[Any]
    places: list[int]
    sample: Sample
    size: int = 2
    quadratures: Sequence[Quadrature] = ()

    @staticmethod
    def of(node: Node, arguments: list[Any]) -> "Sketch":
        """The sketch of one partition."""
        places = [k for k, a in enumerate(arguments) if isinstance(a, Value) and a.per_row]
        constants = [None if k in places else a for k, a in enumerate(arguments)]
        sample = Sample.of([arguments[k] for k in places])
        sketch = Sketch(node, constants, places, sample)
        name, need = _KNOWN[sketch.function]
        if need == "moments":
            size = sketch._degree() + 1 if name == "poly" else 2
            quadratures = [Quadrature.of(column, size) for column in sample.columns()]
            sketch = sketch._replace(size=size, quadratures=quadratures)
        return sketch._shrunk()

    @staticmethod
    def merge(parts: Sequence["Sketch"]) -> "Sketch":
        """The sketch of the parts' rows together."""
        columns = zip(*(part.quadratures for part in parts), strict=True)
        quadratures = [Quadrature.merge(same, parts[0].size) for same in columns]
        sample = Sample.stack([part.sample for part in parts])
        return parts[0]._replace(sample=sample, quadratures=quadratures)._shrunk()

    @property
    def function(self) -> Function:
        """The function that is called."""
        return FUNCTIONS[self.node.value]

    def learned(self) -> tuple[str, State]:
        """The entry that an `Evaluator` with all the rows would make in its state."""
        name, need = _KNOWN[self.function]
        positional, named = self._matched()
        if name == "poly":
            return self.node.text, self._poly(named["raw"])
        if name == "scale":
            return self.node.text, _scale(self.quadratures, *positional)
        # On the stand-ins a function raises what it would on the rows, and finds any infinity.
        result = self.function.compute(*positional, **named)
        if self.function.apply:
            return self.node.text, result
        if name == "length":
            result = constant(int(self.sample.counts.sum()) * len(self.sample.columns()))
        elif need == "moments" and np.isfinite(result.data).all():
            extra = [a for a in positional if name == "sum" and not a.per_row]
            columns = [*self.quadratures, *(Quadrature.of(a.data.ravel(), 2) for a in extra)]
            result = constant(float(_SUMMARIES[name](Quadrature.merge(columns, 2))))
        return summary_key(self.node.text), frozen(result)

    def _matched(self) -> tuple[list[Any], dict[str, Any]]:
        columns = dict(zip(self.places, self.sample.values, strict=True))
        arguments = [columns.get(k, given) for k, given in enumerate(self.constants)]
        positional, named = self.function.match(self.node.tags, arguments)
        if self.function.apply and not (positional and positional[0].per_row):
            raise Unusable("it needs a column of the data")
        return positional, named

    def _shrunk(self) -> "Sketch":
        if _KNOWN[self.function][1] == "distinct":
            return self._replace(sample=self.sample.distinct(self.node.text))
        return self._replace(sample=self.sample.extremes())

    def _degree(self) -> int:
        positional, named = self._matched()
        return bases.poly(*positional, **named | {"raw": constant(True)})[0]

    def _poly(self, raw: Value | None) -> State:
        def own(column: Quadrature) -> State:
            centre, shifts, norms = bases.recurrence(column.points, degree, column.weights)
            return column.origin, tuple(shift + centre for shift in shifts), norms

        degree = self._degree()
        return degree, None if flag(raw, "raw") else tuple(map(own, self.quadratures))


def _variance(column: Quadrature) -> float:
    return column.squares(column.mean) / (column.rows - 1)


_SUMMARIES: dict[str, Callable[[Quadrature], float]] = {
    "mean": lambda column: column.mean,
    "sum": lambda column: column.total,
    "var": _variance,
    "sd": lambda column: math.sqrt(_variance(column)),
}


def _scale(columns: Sequence[Quadrature], x: Value, center: Any, scale: Any) -> State:
    """Where an argument is TRUE, `bases.scale` is given the numbers that it would have found."""

    def wanted(given: Value | None, name: str) -> bool:
        return given is None or (given.kind == "logical" and flag(given, name))

    def vector(values: list[float]) -> Value:
        return Value("number", np.array(values), per_row=False)

    centres = bases.scale(x, center, constant(False))[0]
    if wanted(center, "center"):
        centres = [c.mean if len(c.points) > 1 else c.origin + c.points[0] for c in columns]
    if wanted(scale, "scale"):
        pairs = zip(columns, centres, strict=True)
        scale = vector([math.sqrt(c.squares(at) / max(c.rows - 1, 1)) for c, at in pairs])
    return bases.scale(x, vector(centres), scale)
