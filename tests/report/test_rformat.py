import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from penreg.report import rformat

CASES = json.loads((Path(__file__).parent / "reference/rformat.json").read_text("utf-8"))["cases"]


def ours(kind, x, digits, width=80, gap=1, names=None, rows=None, heads=None):
    x = np.array(x, dtype=object if kind == "quoted" else float)
    frame = pd.DataFrame(x, rows, heads)
    anova = {"estimates": (), "tests": (3,), "zap": (1, 2), "na": ""}
    layout = {"width": width, "gap": gap}
    return {
        "numbers": lambda: rformat.format_numbers(x, digits),
        "zapsmall": lambda: rformat.format_numbers(rformat.zapsmall(x, digits), 15),
        "pvalues": lambda: rformat.format_pvalues(x, digits),
        "vector": lambda: rformat.vector_text(rformat.format_numbers(x, digits), names, **layout),
        "frame": lambda: rformat.frame_text(frame, digits, **layout),
        "quoted": lambda: rformat.frame_text(frame, quote=True, **layout),
        "sparse": lambda: rformat.sparse_text(frame, digits, width=width),
        "coefmat": lambda: rformat.coefmat_text(frame, digits, width=width),
        "anova": lambda: rformat.coefmat_text(frame, digits, width=width, **anova),
    }[kind]()


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_the_text_is_rs_to_the_character(case):
    assert ours(**{key: case[key] for key in case if key != "text"}) == case["text"]


def test_infinities_and_negative_zero_are_spelt_as_in_r():
    assert rformat.format_numbers([np.inf, -np.inf, -0.0]) == [" Inf", "-Inf", "   0"]


def test_nsmall_adds_decimals_to_fixed_notation_only():
    assert rformat.format_numbers([2, 3.5], nsmall=2) == ["2.00", "3.50"]
    assert rformat.format_numbers([1e-20], nsmall=2) == ["1e-20"]


def test_a_frame_shows_integers_in_full_and_logicals_in_capitals():
    frame = pd.DataFrame({"n": [100000, 2], "ok": [True, False], "f": pd.Categorical(["a", None])})
    assert rformat.frame_text(frame).splitlines() == [
        "       n    ok    f",
        "0 100000  TRUE    a",
        "1      2 FALSE <NA>",
    ]
