"""R's algebra of terms: from the right side of a formula to an ordered list of interactions."""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, TypeAlias

from penreg.core.errors import FormulaError, warn
from penreg.formula.parser import Formula
from penreg.formula.syntax import Node, format_number, name_node

MAX_TERMS = 200_000
#: Crossings that mostly repeat each other could run for long without reaching MAX_TERMS.
MAX_WORK = 5_000_000

#: An ordered set of terms, each the set of its variables' numbers.
_Terms: TypeAlias = dict[frozenset[int], None]


@dataclass(frozen=True)
class Expansion:
    """A formula's terms, before any data is read.

    Attributes
    ----------
    formula : As R reprints it.
    nodes : Every variable by its label, in order of appearance, subtracted ones included.
    terms : Each term's variables, in R's order.
    offsets : The labels of the ``offset()`` variables.
    dotted : The labels that only ``.`` brought in.
    """

    formula: str
    response: Node | None
    nodes: dict[str, Node]
    terms: tuple[tuple[str, ...], ...]
    intercept: bool
    offsets: tuple[str, ...]
    dotted: frozenset[str]

    @property
    def labels(self) -> tuple[str, ...]:
        """R's label for each term."""
        return tuple(":".join(term) for term in self.terms)

    def written_out(self, terms: Iterable[tuple[str, ...]] | None = None) -> str:
        """The formula with its terms, or with other `terms`, listed one by one."""
        labels = [
            ":".join(self._spelt(label) for label in term)
            for term in (self.terms if terms is None else terms)
        ]
        response = _unrounded(self.response) if self.response else ""
        return write_formula(response, labels, self.intercept, list(map(self._spelt, self.offsets)))

    def _spelt(self, label: str) -> str:
        if (node := self.nodes.get(label)) is None:
            return label
        # Without parentheses, x > 1 would swallow the terms after it.
        return f"({_unrounded(node)})" if node.kind in ("chain", "unary") else _unrounded(node)


def expand(formula: Formula, dot: Callable[[], Iterable[str]] | Node) -> Expansion:
    """List the terms. `dot` gives the columns that ``.`` may stand for, or is what it means."""
    expander = _Expander(formula.response, dot)
    terms = expander.terms(formula.right)
    nodes = expander.nodes
    labels = list(nodes)
    offsets = {i for i, node in enumerate(nodes.values()) if _is_offset(node)}
    if formula.response is not None and frozenset([0]) in terms:
        warn(f"The response {labels[0]} is on the right of the ~ too, and is dropped from there.")
        del terms[frozenset([0])]
    kept = sorted((term for term in terms if offsets.isdisjoint(term)), key=len)
    return Expansion(
        formula.text,
        formula.response,
        nodes,
        tuple(tuple([labels[i] for i in sorted(term)]) for term in kept),
        expander.intercept,
        tuple(labels[i] for i in sorted(offsets)),
        frozenset(nodes.keys() - expander.written),
    )


def write_formula(
    response: str, labels: Sequence[str], intercept: bool = True, offsets: Collection[str] = ()
) -> str:
    """A formula from its response, term labels and ``offset()`` labels, as R would write it.

    Examples
    --------
    >>> write_formula("wage", ["age", "age:sex"], intercept=False)
    'wage ~ age + age:sex - 1'
    """
    right = " + ".join([*labels, *offsets]) or "1"
    return (f"{response} ~ " if response else "~") + right + ("" if intercept else " - 1")


def _unrounded(node: Node) -> str:
    """R's text for an expression, unless that rounds one of its numbers."""
    numbers = [n for n in node.walk() if type(n.value) in (int, float) and math.isfinite(n.value)]
    faithful = all(format_number(n.value) == n.text and float(n.text) == n.value for n in numbers)
    return node.text if faithful else node.source


def _is_offset(node: Node) -> bool:
    return node.kind == "call" and node.value == "offset"


