"""Functions that make factors. Each learns plain tuples, which its ``apply_`` function reads."""

import math
from collections.abc import Sequence
from itertools import pairwise, product
from typing import Any, NamedTuple

import numpy as np

from penreg.core.arrays import Floats
from penreg.core.errors import listing
from penreg.core.spec import Contrast, Label
from penreg.formula.coding import MAX_COLUMNS
from penreg.formula.values import (
    State,
    Unusable,
    Value,
    all_levels,
    constant,
    count,
    entries,
    flag,
    level_key,
    level_name,
    numbers,
    reals,
    recode,
    scalar,
    used_levels,
    vector,
)

_NA = constant(math.nan)


class Scheme(NamedTuple):
    """Contrasts as they were asked for, before the levels are known.

    Attributes
    ----------
    position, label : The base level, as a Python index or by its label.
    """

    kind: str
    position: int | None = None
    label: Label | None = None
    numbered: bool = False


#: What C() takes as a bare name: R's functions, R's short forms, and patsy's classes.
SCHEMES = {
    name: Scheme(kind)
    for kind in ("treatment", "sum", "helmert", "poly")
    for name in (f"contr.{kind}", kind, kind.title())
} | dict.fromkeys(["contr.SAS", "SAS"], Scheme("treatment", -1))


def _relabelling(
    sources: Sequence[Any],
    labels: Sequence[Any] | None = None,
    *,
    ordered: bool = False,
    closed: bool = True,
    contrast: tuple[Any, ...] = (),
) -> State:
    """The state that gives each of `sources` its label, where None is NA on either side.

    Other values are an unseen level if `closed`, and otherwise NA.
    """
    labels = sources if labels is None else labels
    levels = {level_key(label): label for label in labels if label is not None}
    places = {key: place for place, key in enumerate(levels)}
    targets = [-1 if label is None else places[level_key(label)] for label in labels]
    mapping = dict(zip(sources, targets, strict=True))
    for_na = mapping.pop(None, -1)
    targets = [*mapping.values(), for_na]
    return tuple(mapping), tuple(targets), tuple(levels.values()), ordered, closed, contrast


def apply_factor(state: State, x: Value) -> Value:
    """Give each row the level that training chose for its value."""
    sources, targets, levels, ordered, closed, contrast = state
    codes = np.array(targets)[recode(x, sources, strict=closed)]
    return Value("factor", codes, True, levels, ordered, Contrast(*contrast) if contrast else None)


def factor(
    x: Value,
    levels: Value | None = None,
    labels: Value | None = None,
    exclude: Value | None = _NA,
    ordered: Value | None = None,
) -> State:
    """R's ``factor``."""
    if levels is None:
        sources: list[Any] = [*used_levels(x), *([None] if x.missing().any() else [])]
    else:
        sources = entries(levels, "levels")
    if len({level_key(level) for level in sources}) < len(sources):
        raise Unusable("levels has a repeat")
    barred = {level_key(level) for level in entries(exclude, "exclude")} if exclude else set()
    kept = [level for level in sources if level_key(level) not in barred]
    names = ["NA" if level is None else level for level in kept]
    if labels is not None:
        names = _labels(labels, len(kept), numbered=True)
    dropped = [level for level in sources if level_key(level) in barred]
    return _relabelling(
        [*kept, *dropped],
        names + [None] * len(dropped),
        ordered=flag(ordered, "ordered", x.ordered),
        closed=levels is None,
    )


def ordered(
    x: Value, levels: Value | None = None, labels: Value | None = None, exclude: Value | None = _NA
) -> State:
    """R's ``ordered``."""
    return factor(x, levels, labels, exclude, constant(True))


def as_factor(x: Value) -> State:
    """R's ``as.factor``."""
    return _relabelling(all_levels(x), ordered=x.ordered)


def add_na(x: Value) -> State:
    """R's ``addNA``."""
    levels = all_levels(x)
    return _relabelling([*levels, None], [*levels, "NA"], ordered=x.ordered)


