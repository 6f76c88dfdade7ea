"""Plots name what a reader looks for, where it can be read."""

import numpy as np

from penreg import datasets, lasso, pca
from penreg.report import component_plots


def test_a_crowded_path_names_what_validation_chose():
    fit = lasso("wage ~ (educ + age + sex + union + south)^2 + sector", datasets.load("CPS85"))
    named = {text.get_text() for text in fit.plot("path").texts}
    chosen = fit.at("min").params.iloc[1:].abs().nlargest(15)
    assert len(named) == 15
    assert set(chosen[chosen > 0].index) <= named


def test_a_long_profile_has_names_on_its_axis():
    ax = pca(np.random.default_rng(1).normal(size=(10, 101))).plot("loadings")
    assert [label.get_text() for label in ax.get_xticklabels()][::5] == ["x1", "x51", "x101"]


def test_stacked_names_stay_inside_a_biplot():
    scores, names = np.array([[1.0, 1], [-1, -1]]), list("abcdefghijklmnopqrst")
    ax = component_plots.biplot(None, scores, np.full((20, 2), [0.01, 0.2]), names, ["1", "2"])
    assert max(text.get_position()[1] for text in ax.texts) < ax.get_ylim()[1]
