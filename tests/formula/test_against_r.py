"""Formulas pasted from R give R's matrix: values, column order and names."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from penreg import datasets
from penreg.formula import FormulaInput, formula_terms, matrix, model_matrix, new_rows
from penreg.formula.syntax import format_number
from penreg.formula.values import collation_key

FOLDER = Path(__file__).parent / "reference"
R = json.loads((FOLDER / "matrices.json").read_text(encoding="utf-8"))
LABS = json.loads((FOLDER / "labs.json").read_text(encoding="utf-8"))["cases"]
TRAIN, NEW = (pd.read_csv(FOLDER / name) for name in ("frame.csv", "newframe.csv"))

#: R works these out again on the new rows, where penreg keeps what training learned.
RECOMPUTED = r"(mean|median|sd|max|quantile|unique|polym)\(|I\(scale|cbind\(poly|cut\(x\d[^,]*, \d"
#: With the response on the right too, R's matrix for new rows is not the model's.
NOT_COMPARABLE = re.compile(RECOMPUTED + r"|~ y\b")
REFUSED = {"y ~ log(`my var`) + x1": "NaN or infinite"}
CASES = [case for case in R["cases"] if case["formula"] not in REFUSED]
each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case["formula"])
pytestmark = pytest.mark.filterwarnings(
    "ignore:In a formula \\^ crosses terms", "ignore:The response y is on the right"
)


def assert_digest(x, expected):
    rows = np.arange(1, len(x) + 1)
    sums = np.array([np.sqrt(rows), np.cos(rows)]) @ x
    np.testing.assert_allclose(sums.T.ravel(), expected, rtol=1e-10, atol=1e-10)


def design_of(case, **options):
    response = "numeric" if "y" in case else "none"
    response = "classes" if case["formula"].startswith("cbind") else response
    return FormulaInput(case["formula"], TRAIN).design(
        response=response, keep_unused=True, **options
    )


@each_case
def test_training_rows_give_rs_matrix_response_and_offset(case):
    x, design = model_matrix(case["formula"], TRAIN, keep_unused=True), design_of(case)
    assert list(x.columns) == case["train"]["names"]
    labels = [label for label in case["labels"] if not case["formula"].startswith(f"{label} ~")]
    assert list(formula_terms(case["formula"], TRAIN).labels) == labels
    assert len(x) == case["train"]["rows"]
    assert_digest(x.to_numpy(), case["train"]["x"])
    assert (design.rows.offset is None) == (not case["train"]["offset"])
    if case["train"]["offset"]:
        assert_digest(design.rows.offset, case["train"]["offset"])
    if "y" in case:
        assert_digest(design.rows.y, case["y"])


@pytest.mark.parametrize(
    "case",
    [case for case in CASES if not NOT_COMPARABLE.search(case["formula"])],
    ids=lambda case: case["formula"],
)
def test_new_rows_give_rs_matrix(case):
    spec = design_of(case).spec
    # R also drops the new rows that lack a subtracted column.
    subtracted = [name for name in ("xna", "gna") if f"- {name}" in case["formula"]]
    rows = new_rows(spec, NEW.dropna(subset=subtracted))
    assert rows.complete.sum() == case["new"]["rows"]
    assert_digest(np.c_[np.ones((len(rows.x), int(spec.intercept))), rows.x], case["new"]["x"])
    if case["new"]["offset"]:
        assert_digest(rows.offset, case["new"]["offset"])


@each_case
def test_a_row_gets_the_same_columns_alone_as_in_training(case):
    design = design_of(case)
    for place in np.random.default_rng(1).choice(len(design.kept), 3):
        alone = new_rows(design.spec, TRAIN.iloc[design.kept[[place]]])
        np.testing.assert_allclose(alone.x[0], design.rows.x[place], rtol=1e-12, atol=1e-14)


@each_case
def test_the_sparse_matrix_equals_the_dense_one(case, monkeypatch):
    dense = design_of(case).rows.x
    monkeypatch.setattr(matrix, "should_be_sparse", lambda *_: dense.size > 0)
    sparse = design_of(case, sparse=True).rows.x
    np.testing.assert_allclose(sparse.toarray() if dense.size else sparse, dense, rtol=1e-14)


@pytest.mark.parametrize("case", LABS, ids=lambda case: case["formula"])
def test_formulas_from_course_labs_give_the_matrix_of_rs_lm(case):
    x = model_matrix(case["formula"], datasets.load(case["data"]))
    assert list(x.columns) == case["names"]
    assert_digest(x.to_numpy(), case["x"])


@pytest.mark.parametrize(("formula", "message"), REFUSED.items())
def test_what_r_drops_silently_is_refused(formula, message):
    with pytest.raises(ValueError, match=message):
        model_matrix(formula, TRAIN)


def test_text_sorts_in_icu_root_order():
    backwards = R["sorted"][::-1]
    assert sorted(backwards, key=collation_key) == R["sorted"]


def test_numbers_print_as_in_r():
    assert [format_number(float(number)) for number in R["numbers"]] == R["printed"]