def relevel(x: Value, ref: Value) -> State:
    """R's ``relevel``. A number is a position, as in R, even where the levels are numbers."""
    if x.ordered:
        raise Unusable("an ordered factor has no reference level; use factor(x, ordered = FALSE)")
    levels = all_levels(x)
    if ref.coded or ref.kind == "logical":
        first = _place(scalar(ref, "ref"), levels)
    else:
        first = count(ref, "a ref without quotes is a position, so it", 1, high=len(levels)) - 1
    return _relabelling([levels[first], *levels[:first], *levels[first + 1 :]])


def _place(label: Label, levels: Sequence[Label]) -> int:
    for place, level in enumerate(levels):
        if level_key(label) in (level_key(level), level_name(level)):
            return place
    raise Unusable(f"{label!r} is not among the levels {listing(map(repr, levels))}")


def _labels(labels: Value, needed: int, numbered: bool = False) -> list[Any]:
    names = entries(labels, "labels")
    if numbered and len(names) == 1 != needed and names[0] is not None:
        return [f"{level_name(names[0])}{number}" for number in range(1, needed + 1)]
    if len(names) != needed:
        raise Unusable(f"it needs {needed:,} labels, not {len(names):,}")
    return names


def contrasts(
    object_: Value,
    contr: Scheme | Value | None = None,
    how_many: Value | None = None,
    *,
    base: Value | None = None,
    levels: Value | None = None,
) -> State:
    """R's ``C``. Like patsy's, it takes any column, and `levels`."""
    known = all_levels(object_) if levels is None else entries(levels, "levels")
    scheme = contr or SCHEMES["poly" if object_.ordered else "treatment"]
    if not isinstance(scheme, Scheme):
        name = scalar(scheme, "contr") if scheme.coded else None
        if name not in SCHEMES:
            raise Unusable("contr must be contr.treatment, contr.sum, contr.helmert or contr.poly")
        scheme = SCHEMES[name]
    if base is not None:
        scheme = scheme._replace(position=count(base, "base", 1) - 1)
    place = scheme.position or 0
    if scheme.label is not None and (scheme.position is None or scheme.label in known):
        place = _place(scheme.label, known)
    if known and not -len(known) <= place < len(known):
        raise Unusable(f"the base must be one of its {len(known):,} levels")
    most = None if how_many is None else count(how_many, "how.many", 1)
    contrast = scheme.kind, known[place] if known else None, scheme.numbered, most
    return _relabelling(known, ordered=object_.ordered, contrast=contrast)


def treatment_scheme(n: Value, base: Value | None = None) -> Scheme:
    """R's ``contr.treatment(n, base)``, whose columns are numbered if `n` is a count."""
    return Scheme("treatment", count(base, "base", 1) - 1, numbered=not n.coded)


def reference_scheme(reference: Value | None = None) -> Scheme:
    """patsy's ``Treatment(reference)``: a level, or else a position from 0."""
    label = scalar(reference, "reference")
    whole = isinstance(label, int | float) and label % 1 == 0
    return Scheme("treatment", int(label) if whole else None, label)


def interaction(
    *factors: Value,
    drop: Value | None = None,
    sep: Value | None = None,
    lex_order: Value | None = None,
) -> State:
    """R's ``interaction``."""
    if not all(value.per_row for value in factors):
        raise Unusable("it crosses columns, not constants")
    levels = tuple(all_levels(value) for value in factors)
    if (size := math.prod(map(len, levels))) > MAX_COLUMNS:
        raise Unusable(f"it has {size:,} levels; the limit is {MAX_COLUMNS:,}")
    options = level_name(scalar(sep, "sep", ".")), flag(lex_order, "lex.order")
    crossed = _crossed(levels, *options, factors)
    used = used_levels(crossed) if flag(drop, "drop") else None
    return levels, *options, used


