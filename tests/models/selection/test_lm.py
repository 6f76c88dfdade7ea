import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from penreg import PenregError, PenregWarning, anova, lm, load
from penreg.core.moments import Moments
from penreg.models.lm import fit_linear
from penreg.models.training import Training


def test_a_weight_of_two_gives_the_coefficients_of_a_repeated_row(sat):
    times = 1 + np.arange(50) % 2
    repeated = sat.iloc[np.repeat(np.arange(50), times)]
    assert_allclose(lm("sat ~ frac", sat, weights=times).params, lm("sat ~ frac", repeated).params)


def test_rows_of_weight_zero_count_nowhere(sat):
    weights = np.arange(50) % 3
    fit = lm("sat ~ frac", sat, weights=weights)
    dropped = lm("sat ~ frac", sat[weights > 0], weights=weights[weights > 0])
    assert (fit.nobs, fit.df_resid) == (33, 31)
    assert_allclose([fit.bic, *fit.bse], [dropped.bic, *dropped.bse])


def test_an_offset_may_be_a_term_a_column_or_values(sat):
    term = lm("sat ~ frac + offset(math)", sat)
    named, given = (lm("sat ~ frac", sat, offset=offset) for offset in ("math", sat.math))
    assert_allclose(named.predict(sat), term.fittedvalues)
    assert_allclose(given.predict(sat, offset=sat.math), term.fittedvalues)


def test_constant_and_repeated_columns_get_nan_and_are_named(sat):
    data = sat.assign(tenth=0.1, copy=sat.frac)
    fit = lm("sat ~ tenth + frac + copy + ratio", data, weights="expend")
    assert fit.params.isna().tolist() == fit.bse.isna().tolist() == [0, 1, 0, 1, 0]
    assert_allclose(fit.params.dropna(), lm("sat ~ frac + ratio", sat, weights="expend").params)
    assert "constant: tenth" in fit.notes[0]
    assert "earlier columns: copy" in fit.notes[1]


def test_new_rows_that_break_a_dependence_are_warned_of(sat):
    fit = lm("sat ~ math + verbal + total", sat.assign(total=sat.math + sat.verbal, sat=sat.frac))
    assert fit.predict({"math": [500], "verbal": [400], "total": [900]}).notna().all()
    with pytest.warns(PenregWarning, match="could not estimate total"):
        fit.predict({"math": [500], "verbal": [400], "total": [800]})


@pytest.mark.parametrize(("shift", "factor"), [(1e9, 1), (0, 1e-12), (0, 1e15)])
def test_the_units_of_a_column_do_not_matter(sat, shift, factor):
    tame = lm("sat ~ frac + expend", sat)
    wild = lm("sat ~ frac + expend", sat.assign(frac=sat.frac * factor + shift))
    assert_allclose(wild.tvalues[1:], tame.tvalues[1:], rtol=1e-9)
    bands = [fit.predict(interval="prediction") for fit in (wild, tame)]
    assert_allclose(*bands, rtol=1e-8)


def test_more_columns_than_rows_fit_exactly_without_inference(simulate):
    data = simulate(6, 10)
    fit = lm("y ~ .", data)
    assert fit.params.notna().tolist() == [True] * 6 + [False] * 5
    assert_allclose(fit.fittedvalues, data.y)
    assert fit.bse.isna().all()
    assert "as many coefficients as rows" in " ".join(fit.notes)
    assert "nan" in fit.summary().as_text()


def test_models_without_slopes(sat):
    mean, nothing = lm("sat ~ 1", sat), lm("sat ~ 0", sat)
    assert_allclose([*mean.params, *mean.bse], [sat.sat.mean(), sat.sat.sem()])
    assert mean.rsquared == nothing.rsquared == 0
    assert nothing.predict(sat).eq(0).all()
    assert all("Df Model" in str(fit.summary()) for fit in (mean, nothing))


def test_a_constant_response_is_refused(sat):
    with pytest.raises(PenregError, match="nothing to explain"):
        lm("one ~ frac", sat.assign(one=1))


@pytest.mark.parametrize("formula", ["y ~ .", "y ~ . - 1", "y ~ . + I(x0 + x1)"])
def test_moments_alone_give_the_same_inference(simulate, formula):
    fit = lm(formula, simulate(4000, 9))
    design = fit.training.design
    brief = fit_linear(Training(design.spec, design.tally), Moments.of(design.rows))
    assert_allclose(brief.conf_int(), fit.conf_int(), rtol=1e-8)
    assert "Durbin-Watson" not in str(brief.summary())


