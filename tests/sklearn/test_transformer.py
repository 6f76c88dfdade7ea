"""FormulaTransformer learns from the training rows, and keeps every row that it is given."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from penreg import DataError, FormulaError, datasets, model_matrix
from penreg.sklearn import FormulaTransformer

WAGES = datasets.load("CPS85")


def test_its_columns_are_the_model_matrix_without_the_intercept():
    formula = "~ poly(age, 2) * sex + ns(educ, 3) + sector"
    columns = FormulaTransformer(formula).set_output(transform="pandas").fit_transform(WAGES)
    pd.testing.assert_frame_equal(columns, model_matrix(formula, WAGES).iloc[:, 1:])


def test_new_rows_are_scaled_as_the_training_rows_were():
    transformer = FormulaTransformer("~ scale(x)").fit(pd.DataFrame({"x": [1, 2, 3]}))
    assert_allclose(transformer.transform(pd.DataFrame({"x": [10]})), [[8]])


def test_the_response_never_becomes_a_column_and_need_not_be_there():
    transformer = FormulaTransformer("log(wage) ~ .")
    with_it = transformer.fit(WAGES).get_feature_names_out().tolist()
    assert "wage" not in with_it
    assert_allclose(transformer.transform(WAGES.drop(columns="wage")), transformer.transform(WAGES))
    assert transformer.fit(WAGES.drop(columns="wage")).get_feature_names_out().tolist() == with_it


def test_an_incomplete_row_keeps_its_place():
    frame = pd.DataFrame({"x": [1, np.nan, 3], "g": ["a", "b", "b"]})
    assert_allclose(FormulaTransformer().fit_transform(frame), [[1, 0], [np.nan] * 2, [3, 1]])


def test_a_category_that_the_training_rows_lack_still_has_its_column():
    train, test = WAGES[WAGES.sector != "sales"], WAGES[WAGES.sector == "sales"]
    transformer = FormulaTransformer("~ sector").set_output(transform="pandas").fit(train)
    assert (transformer.transform(test)["sectorsales"] == 1).all()


def test_unseen_text_is_refused_by_name():
    transformer = FormulaTransformer().fit(pd.DataFrame({"g": ["a", "b"]}))
    with pytest.raises(DataError, match="'c'"):
        transformer.transform(pd.DataFrame({"g": ["c"]}))


def test_the_columns_of_an_array_are_numbered_from_one():
    transformer = FormulaTransformer("~ x1:x2 + twice(x1)", env={"twice": lambda x: 2 * x})
    assert_allclose(transformer.fit_transform([[1, 2], [3, 4]]), [[2, 2], [6, 12]])


def test_a_polars_frame_gives_the_same_columns():
    polars = pytest.importorskip("polars")
    frame = polars.DataFrame({"x": [1.0, 2.0], "g": ["a", "b"]})
    assert_allclose(FormulaTransformer().fit_transform(frame), [[1, 0], [2, 1]])


def test_an_offset_is_refused_rather_than_lost():
    with pytest.raises(FormulaError, match="offset"):
        FormulaTransformer("~ age + offset(educ)").fit(WAGES)
