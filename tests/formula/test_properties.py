"""What holds for every formula. `fuzz.check` states the rules."""

import random
from collections import Counter

import numpy as np
import pytest

from penreg.formula import formula_terms, model_matrix
from tests.formula import fuzz

FOUND_BY_FUZZING = [
    "y ~ cut(xna, labels = !np.cos(`my var`), right = Inf, c(1, 2))",
    "y ~ cut(xna, c(1, 2), .25, dig.lab = asinh(xna))",
    "log(y) ~ (sex + polym(`my var`, simple = `my var`))",
]


@pytest.mark.parametrize(("make", "tries"), [(fuzz.formula, 400), (fuzz.garbled, 1_500)])
def test_any_text_gives_an_error_or_reprints_stably_with_independent_rows(make, tries):
    rng = random.Random(0)
    outcomes = Counter(fuzz.check(make(rng)) for _ in range(tries))
    assert outcomes["built"] > 10
    assert outcomes["refused"] > 10


@pytest.mark.parametrize("text", FOUND_BY_FUZZING)
def test_what_once_crashed_is_refused(text):
    assert fuzz.check(text) == "refused"


@pytest.mark.filterwarnings("ignore::penreg.PenregWarning")
def test_a_formula_reprinted_or_written_out_keeps_its_terms():
    rng = random.Random(0)
    leaves = [*fuzz.COLUMNS, "0", "log(x1)", "(x1 > 1)", "offset(k)"]
    for _ in range(200):
        first = formula_terms("y ~ " + fuzz.terms(rng, 3, lambda rng: rng.choice(leaves)))
        assert formula_terms(first.formula).terms == first.terms
        again = formula_terms(first.written_out())
        assert list(map(set, again.terms)) == list(map(set, first.terms))
        assert (again.intercept, again.offsets) == (first.intercept, first.offsets)


def test_the_order_of_the_rows_changes_no_column():
    formula = "y ~ poly(x1, 3) * g + ns(x2, 4) + cut(x3, 3) + factor(k) + mc + scale(xna)"
    shuffled = model_matrix(formula, fuzz.DATA.sample(frac=1, random_state=1))
    expected = model_matrix(formula, fuzz.DATA)
    assert list(shuffled) == list(expected)
    np.testing.assert_allclose(shuffled.sort_index(), expected, atol=1e-12)
