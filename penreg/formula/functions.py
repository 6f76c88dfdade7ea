"""The one table of the functions that a formula may call, and R's matching of their arguments."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from penreg.core.errors import listing
from penreg.formula import bases, factors, vectors
from penreg.formula.factors import Scheme
from penreg.formula.operators import binary, elementwise
from penreg.formula.values import Unusable, Value, constant


@dataclass(frozen=True)
class Function:
    """A function of the formula language.

    Attributes
    ----------
    compute : Takes R's arguments under R's names, with ``_`` for a dot. It returns the result,
        or, where there is an `apply`, the state that it learns from the training rows.
    apply : Takes that state and the arguments that are columns, and returns the result.
    arithmetic : Whether a NaN that it makes is a fault, not a missing value.
    labelled : Whether it takes any argument names, as labels.
    """

    compute: Callable[..., Any]
    apply: Callable[..., Value] | None = None
    arithmetic: bool = False
    labelled: bool = False

    @cached_property
    def parameters(self) -> list[inspect.Parameter]:
        """Those of `compute`."""
        return list(inspect.signature(self.compute).parameters.values())

    def match(self, tags: Sequence[str], arguments: list[Any]) -> tuple[list[Any], dict[str, Any]]:
        """Bind arguments as R does: by name, then by the start of a name, then by position."""
        tags = [""] * len(tags) if self.labelled else tags
        named: dict[str, Any] = {}
        for tag, argument in zip(tags, arguments, strict=True):
            if tag:
                if (name := self._resolve(tag)) in named:
                    raise Unusable(f"{tag} is given twice")
                named[name] = argument
        rest = [argument for tag, argument in zip(tags, arguments, strict=True) if not tag]
        positional, keywords = [], {}
        for p in self.parameters:
            if p.kind is p.VAR_POSITIONAL:
                positional += [_checked(p, argument) for argument in rest]
                rest = []
            elif p.kind is p.KEYWORD_ONLY:
                keywords[p.name] = _checked(p, named.get(p.name, p.default))
            else:
                given = named[p.name] if p.name in named else rest.pop(0) if rest else p.default
                positional.append(_checked(p, given))
        if rest:
            raise Unusable(f"it has too many arguments; it takes {self._usage()}")
        return positional, keywords

    def _resolve(self, tag: str) -> str:
        key = tag.replace(".", "_")
        names = [p.name for p in self.parameters if p.kind is not p.VAR_POSITIONAL]
        found = [name for name in names if name.rstrip("_") == key]
        found = found or [name for name in names if name.startswith(key)]
        if len(found) != 1:
            raise Unusable(f"it has no argument {tag}; it takes {self._usage()}")
        return found[0]

    def _usage(self) -> str:
        return listing(map(_r_name, self.parameters))


def _r_name(p: inspect.Parameter) -> str:
    return "..." if p.kind is p.VAR_POSITIONAL else p.name.rstrip("_").replace("_", ".")


def _checked(p: inspect.Parameter, argument: Any) -> Any:
    if argument is p.empty or (argument is None and p.default is p.empty):
        raise Unusable(f"the argument {_r_name(p)} is missing")
    if isinstance(argument, Scheme) and p.name != "contr":
        raise Unusable("a contrast can only be the second argument of C()")
    return argument


def _elementary(function: Callable[..., Any]) -> Function:
    return Function(lambda x: elementwise(function, x), arithmetic=True)


def _scheme(kind: str) -> Function:
    return Function(lambda n=None: Scheme(kind))


_SAME_IN_NUMPY = "abs sqrt exp expm1 log2 log10 log1p sign floor trunc sin cos tan sinh cosh tanh"
_INVERSES = "sin cos tan sinh cosh tanh"

FUNCTIONS: dict[str, Function] = {
    **dict.fromkeys(["I", "offset", "as.matrix"], Function(lambda x: x)),
    **{name: _elementary(getattr(np, name)) for name in _SAME_IN_NUMPY.split()},
    **{f"a{name}": _elementary(getattr(np, f"arc{name}")) for name in _INVERSES.split()},
    "ceiling": _elementary(np.ceil),
    "plogis": _elementary(lambda x: 1 / (1 + np.exp(-x))),
    "qlogis": _elementary(lambda p: np.log(p / (1 - p))),
    "atan2": Function(lambda y, x: elementwise(np.arctan2, y, x), arithmetic=True),
    "log": Function(vectors.log, arithmetic=True),
    "round": Function(vectors.round_),
    "pmin": Function(vectors.parallel(np.minimum, np.fmin)),
    "pmax": Function(vectors.parallel(np.maximum, np.fmax)),
    "ifelse": Function(vectors.ifelse),
    "is.na": Function(vectors.is_na),
    "is.finite": Function(lambda x: elementwise(np.isfinite, x, kind="logical")),
    "rowSums": Function(vectors.across(np.sum), arithmetic=True),
    "rowMeans": Function(vectors.across(np.mean), arithmetic=True),
    # Conversions
    "as.numeric": Function(vectors.as_numeric),
    "as.double": Function(vectors.as_numeric),
    "as.integer": Function(vectors.as_integer),
    "as.logical": Function(vectors.as_logical),
    "as.character": Function(vectors.as_character),
    "unclass": Function(vectors.unclass),
    # Constants and matrices
    "c": Function(vectors.c, labelled=True),
    "cbind": Function(vectors.cbind, labelled=True),
    "seq": Function(vectors.seq),
    "sort": Function(vectors.sort),
    "rev": Function(vectors.rev),
    # Summaries, which the evaluator freezes
    "mean": Function(vectors.mean),
    "median": Function(vectors.of_one(np.median)),
    "var": Function(vectors.of_one(vectors.variance)),
    "sd": Function(vectors.of_one(lambda x: np.sqrt(vectors.variance(x)))),
    "min": Function(vectors.of_all(np.min)),
    "max": Function(vectors.of_all(np.max)),
    "sum": Function(vectors.of_all(np.sum)),
    "range": Function(vectors.of_all(lambda x: [x.min(), x.max()])),
    "quantile": Function(vectors.quantile),
    "length": Function(lambda x: constant(x.data.size)),
    "unique": Function(vectors.unique),
    "levels": Function(vectors.levels),
    # Factors
    "factor": Function(factors.factor, factors.apply_factor),
    "as.factor": Function(factors.as_factor, factors.apply_factor),
    "ordered": Function(factors.ordered, factors.apply_factor),
    "as.ordered": Function(lambda x: factors.ordered(x), factors.apply_factor),
    "droplevels": Function(lambda x: factors.factor(x), factors.apply_factor),
    "addNA": Function(factors.add_na, factors.apply_factor),
    "relevel": Function(factors.relevel, factors.apply_factor),
    "interaction": Function(factors.interaction, factors.apply_interaction),
    "cut": Function(factors.cut, factors.apply_cut),
    "C": Function(factors.contrasts, factors.apply_factor),
    "contr.treatment": Function(factors.treatment_scheme),
    **{f"contr.{kind}": _scheme(kind) for kind in ("sum", "helmert", "poly")},
    # Bases
    "scale": Function(bases.scale, bases.apply_scale, arithmetic=True),
    "poly": Function(bases.poly, bases.apply_poly, arithmetic=True),
    "polym": Function(bases.poly, bases.apply_poly, arithmetic=True),
    "ns": Function(bases.ns, bases.apply_ns, arithmetic=True),
    "bs": Function(bases.bs, bases.apply_bs, arithmetic=True),
    # What people type in statsmodels
    "Treatment": Function(factors.reference_scheme),
    "np.square": _elementary(np.square),
    "np.power": Function(lambda x, power: binary("^", x, power), arithmetic=True),
}
_NUMPY = {name: name for name in [*_SAME_IN_NUMPY.split(), "round", "mean", "median", "min", "max"]}
_NUMPY |= {f"arc{name}": f"a{name}" for name in _INVERSES.split()}
_NUMPY |= {"log": "log", "ceil": "ceiling", "where": "ifelse", "minimum": "pmin", "maximum": "pmax"}
FUNCTIONS |= {f"np.{theirs}": FUNCTIONS[ours] for theirs, ours in _NUMPY.items()}
