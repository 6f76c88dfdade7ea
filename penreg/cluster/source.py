"""A formula with a Dask frame, and the spec that all its rows together give."""

from dataclasses import dataclass, replace
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd

from penreg.cluster import tree
from penreg.cluster.knowledge import PartEvaluator, PartInput
from penreg.cluster.learning import learn
from penreg.cluster.survey import Survey
from penreg.core.design import Tally
from penreg.core.errors import DataError
from penreg.core.spec import DesignSpec
from penreg.formula import Expansion, FormulaInput, selection
from penreg.formula.evaluate import Evaluator, outside_key, summary_key
from penreg.formula.from_formula import Kept, assemble, expression
from penreg.formula.suspects import unknown_column
from penreg.formula.syntax import Node
from penreg.formula.table import Table

_PER_ROW = "weights", "offset", "subset"


def attached(frame: Any, arguments: dict[str, Any]) -> tuple[Any, dict[str, str]]:
    """The frame with a column for each argument that is a Dask Series, and those columns' names."""
    if not isinstance(frame, dd.DataFrame):
        raise DataError(f"data must be a Dask DataFrame, not a Dask {type(frame).__name__}.")
    series = {name: given for name, given in arguments.items() if isinstance(given, dd.Series)}
    for name, given in arguments.items():
        if not (name in series or np.isscalar(given) or given is None):
            raise DataError(
                f"With a Dask frame, {name} must be a column's name or a Dask Series, "
                f"not {type(given).__name__}."
            )
    keys = {name: f"<{name}>" for name in series}
    return frame.assign(**{keys[n]: series[n] for n in series}) if series else frame, keys


@dataclass(frozen=True, eq=False)
class Reader:
    """How a partition becomes variables. It is sent to the workers, so it holds no data.

    Attributes
    ----------
    keys : The column that holds each argument that came as a Dask Series, and the fold labels.
    """

    template: PartInput
    keys: dict[str, str]

    def input(self, part: pd.DataFrame) -> PartInput:
        """The formula with one partition."""
        columns = {name: part[key] for name, key in self.keys.items() if name in _PER_ROW}
        return replace(self.template, data=part, **columns)

    def evaluate(self, part: pd.DataFrame) -> Kept:
        """The variables on the partition's rows that take part."""
        return self.input(part).evaluate(reserved=self.keys.values())

    def survey(self, part: pd.DataFrame, number: int = 0) -> Survey:
        """The levels that those rows have."""
        return Survey.of(self.evaluate(part))


class Source:
    """A formula and a Dask frame, with what its functions learn from whole columns.

    Attributes
    ----------
    names : The columns that a fit reads, in the formula's order.
    nodes : The expressions that make the model, offsets included.
    """

    def __init__(self, given: FormulaInput, labels: Any = None) -> None:
        arguments = {name: getattr(given, name) for name in _PER_ROW}
        self.frame, keys = attached(given.data, arguments | {"cv": labels})
        table = Table(given.data._meta)
        if isinstance(labels, str):
            if labels not in table:
                raise DataError(f"cv: {unknown_column(labels, table, {})}")
            keys["cv"] = labels
        self.expansion = expansion = replace(given, data=table.data).expansion(keys.values())
        texts = {n: expression(v, table) for n, v in arguments.items() if isinstance(v, str)}
        offset = [texts["offset"]] if "offset" in texts else []
        self.offsets = (*(expansion.nodes[label] for label in expansion.offsets), *offset)
        self.nodes = [*_evaluated(expansion, table), *offset]
        named = (n for node in (*expansion.nodes.values(), *texts.values()) for n in node.names())
        self.names = tuple(dict.fromkeys([*(n for n in named if n in table), *keys.values()]))
        self.known = learn(given.data, [*self.nodes, *texts.values()], given.env)
        plain = {name: value for name, value in arguments.items() if name not in keys}
        self.reader = Reader(PartInput(given.formula, None, **plain, known=self.known), keys)

    def spec(self, response: str) -> DesignSpec:
        """Settle the columns. It takes a pass only if there may be levels to find."""
        meta = self.frame._meta
        # A user's function may fail on an empty table, and what it returns is not known before.
        survey = None if self.known.functions else self.reader.survey(meta)
        if survey is None or survey.has_levels:
            survey = tree.reduce(self.frame, self.names, self.reader.survey, Survey.merge)
            selection.check_some_left(self.ordered(survey.tally))
        kept = self._stand_in(survey)
        spec = self.reader.input(meta).learn(kept)
        # Without rows, this only checks the response.
        none = np.arange(0)
        values = {label: value.take(none) for label, value in kept.values.items()}
        assemble(spec, kept._replace(values=values, positions=none), response)
        return spec

    def ordered(self, tally: Tally) -> Tally:
        """A tally with its columns in the formula's order, not in the partitions'."""
        places = {name: place for place, name in enumerate(self.names)}
        missing = sorted(tally.missing, key=lambda item: places.get(item[0], len(places)))
        return replace(tally, missing=tuple(missing))

    def _stand_in(self, survey: Survey) -> Kept:
        """All the rows, as far as `FormulaInput.learn` looks at them."""
        evaluator = self._evaluator()
        evaluator.columns |= survey.values("column")
        return Kept(
            self.expansion,
            evaluator,
            values=survey.values("variable"),
            response=next(iter(survey.values("response").values()), None),
            weights=None,
            offset=None,
            offsets=self.offsets,
            positions=np.arange(1),
            tally=survey.tally,
        )

    def _evaluator(self) -> Evaluator:
        """Holds what new rows will need. What `subset` and `weights` use is no part of that."""
        known = self.known
        evaluator = PartEvaluator(Table(self.frame._meta), known)
        inner = [each for node in self.nodes for each in node.walk()]
        keys = {key for node in inner for key in (node.text, summary_key(node.text))}
        keys |= {outside_key(node.name) for node in inner if node.name is not None}
        evaluator.state = {key: state for key, state in known.state.items() if key in keys}
        for node in inner:
            if node.name in known.columns:
                evaluator.lookup(node.name)
            elif node.kind == "call" and node.value in known.functions:
                evaluator.functions[node.value] = known.functions[node.value]
        return evaluator


def _evaluated(expansion: Expansion, table: Table) -> list[Node]:
    """All but the subtracted columns, which may be of any type since only their gaps matter."""
    used = {label for term in expansion.terms for label in term}
    return [
        node
        for label, node in expansion.nodes.items()
        if label in used
        or node == expansion.response
        or node.kind != "name"
        or node.name not in table
    ]