class _Expander:
    """Walks the operators, numbering the variables as they appear."""

    def __init__(self, response: Node | None, dot: Callable[[], Iterable[str]] | Node) -> None:
        self.response, self.dot = response, dot
        self.nodes: dict[str, Node] = {}
        self.numbers: dict[str, int] = {}
        self.written: set[str] = set()
        self.all_columns: _Terms = {}
        self.intercept, self.subtracting, self.work = True, False, 0
        if response is not None:
            self.variable(response)
            self.written.add(response.text)

    def variable(self, node: Node) -> frozenset[int]:
        self.nodes.setdefault(node.text, node)
        return frozenset([self.numbers.setdefault(node.text, len(self.numbers))])

    def terms(self, node: Node) -> _Terms:
        if node.kind == "group" or (node.kind == "unary" and node.value == "+"):
            return self.terms(node.children[0])
        if node.kind == "unary" and node.value == "-":
            return self.without({}, node.children[0])
        if node.kind == "constant":
            return self.constant(node)
        if node.kind == "name" and node.value == ".":
            return self.everything()
        if node.kind == "chain" and node.tags[0] == "^":
            return self.power(node)
        if node.kind == "chain" and set(node.tags) <= {"+", "-", "*", "/", ":", "%in%"}:
            terms = self.terms(node.children[0])
            for operator, child in zip(node.tags, node.children[1:], strict=True):
                terms = self.combine(terms, operator, child)
                _check_count(len(terms))
            return terms
        if node.kind == "chain" and node.tags[0] == "|":
            warn(
                f"{node.text} is one TRUE or FALSE term, since | means 'or'. There are no random "
                f"or absorbed effects here. If 'or' is meant, write I({node.text})."
            )
        self.written.add(node.text)
        return {self.variable(node): None}

    def constant(self, node: Node) -> _Terms:
        if node.value in (0, 1):
            self.intercept = bool(node.value) != self.subtracting
        elif isinstance(node.value, str):
            raise FormulaError(
                f"{node.text} is text, not a term. A column's name goes in backticks or stands "
                f"bare: {name_node(node.value).text}."
            )
        elif node.value is not None:
            raise FormulaError(
                f"{node.text} is not a term: only 0 and 1 can stand alone in a formula. "
                "Arithmetic goes inside I(), as in I(2 * x); a column's name goes in backticks."
            )
        return {}

    def everything(self) -> _Terms:
        if isinstance(self.dot, Node):
            meaning, self.dot = self.dot, _no_dot
            terms, self.dot = self.terms(meaning), meaning
            return terms
        if not self.all_columns:
            left = set(self.response.names()) if self.response else set()
            columns = [name for name in self.dot() if name not in left]
            _check_count(len(columns))
            self.all_columns = {self.variable(name_node(name)): None for name in columns}
        self.spend(len(self.all_columns))
        return self.all_columns.copy()

    def combine(self, left: _Terms, operator: str, node: Node) -> _Terms:
        if operator == "-":
            return self.without(left, node)
        right = self.terms(node)
        if operator == ":":
            return self.cross(left, right)
        if operator == "%in%":
            return self.cross(left, [frozenset().union(*right)])
        if operator != "+" and not left:
            warn(
                f"Nothing stands to the left of {operator}{node.text} but a constant or a minus, "
                f"so, as in R, it adds no term. Arithmetic goes inside I(), as in I(1/x)."
            )
            return left
        if operator == "*":
            if frozenset().union(*left).isdisjoint(frozenset().union(*right)):
                _check_count((len(left) + 1) * (len(right) + 1) - 1)
            right |= self.cross(left, right)
        elif operator == "/":
            right = self.cross([frozenset().union(*left)], right)
        left |= right
        return left

    def without(self, terms: _Terms, node: Node) -> _Terms:
        self.subtracting = not self.subtracting
        for term in self.terms(node):
            terms.pop(term, None)
        self.subtracting = not self.subtracting
        return terms

    def cross(self, left: Collection[frozenset[int]], right: Collection[frozenset[int]]) -> _Terms:
        sizes = len(left) * sum(map(len, right)) + len(right) * sum(map(len, left))
        self.spend(sizes + 4 * len(left) * len(right))
        terms = dict.fromkeys(a | b for a in left for b in right)
        _check_count(len(terms))
        return terms

    def power(self, node: Node) -> _Terms:
        base, exponent = node.children
        power: Any = exponent.value if exponent.kind == "constant" else None
        if type(power) not in (int, float) or not 1 <= power < math.inf or power % 1:
            raise FormulaError(
                f"In {node.text}, ^ crosses terms, so it needs a whole number such as 2. "
                f"For a power, write I({node.text})."
            )
        terms = self.terms(base)
        if len(terms) == 1 and power > 1 and base.value != ".":
            warn(
                f"In a formula ^ crosses terms, so {node.text} means just {base.text}. "
                f"For a power, write I({node.text})."
            )
        degrees = range(1, min(int(power), len(terms)) + 1)
        if any(len(term) > 1 for term in terms):
            crossed = terms
            for _ in degrees[1:]:
                crossed = self.cross(terms, crossed)
            return crossed
        _check_count(sum(math.comb(len(terms), k) for k in degrees[:20]), len(degrees) <= 20)
        self.spend(sum(math.comb(len(terms), k) * (k + 4) for k in degrees))
        singles = [min(term) for term in terms]
        # Sorted positions give the order in which repeated crossing would first meet each term.
        picks = sorted(pick for k in degrees for pick in combinations(range(len(singles)), k))
        return {frozenset([singles[i] for i in pick]): None for pick in picks}

    def spend(self, work: int) -> None:
        self.work += work
        if self.work > MAX_WORK:
            raise FormulaError(
                f"Expanding the formula takes at least {self.work:,} steps; the limit is "
                f"{MAX_WORK:,}, enough for about {MAX_TERMS:,} terms. Cross fewer terms."
            )


def _no_dot() -> Iterable[str]:
    raise FormulaError("The formula that . stands for must not hold a . itself.")


def _check_count(count: int, exact: bool = False) -> None:
    if count > MAX_TERMS:
        raise FormulaError(
            f"The formula expands to {'' if exact else 'at least '}{count:,} terms; the limit is "
            f"{MAX_TERMS:,}. Cross fewer columns, or use a lower power."
        )
