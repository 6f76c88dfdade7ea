"""The tree of an R expression, and R's way of reprinting it."""

import math
import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

#: R's constants. None stands for NULL and NaN for NA.
KEYWORDS: dict[str, Any] = {
    "TRUE": True,
    "FALSE": False,
    "NULL": None,
    "Inf": math.inf,
    "NA": math.nan,
    "NaN": math.nan,
    "NA_real_": math.nan,
    "NA_integer_": math.nan,
    "NA_character_": math.nan,
}
NAME = r"(?:[^\W\d_]|\.(?!\d))[\w.]*"
ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "a": "\a", "b": "\b", "f": "\f", "v": "\v"}

_SYNTACTIC = re.compile(NAME)
_RESERVED = {"if", "else", "for", "in", "while", "repeat", "function", "next", "break"}
_RESERVED |= {*KEYWORDS, "True", "False"}
_ESCAPED = {ord(char): "\\" + letter for letter, char in ESCAPES.items()} | {ord("\\"): "\\\\"}
_UNSPACED = {"/", "^", ":", "%%", "%/%"}


class Node(NamedTuple):
    """One piece of an expression.

    A run of operators of equal precedence is one "chain", so a sum of 5,000 terms is shallow.

    Attributes
    ----------
    text : As R reprints it.
    source : As it was typed.
    value : A name, a constant, a function's name or a unary operator.
    tags : A call's argument names (empty where positional), or the operators of a chain.
    """

    kind: Literal["name", "constant", "call", "unary", "chain", "group"]
    text: str
    source: str
    value: Any = None
    children: tuple["Node", ...] = ()
    tags: tuple[str, ...] = ()
    depth: int = 0

    def walk(self) -> Iterator["Node"]:
        """This node and all below it, in reading order."""
        stack = [self]
        while stack:
            node = stack.pop()
            yield node
            stack.extend(reversed(node.children))

    def names(self) -> list[str]:
        """The names of the values that it reads, each once."""
        return list(dict.fromkeys(name for node in self.walk() if (name := node.name) is not None))

    @property
    def name(self) -> str | None:
        """The name that it stands for, whether bare, in backticks or as ``Q("name")``."""
        if self.kind == "call" and self.value == "Q" and len(self.children) == 1:
            inner = self.children[0]
            return inner.value if inner.kind == "constant" and type(inner.value) is str else None
        return self.value if self.kind == "name" else None


def name_node(name: str) -> Node:
    """The expression that reads one column."""
    text = quote_name(name)
    return Node("name", text, text, name)


def quote_name(name: str) -> str:
    """A name, in backticks if R needs them."""
    if _SYNTACTIC.fullmatch(name) and name not in _RESERVED:
        return name
    return quote(name, "`")


def quote(text: str, mark: str = '"') -> str:
    """Text between quotation marks, with R's escapes."""
    return mark + text.translate(_ESCAPED).replace(mark, "\\" + mark) + mark


def spaced(operator: str) -> str:
    """A binary operator with the spaces that R prints around it."""
    return operator if operator in _UNSPACED else f" {operator} "


def format_number(number: float) -> str:
    """A number as R prints it: up to 15 digits, scientific only where that is shorter."""
    if not math.isfinite(number):
        return "NaN" if math.isnan(number) else "Inf" if number > 0 else "-Inf"
    mantissa, exponent = f"{number + 0.0:.14e}".split("e")
    mantissa = mantissa.rstrip("0").rstrip(".")
    decimals = len(mantissa.partition(".")[2]) - int(exponent)
    fixed, scientific = f"{number + 0.0:.{max(decimals, 0)}f}", f"{mantissa}e{exponent}"
    return fixed if len(fixed) <= len(scientific) else scientific
