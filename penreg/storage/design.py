"""A `DesignSpec` as the ``design`` record, and back."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from penreg.core.spec import Column, Contrast, DesignSpec, Learned, Term, Variable
from penreg.formula.evaluate import Evaluator, frozen, outside_key, summary_key
from penreg.formula.functions import FUNCTIONS
from penreg.formula.parser import parse_expression
from penreg.formula.syntax import Node
from penreg.formula.table import Table
from penreg.formula.values import Value
from penreg.storage.rules import Record

#: The file's name for each entry of a learned state, in the order in which the state has them.
_STATE_FIELDS = {
    "summary": ("type", "values", "levels", "integer"),
    "outside": ("type", "values", "levels", "integer"),
    "unrepeatable": (),
    "scale": ("centres", "divisors"),
    "poly": ("degree", "recurrences"),
    "bs": ("knots", "degree", "intercept"),
    "ns": ("knots", "intercept"),
    "factor": ("sources", "targets", "levels", "ordered", "closed", "contrast"),
    "interaction": ("crossed", "separator", "lexical", "used"),
    "cut": ("breaks", "include_lowest", "right", "factor"),
}
_CONTRAST_FIELDS = "kind", "base", "numbered", "max_columns"
_RECURRENCE_FIELDS = "centre", "shifts", "norms"
#: The evaluator's key for an expression's state, where that is not the expression itself.
_KEYS = {"summary": summary_key, "outside": outside_key}


def design_record(spec: DesignSpec) -> Record:
    """Only what new rows need: ``length(unique(x))`` keeps its number, but not x's values."""
    needed = dict(_needs(spec))
    return {
        "formula": spec.formula,
        "response": spec.response,
        "names": spec.names,
        "intercept": spec.intercept,
        "classes": spec.classes,
        "terms": [_term_record(term) for term in spec.formula_terms],
        "variables": [_variable_record(variable) for variable in spec.variables],
        "inputs": [_input_record(c) for c in spec.columns if ("outside", c.name) in needed],
        "learned": [
            {"expression": text, "state": {"kind": kind} | _state_record(kind, state)}
            for (kind, text), state in needed.items()
            if state is not None
        ],
        "offsets": spec.offsets,
        "needs_offset": spec.needs_offset,
        "match_by_name": spec.named,
        "sparse": spec.sparse,
        "functions": spec.function_names,
    }


def read_design(design: Record, env: Mapping[str, Callable[..., Any]]) -> DesignSpec:
    """The spec, with those of its functions that `env` has."""
    return DesignSpec(
        formula=design["formula"],
        response=design["response"],
        names=design["names"],
        intercept=design["intercept"],
        classes=design["classes"],
        formula_terms=tuple(
            Term(t["label"], t["variables"], t["start"], t["stop"], t["every_level"])
            for t in design["terms"]
        ),
        variables=tuple(map(_read_variable, design["variables"])),
        columns=tuple(
            Column(c["name"], c["type"], c["levels"], c["ordered"], c["width"], c["names"])
            for c in design["inputs"]
        ),
        learned=tuple(map(_read_learned, design["learned"])),
        offsets=design["offsets"],
        needs_offset=design["needs_offset"],
        named=design["match_by_name"],
        sparse=design["sparse"],
        function_names=design["functions"],
        functions={name: env[name] for name in design["functions"] if name in env},
    )


def _key(kind: str, expression: str) -> str:
    return _KEYS[kind](expression) if kind in _KEYS else expression


def _needs(spec: DesignSpec) -> Iterator[tuple[tuple[str, str], tuple[Any, ...] | None]]:
    """The kind and text of each name and state that new rows reach, with any state."""
    evaluator = Evaluator(Table({}), spec=spec)
    states = evaluator.state
    sources = [*(variable.source for variable in spec.variables), *spec.offsets]
    stack = [parse_expression(source) for source in reversed(sources)]
    while stack:
        node = stack.pop()
        if (name := node.name) is not None:
            yield ("outside", name), states.get(outside_key(name))
        elif node.kind == "call" and (constant := _folded(node, evaluator)):
            yield ("summary", node.text), constant
        else:
            if node.kind == "call" and node.text in states:
                yield (_state_kind(node.value, spec), node.text), states[node.text]
            stack.extend(reversed(node.children))