def test_statsmodels_gets_the_same_fit(wages):
    fit = lm("wage ~ educ + I(2 * educ) + sex", wages, weights="age")
    theirs = fit.to_statsmodels()
    assert_allclose(theirs.conf_int(), fit.conf_int().dropna())
    assert_allclose([theirs.rsquared_adj, theirs.aic + 2], [fit.rsquared_adj, fit.aic])
    assert_allclose(theirs.cov_params(), fit.cov_params().dropna(how="all").dropna(axis=1))
    assert np.isfinite(theirs.HC3_se).all()


def test_a_prediction_with_a_missing_value_is_nan_in_that_row_only(sat):
    new = pd.DataFrame({"frac": [10, np.nan, 30], "w": [1, 1, 4]}, index=["c", "a", "c"])
    bands = lm("sat ~ frac", sat).predict(new, interval="prediction", weights="w")
    assert list(bands.index) == ["c", "a", "c"]
    assert bands.isna().sum(axis=1).tolist() == [0, 3, 0]
    assert (bands.upr - bands.lwr).iloc[2] < 0.55 * (bands.upr - bands.lwr).iloc[0]


def test_a_weighted_fit_asks_for_the_weights_of_new_rows(sat):
    with pytest.warns(PenregWarning, match="new rows' weights"):
        lm("sat ~ frac", sat, weights="ratio").predict(sat, interval="prediction")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"interval": "confidense"}, "Did you mean 'confidence'"),
        ({"interval": "confidence", "level": 95}, "between 0 and 1"),
        ({"weights": 2}, "only affect"),
        ({"interval": "prediction", "weights": -np.ones(50)}, "not negative"),
        ({"interval": "prediction", "weights": "wt"}, "not a column"),
    ],
)
def test_bad_arguments_of_predict(sat, options, message):
    with pytest.raises(PenregError, match=message):
        lm("sat ~ frac", sat).predict(sat, **options)


def test_the_residual_plots_show_the_influence_that_statsmodels_finds(sat):
    fit = lm("sat ~ frac + expend", sat.set_index("state"))
    grid, influence = fit.plot(), fit.to_statsmodels().get_influence()
    assert grid.shape == (2, 2)
    assert_allclose(grid[0, 0].lines[0].get_data(), [fit.fittedvalues, fit.resid])
    points = [influence.hat_matrix_diag, influence.resid_studentized_internal]
    assert_allclose(grid[1, 1].lines[0].get_data(), points)
    assert "West Virginia" in [text.get_text() for text in grid[0, 0].texts]
    ax = plt.subplots()[1]
    assert fit.plot("qq", ax) is ax
    with pytest.raises(PenregError, match="4 Axes"):
        fit.plot(ax=ax)


def test_anova_refuses_fits_that_do_not_compare(sat):
    fit = lm("sat ~ frac", sat)
    for other, message in [
        (lm("math ~ frac", sat), "different responses"),
        (lm("sat ~ frac + ratio", sat[1:]), "different rows"),
        (lm("sat ~ frac + ratio", sat, weights="ratio"), "different weights"),
        (sat, "not DataFrame"),
    ]:
        with pytest.raises(PenregError, match=message):
            anova(fit, other)
    with pytest.warns(PenregWarning, match="not nested"):
        anova(fit, lm("sat ~ ratio + salary", sat))


def test_anova_checks_fits_that_hold_no_rows(sat, tmp_path):
    def loaded(formula, data):
        lm(formula, data).save(tmp_path / "fit")
        return load(tmp_path / "fit")

    small, large = "sat ~ frac", "sat ~ ratio + frac"
    expected = anova(lm(small, sat), lm(large, sat))
    assert_allclose(anova(loaded(small, sat), loaded(large, sat[::-1])), expected)
    with pytest.raises(PenregError, match="different rows"):
        anova(loaded(small, sat[:25]), loaded(large, sat[25:]))
    with pytest.warns(PenregWarning, match="not nested"):
        anova(loaded(small, sat), loaded("sat ~ ratio + salary", sat))


def test_predict_refuses_an_offset_without_new_rows(sat):
    fit = lm("sat ~ frac", sat, offset=sat.expend)
    with pytest.raises(PenregError, match="offset is for new rows"):
        fit.predict(offset=sat.ratio)


def test_predict_gives_our_name_for_newdata(sat):
    with pytest.raises(TypeError, match="Here it is called 'data'"):
        lm("sat ~ frac", sat).predict(newdata=sat)
