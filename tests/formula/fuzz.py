"""Random formulas, and what must hold for any text.

The tests try about two thousand. For a long run: ``python -m tests.formula.fuzz SECONDS [SEED]``.
"""

import random
import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from penreg.core.errors import PenregError, PenregWarning
from penreg.formula import FormulaInput, new_rows
from penreg.formula.functions import FUNCTIONS
from penreg.formula.parser import parse_formula

FOLDER = Path(__file__).parent / "reference"
DATA = pd.read_csv(FOLDER / "frame.csv")
WRITTEN = (FOLDER / "formulas.txt").read_text(encoding="utf-8").splitlines()

COLUMNS = ["x1", "x2", "x3", "k", "`my var`", "flag", "sex", "g", "h", "xna", "gna"]
CONSTANTS = ["0", "1", "2", "3", "3L", "0.5", "1e3", "1e-4", "1e400", "0x1F", ".25", "TRUE", "F"]
CONSTANTS += ["NA", "NULL", "Inf", "'hi'", '"M"', "''", "pi", "1.2345678901234567"]
CONSTANTS += ["c(1, 2)", "c(2, 5, 8)", "1:3", "c('hi', 'lo')", "contr.sum"]
CROSSING = [*"+++-*:/^", "%in%"]
ARITHMETIC = [*"+-*/^:<&|", "**", "%%", "%/%", "%in%", ">=", "==", "!=", "&&"]
PIECES = [*"()(),~.`'\"\\#=$[]{}@;!%_\n\t\0 é²٣\ud800", "::", "\\u00e9", "\\x00", "L", "e", "if"]
PIECES += COLUMNS + CONSTANTS + ARITHMETIC


def expression(rng, depth):
    kind = rng.random() if depth else rng.uniform(0, 0.4)
    if kind < 0.4:
        return rng.choice(COLUMNS if kind < 0.27 else CONSTANTS)
    if kind < 0.55:
        return f"{expression(rng, depth - 1)} {rng.choice(ARITHMETIC)} {expression(rng, depth - 1)}"
    if kind < 0.62:
        return rng.choice(["-{}", "!{}", "({})"]).format(expression(rng, depth - 1))
    return call(rng, depth - 1)


def call(rng, depth):
    name = rng.choice(sorted(FUNCTIONS))
    parameters = [p.name.strip("_").replace("_", ".") for p in FUNCTIONS[name].parameters]
    arguments = [rng.choice([rng.choice(COLUMNS), expression(rng, depth)])]
    for parameter in parameters[1:]:
        if rng.random() < 0.4:
            value = rng.choice([rng.choice(CONSTANTS), expression(rng, depth)])
            arguments.append(rng.choice([value, f"{parameter} = {value}"]))
    return f"{name}({', '.join(arguments)})"


def terms(rng, depth, leaf):
    if not depth or rng.random() < 0.25:
        return leaf(rng)
    operator = rng.choice(CROSSING)
    right = rng.choice("23") if operator == "^" else terms(rng, depth - 1, leaf)
    text = f"{terms(rng, depth - 1, leaf)} {operator} {right}"
    return f"({text})" if operator == "^" or rng.random() < 0.4 else text


def formula(rng):
    """Text that nearly always parses, and often has a matrix."""

    def leaf(rng):
        return rng.choice([rng.choice([*COLUMNS, "0", "1"]), call(rng, 2), call(rng, 1)])

    return f"{rng.choice(['y', 'y', 'log(y)', ''])} ~ {terms(rng, rng.randrange(3), leaf)}"


def garbled(rng):
    """A formula with a few slips in it."""
    text = rng.choice(WRITTEN) if rng.random() < 0.7 else formula(rng)
    for _ in range(rng.randint(1, 3)):
        place = rng.randrange(len(text) + 1)
        text = text[:place] + rng.choice(["", *PIECES]) + text[place + rng.choice([0, 0, 1, 3]) :]
    return text


def check(text):
    """Raise if `text` breaks a rule; otherwise say how far it got."""
    try:
        printed = parse_formula(text).text
    except PenregError:
        return "unreadable"
    assert parse_formula(printed).text == printed
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.simplefilter("ignore", PenregWarning)
        try:
            design = FormulaInput(text, DATA).design(response="none")
        except PenregError:
            return "refused"
        x = design.rows.x
        assert x.shape == (len(design.kept), len(design.spec.names))
        assert np.isfinite(x).all()
        for places in [len(x) // 2], np.arange(len(x))[::-3]:
            again = new_rows(design.spec, DATA.iloc[design.kept[places]]).x
            np.testing.assert_allclose(again, x[places], 1e-9, 1e-12 * np.abs(x).max(initial=0))
    return "built"


def main(seconds, seed=0):
    rng, end, seen, tried = random.Random(seed), time.monotonic() + seconds, set(), 0
    while time.monotonic() < end:
        text, started, tried = rng.choice([formula, garbled])(rng), time.process_time(), tried + 1
        try:
            check(text)
            assert time.process_time() - started < 1, "slow"
        except Exception as error:
            if (kind := repr(error)[:70]) not in seen:
                seen.add(kind)
                print(ascii(text), ascii(error)[:200], flush=True)
    print(f"{tried:,} formulas, {len(seen)} kinds of failure")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