def _folded(call: Node, evaluator: Evaluator) -> tuple[Any, ...] | None:
    """A call's value, if that comes from what was learned and no new row can change it."""
    if known := evaluator.state.get(summary_key(call.text)):
        return known
    stack, learned = list(call.children), False
    while stack:
        node = stack.pop()
        if node.name in evaluator.trained:
            return None
        if {summary_key(node.text), outside_key(str(node.name))} & evaluator.state.keys():
            learned = True
        else:
            stack.extend(node.children)
    if not learned:
        return None
    with np.errstate(all="ignore"):
        value = evaluator.value(call)
    return frozen(value) if isinstance(value, Value) else None


def _state_kind(function: str, spec: DesignSpec) -> str:
    if function in spec.function_names:
        return "unrepeatable"
    apply = FUNCTIONS[function].apply
    return next(
        kind for kind in _STATE_FIELDS if kind in FUNCTIONS and FUNCTIONS[kind].apply is apply
    )


def _term_record(term: Term) -> Record:
    return {
        "label": term.label,
        "variables": term.variables,
        "start": term.start,
        "stop": term.stop,
        "every_level": term.full,
    }


def _variable_record(variable: Variable) -> Record:
    of = variable.contrast
    return {
        "label": variable.label,
        "source": variable.source,
        "suffixes": variable.suffixes,
        "levels": variable.levels,
        "contrast": of and _named(_CONTRAST_FIELDS, (of.kind, of.base, of.numbered, of.most)),
    }


def _read_variable(variable: Record) -> Variable:
    contrast = variable["contrast"] and Contrast(*_in_order(_CONTRAST_FIELDS, variable["contrast"]))
    return Variable(
        variable["label"], variable["source"], variable["suffixes"], variable["levels"], contrast
    )


def _input_record(column: Column) -> Record:
    return {
        "name": column.name,
        "type": column.kind,
        "levels": column.levels,
        "ordered": column.ordered,
        "width": column.width,
        "names": column.names,
    }


def _state_record(kind: str, state: tuple[Any, ...]) -> Record:
    fields = _named(_STATE_FIELDS[kind], state)
    if kind == "factor":
        *fields["targets"], fields["missing_target"] = fields["targets"]
        contrast = fields["contrast"]
        fields["contrast"] = _named(_CONTRAST_FIELDS, contrast) if contrast else None
    elif kind == "cut" and fields["factor"]:
        fields["factor"] = _state_record("factor", fields["factor"])
    elif kind == "poly" and fields["recurrences"]:
        fields["recurrences"] = [_named(_RECURRENCE_FIELDS, r) for r in fields["recurrences"]]
    return fields


def _read_state(kind: str, state: Record) -> tuple[Any, ...]:
    fields = dict(state)
    if kind == "factor":
        fields["targets"] += (state["missing_target"],)
        contrast = state["contrast"]
        fields["contrast"] = _in_order(_CONTRAST_FIELDS, contrast) if contrast else ()
    elif kind == "cut" and state["factor"]:
        fields["factor"] = _read_state("factor", state["factor"])
    elif kind == "poly" and state["recurrences"]:
        fields["recurrences"] = tuple(
            _in_order(_RECURRENCE_FIELDS, r) for r in state["recurrences"]
        )
    return _in_order(_STATE_FIELDS[kind], fields)


def _read_learned(item: Record) -> Learned:
    kind = item["state"]["kind"]
    return Learned(_key(kind, item["expression"]), _read_state(kind, item["state"]))


def _named(names: tuple[str, ...], values: tuple[Any, ...]) -> Record:
    return dict(zip(names, values, strict=True))


def _in_order(names: tuple[str, ...], fields: Record) -> tuple[Any, ...]:
    return tuple(fields[name] for name in names)
