import numpy as np
import pytest
from numpy.testing import assert_allclose

from penreg import PCR, DataError, PenregError, PenregWarning, datasets, pcr, plsr


@pytest.fixture(scope="module")
def fit():
    return pcr("Salary ~ .", datasets.load("Hitters"), scale=True)


def test_the_default_is_the_least_error_and_at_moves_from_it(fit):
    cv = fit.cv
    assert fit.ncomp == cv["mean"].idxmin()
    assert fit.at("1se").ncomp == (cv["mean"] <= cv.loc[fit.ncomp].sum()).idxmax()
    assert_allclose(fit.at(3).params, fit.path.loc[3])
    assert_allclose(fit.at(0).fittedvalues, fit.at(0).params.iloc[0])
    assert list(fit.rmsep.columns) == ["CV", "adjCV"]
    assert list(fit.rmsep.index) == list(range(20))


def test_without_validation_there_is_a_path_and_no_choice(hitters):
    fit = plsr("Salary ~ .", hitters, cv=None)
    assert "VALIDATION" not in fit.summary().as_text()
    for ask, message in (lambda: fit.params, "at()"), (lambda: fit.rmsep, "cv=None"):
        with pytest.raises(PenregError, match=message):
            ask()
    assert plsr("Salary ~ .", hitters, cv=None, ncomp=4).ncomp == 4


def test_the_summary_wraps_at_a_width_and_a_notebook_gets_its_tables(fit):
    assert max(map(len, fit.summary(width=50).as_text().splitlines())) <= 50
    html = fit.summary()._repr_html_()
    assert all(part in html for part in ("VALIDATION: RMSEP", "352.5", "% variance", "38.31"))


def test_new_rows_are_matched_by_name_and_a_gap_spoils_only_its_row(fit, hitters):
    new = hitters.iloc[:3, ::-1].drop(columns="Salary").assign(Hits=[np.nan, *hitters.Hits[1:3]])
    for found, wanted in (fit.predict(new), fit.fittedvalues), (fit.transform(new), fit.scores):
        assert found.index.equals(new.index)
        assert np.isnan(found.iloc[0]).all()
        assert_allclose(found[1:], wanted[1:3])


def test_a_minimum_at_the_last_component_tried_is_pointed_out(hitters):
    with pytest.warns(PenregWarning, match="least at the last component tried, 1"):
        plsr("Salary ~ .", hitters, ncomp=1)


def test_more_components_than_the_folds_can_fit_are_reduced(sets):
    with pytest.warns(PenregWarning, match="reduced to 20"):
        assert len(pcr("y ~ x", sets["wide"], ncomp=23).path) == 21


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("Salary ~ .", {"ncomp": 20}, "at most 19"),
        ("Salary ~ .", {"ncomp": 2.5}, "whole number"),
        ("Salary ~ .", {"scale": "yes"}, "True or False"),
        ("Salary ~ 1", {}, "no predictors"),
        ("Salary ~ I(0 * Hits)", {}, "Every column is constant"),
        ("Salary ~ Hits", {"subset": [0, 1], "cv": "loo"}, "two training rows"),
    ],
)
def test_an_impossible_fit_is_refused(formula, options, message, hitters):
    with pytest.raises(PenregError, match=message):
        pcr(formula, hitters, **options)


@pytest.mark.parametrize(("theirs", "ours"), [("validation", "cv"), ("n_components", "ncomp")])
def test_another_tools_keyword_is_translated(theirs, ours, hitters):
    with pytest.raises(TypeError, match=f"'{ours}'"):
        pcr("Salary ~ .", hitters, **{theirs: 2})


def test_scores_are_not_read_from_an_array_edited_since_the_fit(sets):
    x = sets["collinear"]["x"].copy()
    fit = PCR(sets["collinear"]["y"], x).fit(None)
    x[0] += 1
    with pytest.raises(DataError, match="edited"):
        _ = fit.scores


def test_the_validation_plot_draws_each_measure(fit):
    for measure, values in ("rmsep", fit.rmsep), ("MSEP", fit.msep):
        lines = fit.plot("validation", measure=measure).lines
        assert_allclose([line.get_ydata() for line in lines[:2]], values.T)
    variance = (fit.fittedvalues + fit.resid).var(ddof=0)
    assert_allclose(fit.plot(measure="R2").lines[0].get_ydata(), 1 - fit.msep.CV / variance)


def test_the_other_plots_draw_their_tables(fit):
    assert_allclose(
        fit.plot("scores", comps=[1, 3]).lines[-1].get_xydata(), fit.scores.iloc[:, [0, 2]]
    )
    assert_allclose(fit.plot("loadings", comps=4).lines[-1].get_ydata(), fit.loadings["Comp 4"])
    assert_allclose(fit.plot("prediction").lines[0].get_ydata(), fit.fittedvalues)
    assert_allclose(
        sorted(bar.get_width() for bar in fit.plot("coef").patches), sorted(fit.params[1:])
    )
    with pytest.raises(PenregError, match="'validation'"):
        fit.plot("scree")


def test_with_a_single_split_even_the_mean_is_scored_on_its_test_rows(hitters):
    fit = pcr("Salary ~ .", hitters, cv=[(np.arange(200), np.arange(200, 263))])
    wanted = ((hitters.Salary[200:] - hitters.Salary[:200].mean()) ** 2).mean()
    assert_allclose([fit.msep.CV[0], fit.cv["mean"][0]], wanted)
