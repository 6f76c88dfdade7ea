"""The passes that learn what a formula's functions need to know of whole columns."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import dask
import numpy as np
import pandas as pd

from penreg.cluster import tree
from penreg.cluster.columns import learn_columns
from penreg.cluster.knowledge import Knowledge, PartEvaluator
from penreg.cluster.learners import Sketch, check_learnable, learns
from penreg.core.errors import FormulaError
from penreg.formula.evaluate import Evaluator, unusable
from penreg.formula.factors import SCHEMES
from penreg.formula.functions import FUNCTIONS, Function
from penreg.formula.outside import is_own_function
from penreg.formula.syntax import Node
from penreg.formula.table import Table
from penreg.formula.values import Unusable

_NOT_A_COLUMN = "With a Dask frame, values for each row must be its columns: see its assign()."


def learn(frame: Any, nodes: Sequence[Node], env: Mapping[str, Any] | None) -> Knowledge:
    """Learn all that the expressions need. It takes a pass for each depth of nested learning."""
    outline = _Outline(Evaluator(Table(frame._meta), env))
    for node in nodes:
        if not outline.visit(node)[0]:
            raise FormulaError(f"{node.text} must have a value for each row. {_NOT_A_COLUMN}")
    evaluator = outline.evaluator
    columns = learn_columns(frame, list(evaluator.columns))
    known = Knowledge(columns, evaluator.state, evaluator.functions)
    for _, stage in sorted(outline.stages.items()):
        calls = list(stage.values())
        names = {name for call in calls for name in call.names()}
        for sketch in tree.reduce(frame, names, partial(_sketches, known, calls), _merged):
            with _naming(sketch.node):
                known.state.update([sketch.learned()])
    return known


class _Outline:
    """Checks expressions against the frame's columns, without reading a row.

    Attributes
    ----------
    stages : The calls that learn, by their text, under the number of passes that must come first.
    """

    def __init__(self, evaluator: Evaluator) -> None:
        self.evaluator = evaluator
        self.stages: dict[int, dict[str, Node]] = defaultdict(dict)

    def visit(self, node: Node) -> tuple[bool, int]:
        """Whether an expression has a value for each row, and the passes that it needs."""
        if (name := node.name) is not None:
            return self._is_column(node, name), 0
        function = self._function(node.value) if node.kind == "call" else None
        below = [self.visit(child) for child in node.children]
        per_row = any(each for each, _ in below)
        passes = max((count for _, count in below), default=0)
        if not (per_row and function and learns(function)):
            return per_row, passes
        with _naming(node):
            check_learnable(node)
        self.stages[passes][node.text] = node
        return function.apply is not None, passes + 1

    def _is_column(self, node: Node, name: str) -> bool:
        table, env = self.evaluator.table, self.evaluator.env
        if name not in table and dask.is_dask_collection(env.get(name)):
            raise FormulaError(f"env holds a Dask collection for {name}. {_NOT_A_COLUMN}")
        if name in table or name not in SCHEMES or (name in env and not callable(env[name])):
            self.evaluator.value(node)
        if name not in table and name in self.evaluator.columns:
            raise FormulaError(f"env holds no values for {name}.")
        return name in table

    def _function(self, name: str) -> Function | None:
        """A built-in function; None for one of the user's."""
        own: Any = self.evaluator.env.get(name)
        if not is_own_function(own):
            return self.evaluator.function(name)
        self.evaluator.functions[name] = own
        return None


@contextmanager
def _naming(node: Node) -> Iterator[None]:
    """Word a failure as an `Evaluator` does."""
    try:
        with np.errstate(all="ignore"):
            yield
    except Unusable as problem:
        raise unusable(node.text, problem) from None


def _sketches(known: Knowledge, calls: list[Node], part: pd.DataFrame, number: int) -> list[Sketch]:
    evaluator, found = PartEvaluator(Table(part), known), []
    for call in calls:
        with _naming(call):
            found.append(Sketch.of(call, evaluator.arguments(call, FUNCTIONS[call.value])))
    return found


def _merged(parts: Sequence[list[Sketch]]) -> list[Sketch]:
    found = []
    for same in zip(*parts, strict=True):
        with _naming(same[0].node):
            found.append(Sketch.merge(same))
    return found
