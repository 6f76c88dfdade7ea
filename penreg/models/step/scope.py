"""Which terms a stepwise search may add or drop, and what R then calls them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

from penreg.core.errors import FormulaError, listing
from penreg.formula import Expansion

#: The labels of the variables that a term multiplies. Their order affects only its name.
Product: TypeAlias = tuple[str, ...]


@dataclass(frozen=True)
class Terms:
    """The right side of a model.

    Attributes
    ----------
    written : The terms as its formula spells them.
    variables : In order of appearance, which is how R orders them within a term.
    """

    written: tuple[Product, ...]
    variables: tuple[str, ...]

    @staticmethod
    def of(expansion: Expansion) -> "Terms":
        """The terms of a parsed formula."""
        return Terms(expansion.terms, tuple(expansion.nodes))

    @cached_property
    def named(self) -> tuple[Product, ...]:
        """The terms as a fit names them."""
        return self.spelt(self.written)

    @cached_property
    def keys(self) -> dict[frozenset[str], Product]:
        """Each of `named`, under a key that ignores the order of its variables."""
        return {frozenset(term): term for term in self.named}

    def spelt(self, terms: Iterable[Product]) -> tuple[Product, ...]:
        """Terms with their variables in this model's order, and new ones last."""
        order = self.variables

        def place(label: str) -> int:
            return order.index(label) if label in order else len(order)

        return tuple(t if len(t) == 1 else tuple(sorted(t, key=place)) for t in terms)

    def changed(self, term: Product) -> "Terms":
        """The model without one of its terms, or with a new one. R's ``update``."""
        if frozenset(term) in self.keys:
            written = [other for other in self.named if other != term]
        else:
            written = sorted([*self.named, *self.spelt([term])], key=len)
        return Terms(tuple(written), tuple(dict.fromkeys(v for t in written for v in t)))


@dataclass(frozen=True)
class Scope:
    """The smallest and largest models, and whether terms may be added and dropped."""

    lower: Terms
    upper: Terms
    forward: bool
    backward: bool

    def check(self, start: Terms) -> None:
        """Refuse a starting model that is not between the two."""
        if lacking := _outside(self.lower, start):
            raise FormulaError(
                f"The smallest model of scope has {_labels(lacking)}, which the starting model "
                "lacks. Start from a model that holds all its terms."
            )
        if extra := _outside(start, self.upper):
            raise FormulaError(
                f"The starting model has {_labels(extra)}, which the largest model of scope lacks. "
                "In scope, . stands for the starting model's terms, as in '~ . + x'."
            )

    def drops(self, model: Terms) -> list[Product]:
        """The terms that are not part of another, nor of the smallest model."""
        if not self.backward:
            return []
        free = _outside(model, self.lower)
        wide = [key for key in free if len(key) > 1]
        return [term for key, term in free.items() if not (wide and any(map(key.__lt__, wide)))]

    def additions(self, model: Terms) -> list[Product]:
        """The largest model's terms whose own parts are all in already."""
        if not self.forward:
            return []
        absent = _outside(self.upper, model)
        return [t for key, t in absent.items() if len(t) == 1 or not any(map(key.__gt__, absent))]


def _outside(terms: Terms, others: Terms) -> dict[frozenset[str], Product]:
    known = others.keys
    return {key: term for key, term in terms.keys.items() if key not in known}


def _labels(terms: dict[frozenset[str], Product]) -> str:
    return listing(map(":".join, terms.values()))