def apply_interaction(state: State, *factors: Value) -> Value:
    """Cross the rows' levels."""
    levels, sep, lexical, used = state
    crossed = _crossed(levels, sep, lexical, factors)
    return crossed if used is None else Value("factor", recode(crossed, used), True, used)


def _crossed(levels: State, sep: str, lexical: bool, factors: Sequence[Value]) -> Value:
    step = 1 if lexical else -1
    codes = np.zeros(len(factors[0].data), np.intp)
    for value, known in list(zip(factors, levels, strict=True))[::step]:
        own = recode(value, known)
        codes = np.where((codes < 0) | (own < 0), -1, codes * len(known) + own)
    names = [[level_name(level) for level in known] for known in levels[::step]]
    joined = tuple(sep.join(parts[::step]) for parts in product(*names))
    if len(set(joined)) < len(joined):
        raise Unusable(f"joining with {sep!r} gives two levels one name; choose another sep")
    return Value("factor", codes, True, joined)


def cut(
    x: Value,
    breaks: Value,
    labels: Value | None = None,
    include_lowest: Value | None = None,
    right: Value | None = None,
    dig_lab: Value | None = None,
    ordered_result: Value | None = None,
) -> State:
    """R's ``cut``."""
    edges = np.sort(reals(breaks, "breaks"))
    if len(edges) == 1:
        edges = _even_breaks(numbers(vector(x)), count(breaks, "breaks", 2, low=2))
    if len(edges) < 2 or (edges[1:] == edges[:-1]).any():
        raise Unusable("it needs two or more breaks, all different")
    lowest, closed_right = flag(include_lowest, "include.lowest"), flag(right, "right", True)
    digits, in_order = count(dig_lab, "dig.lab", 3, high=22), flag(ordered_result, "ordered_result")
    relabelling: State | None = None
    if labels is None or labels.kind != "logical" or flag(labels, "labels"):
        if labels is None:
            names = _interval_names(edges, lowest, closed_right, digits)
        else:
            names = _labels(labels, len(edges) - 1)
        relabelling = _relabelling(range(1, len(edges)), names, ordered=in_order)
    return tuple(edges.tolist()), lowest, closed_right, relabelling


def apply_cut(state: State, x: Value) -> Value:
    """Put each row in its interval. Values outside them all are NA."""
    edges, lowest, closed_right, relabelling = state
    data = numbers(vector(x))
    place = np.searchsorted(edges, data, side="left" if closed_right else "right")
    if lowest:
        place[data == edges[0]], place[data == edges[-1]] = 1, len(edges) - 1
    number = Value(
        "number", np.where((place > 0) & (place < len(edges)), place, np.nan), whole=True
    )
    return number if relabelling is None else apply_factor(relabelling, number)


def _even_breaks(data: Floats, pieces: int) -> Floats:
    finite = data[np.isfinite(data)]
    if not finite.size:
        raise Unusable("it has no values to cut")
    low, high = finite.min(), finite.max()
    margin = (high - low or abs(low) or 1.0) / 1000
    if low == high:
        return np.linspace(low - margin, high + margin, pieces + 1)
    return np.array([low - margin, *np.linspace(low, high, pieces + 1)[1:-1], high + margin])


def _interval_names(edges: Floats, lowest: bool, closed_right: bool, least: int) -> list[str]:
    infinity = " Inf" if edges[0] == -np.inf else "Inf"
    for digits in range(least, max(least, 12) + 1):
        ends = [f"{edge + 0.0:.{digits}g}".replace("-inf", "-Inf") for edge in edges]
        ends[-1] = ends[-1].replace("inf", infinity)
        if len(set(ends)) == len(ends):
            break
    else:
        return [f"Range_{number}" for number in range(1, len(edges))]
    names = [f"({a},{b}]" if closed_right else f"[{a},{b})" for a, b in pairwise(ends)]
    if lowest and closed_right:
        names[0] = "[" + names[0][1:]
    elif lowest:
        names[-1] = names[-1][:-1] + "]"
    return names
