"""What is known of all the rows, and a formula's evaluation on one partition in its light."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from penreg.core.spec import Column, DesignSpec
from penreg.formula import FormulaInput
from penreg.formula.evaluate import Evaluator
from penreg.formula.syntax import Node
from penreg.formula.table import Table
from penreg.formula.values import State, Unusable


@dataclass(frozen=True, eq=False)
class Knowledge:
    """All that a worker is sent. Of the user's `env` it has only what the formula names.

    Attributes
    ----------
    columns : Each column's kind over all partitions.
    state : As an `Evaluator` holds it, with the constants from `env`.
    functions : The user's own.
    """

    columns: dict[str, Column]
    state: dict[str, State]
    functions: Mapping[str, Callable[..., Any]]


class PartEvaluator(Evaluator):
    """Learns nothing from its table, which is only some of the rows."""

    def __init__(self, table: Table, known: Knowledge) -> None:
        super().__init__(table, known.functions)
        self.trained, self.state = known.columns, dict(known.state)

    def call(self, node: Node) -> Any:
        before = len(self.state)
        result = super().call(node)
        if len(self.state) > before:
            raise Unusable(
                f"what {node.value}() gives depends on the other rows, so it cannot be worked out "
                "a partition of a Dask frame at a time. Compute that column beforehand, or pass "
                "what the function learns as arguments, as in f(x, mean(x))"
            )
        return result


@dataclass(frozen=True, eq=False)
class PartInput(FormulaInput):
    """A formula with one partition."""

    known: Knowledge = field(kw_only=True)

    def evaluator(self, table: Table, spec: DesignSpec | None = None) -> Evaluator:
        return PartEvaluator(table, self.known)
