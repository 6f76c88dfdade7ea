"""The printouts, fields and predictions of glmnet and cv_glmnet, against R's."""

import json
import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from penreg import PenregWarning, datasets
from penreg.r import coef, cv_glmnet, glmnet, model_matrix, plot, predict

R = json.loads((Path(__file__).parent / "reference/glmnet.json").read_text())
CPS = datasets.load("CPS85")
X = model_matrix("~ educ + exper + south + union + married", CPS).iloc[:, 1:]
NEW, FOLDS, EXPOSURE = X.iloc[:3], np.arange(len(X)) % 5, np.log(CPS.age)


@pytest.fixture(scope="module")
def fits():
    return SimpleNamespace(
        gaussian=glmnet(X, CPS.wage, nlambda=8),
        binomial=glmnet(X, CPS.sex, "binomial", nlambda=8),
        poisson=glmnet(X, CPS.wage.round(), "poisson", offset=EXPOSURE, nlambda=8),
        multinomial=glmnet(X, CPS.race, "multinomial", nlambda=8),
        relaxed=glmnet(X, CPS.wage, nlambda=8, relax=True),
        cv=cv_glmnet(X, CPS.wage, foldid=FOLDS, keep=True),
        cv_relaxed=cv_glmnet(X, CPS.wage, foldid=FOLDS, relax=True),
    )


PRINTED = {
    "gaussian": lambda f: f.gaussian,
    "binomial": lambda f: f.binomial,
    "poisson": lambda f: f.poisson,
    "multinomial": lambda f: f.multinomial,
    "relaxed": lambda f: f.relaxed,
    "cv": lambda f: f.cv,
    "cv relaxed": lambda f: f.cv_relaxed,
    "cv auc": lambda f: cv_glmnet(X, CPS.sex, family="binomial", type_measure="auc", foldid=FOLDS),
    "cv poisson": lambda f: cv_glmnet(X, CPS.wage.round(), family="poisson", foldid=FOLDS),
    "cv multinomial": lambda f: cv_glmnet(X, CPS.race, family="multinomial", foldid=FOLDS),
    "coef at two": lambda f: coef(f.gaussian, s=[1, 0.1]),
    "coef of cv": lambda f: coef(f.cv, s="lambda.min"),
    "coef of multinomial": lambda f: coef(f.multinomial, s=0.01),
    "predict of cv": lambda f: predict(f.cv, NEW.set_axis([1, 2, 3])),
    "predict class": lambda f: predict(f.binomial, NEW.set_axis([1, 2, 3]), s=0.01, type="class"),
}
VALUES = {
    "exact refit": lambda f: coef(f.gaussian, s=0.7, exact=True, x=X, y=CPS.wage),
    "whole path": lambda f: predict(f.gaussian, NEW),
    "binomial link": lambda f: predict(f.binomial, NEW, s=0.01),
    "binomial response": lambda f: predict(f.binomial, NEW, s=[0.02, 0.01], type="response"),
    "poisson response": lambda f: predict(f.poisson, NEW, 0.1, "response", newoffset=EXPOSURE[:3]),
    "multinomial response": lambda f: predict(f.multinomial, NEW, [0.02, 0.01], "response"),
    "multinomial a0": lambda f: f.multinomial.a0,
    "multinomial dfmat": lambda f: f.multinomial.dfmat,
    "nonzero": lambda f: predict(f.gaussian, s=1, type="nonzero") + 1,
    "relaxed blend": lambda f: coef(f.relaxed, s=0.7, gamma=0.25),
    "relaxed choice": lambda f: predict(f.cv_relaxed, NEW, s="lambda.min"),
    "held out": lambda f: f.cv.fit_preval[:3],
    "cvup": lambda f: f.cv["cvup"],
    "control": lambda f: glmnet(X, CPS.wage, control={"thresh": 1e-3, "fdev": 0.01}).dev_ratio,
}


def without_call(lines):
    """R quotes the caller's own code, which a Python function cannot see."""
    text = "\n".join(line.rstrip() for line in lines)
    return re.sub(r"Call:.*?\)$", "Call:", text, flags=re.DOTALL | re.MULTILINE).strip()


@pytest.mark.parametrize("name", PRINTED)
def test_the_printout_is_that_of_r(fits, name):
    assert without_call(str(PRINTED[name](fits)).splitlines()) == without_call(R["printed"][name])


@pytest.mark.parametrize("name", VALUES)
def test_the_values_are_those_of_r(fits, name):
    ours = np.asarray(VALUES[name](fits))
    np.testing.assert_allclose(ours, np.squeeze(R["values"][name]), rtol=1e-9, atol=1e-11)


@pytest.mark.parametrize(("limit", "value"), [("maxit", 30), ("pmax", 2)])
def test_a_limit_ends_the_path_where_it_does_in_r(limit, value):
    with pytest.warns(PenregWarning, match="The path ends before lambda number"):
        fit = glmnet(X, CPS.wage, **{limit: value})
    assert [fit.jerr, *fit.dim] == R["values"][limit]


def test_the_call_is_shown_in_the_spelling_of_r():
    fit = glmnet(X, CPS.wage, standardize=False, lambda_min_ratio=0.1, alpha=0)
    assert fit.call == (
        "glmnet(x = x, y = y, alpha = 0, lambda.min.ratio = 0.1, standardize = FALSE)"
    )


def test_a_path_is_plotted_against_minus_log_lambda(fits):
    ax = plot(fits.gaussian, label=True)
    curves = np.array(ax.collections[0].get_segments())
    np.testing.assert_allclose(curves[0, :, 0], -np.log(fits.gaussian.lambda_))
    np.testing.assert_allclose(curves[..., 1], fits.gaussian.beta)
    assert [text.get_text() for text in ax.texts] == list("12345")


def test_a_path_can_be_plotted_against_its_norm_or_its_fit(fits):
    fit = fits.binomial
    for xvar, expected in ("norm", fit.beta.abs().sum()), ("dev", fit.dev_ratio):
        curve = plot(fit, xvar).collections[0].get_segments()[0]
        np.testing.assert_allclose(curve[:, 0], expected)


def test_a_multinomial_path_has_a_plot_for_each_class(fits):
    labels = [ax.get_ylabel() for ax in plot(fits.multinomial)]
    assert labels == ["Coefficients: Response NW", "Coefficients: Response W"]


def test_the_validation_plot_marks_both_choices(fits):
    *_, points, best, one_se = plot(fits.cv, sign_lambda=1).lines
    np.testing.assert_allclose(points.get_ydata(), fits.cv.cvm)
    marked = np.exp([best.get_xdata()[0], one_se.get_xdata()[0]])
    np.testing.assert_allclose(marked, [fits.cv.lambda_min, fits.cv.lambda_1se])


def test_a_relaxed_validation_plot_has_a_curve_for_each_gamma(fits):
    legend = plot(fits.cv_relaxed).get_legend()
    assert [text.get_text() for text in legend.texts] == ["0", "0.25", "0.5", "0.75", "1"]
