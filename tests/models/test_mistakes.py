"""What users of R, statsmodels and scikit-learn try first is met with what to write instead."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from penreg import (
    DataError,
    Lasso,
    PenregError,
    PenregWarning,
    anova,
    best_subset,
    compare,
    datasets,
    lasso,
    lm,
    pca,
    pcr,
    r,
    step,
    vif,
)

SAT = datasets.load("SAT")
FORMULA = "sat ~ expend + frac"
X, Y = SAT[["expend", "frac"]], SAT["sat"]
TEXT = SAT[["state", "frac"]]


@pytest.mark.parametrize(
    ("make", "name", "advice"),
    [
        (lambda: lm(FORMULA, SAT), "fit", "already fitted"),
        (lambda: lm(FORMULA, SAT), "get_influence", r"to_statsmodels\(\).get_influence"),
        (lambda: lm(FORMULA, SAT), "steps", "Only a result of step"),
        (lambda: lasso(FORMULA, SAT), "coef_", "called 'params'"),
        (lambda: lasso(FORMULA, SAT), "pvalues", "selected or shrunk"),
        (lambda: lasso(FORMULA, SAT), "nonsense", "no attribute 'nonsense'$"),
        (lambda: pca(X), "rotation", "called 'loadings'"),
        (lambda: Lasso(Y, X), "summary", r"fit\(\) returns a result"),
        (lambda: r.lm(FORMULA, SAT), "summary", r"write summary\(fit\)"),
        (lambda: r.glmnet(X, Y), "save", r"exact\(\).save"),
    ],
)
def test_a_missing_attribute_says_what_to_use(make, name, advice):
    with pytest.raises(AttributeError, match=advice):
        getattr(make(), name)
    assert not hasattr(pickle.loads(pickle.dumps(make())), name)


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda: lasso(FORMULA, SAT, na_action="na.omit"), "always dropped"),
        (lambda: lasso(x=X, y=Y), r"Lasso\(y, x\)"),
        (lambda: lm(FORMULA, SAT, family="binomial"), "lam=0 gives R's glm"),
        (lambda: Lasso(Y, X, nfolds=3), r"'cv', and goes to fit\(\)"),
        (lambda: Lasso(Y, X).fit(lam=1), "its constructor"),
        (lambda: lm(FORMULA, SAT).predict(newdata=SAT), "called 'data'"),
        (lambda: lm(FORMULA, SAT).plot(which=1), "called 'kind'"),
        (lambda: lm(FORMULA, SAT).conf_int(level=0.9), "1 - level"),
        (lambda: anova(lm(FORMULA, SAT), typ=2), "sequential"),
        (lambda: pcr(FORMULA, SAT).at(ncomp=1), "value alone"),
        (lambda: best_subset(FORMULA, SAT).predict(SAT, id=1), "Choose the model first"),
        (lambda: r.glmnet(X, Y, **{"lambda": 1}), r"Did you mean 'lambda_'\?"),
    ],
)
def test_another_tools_keyword_says_what_to_write(call, advice):
    with pytest.raises(TypeError, match=advice):
        call()


@pytest.mark.parametrize(
    ("call", "advice"),
    [
        (lambda: pca(TEXT), "'state' of x holds text"),
        (lambda: r.prcomp(TEXT), "'state' of x holds text"),
        (lambda: r.glmnet(TEXT, Y), "'state' of x holds text"),
        (lambda: r.regsubsets(TEXT, Y), "'state' of x holds text"),
        (lambda: r.glmnet(X, Y.to_numpy()[1:]), "^y has 49 entries"),
        (lambda: r.glmnet(FORMULA, SAT), "model_matrix makes one"),
        (lambda: Lasso(Y, X).fit(X, Y), "takes folds, not data"),
        (lambda: Lasso(Y, X).fit().predict(np.ones((2, 3))), "column of ones"),
        (lambda: lm(FORMULA, SAT).predict(X.to_numpy()), "frame or a dict, not an array"),
        (lambda: lasso(FORMULA, SAT, cv="LOO"), "'loo' or None"),
        (lambda: lasso(FORMULA, SAT, family=type("Binomial", (), {})()), "family='binomial'"),
        (lambda: lm("sat ~ center(frac)", SAT), "scale = FALSE"),
        (lambda: step(lm(FORMULA, SAT), SAT), "not a fit"),
        (lambda: anova(r.lm(FORMULA, SAT)), r"its exact\(\)"),
        (lambda: vif(X), r"vif\('~ \.', frame\)"),
        (lambda: lm(FORMULA, SAT, offset=np.ones((50, 2))), "offset has 2 columns"),
    ],
)
def test_a_mistaken_value_is_refused_in_the_callers_words(call, advice):
    with pytest.raises(PenregError, match=advice):
        call()


@pytest.mark.parametrize("method", [lm, lasso, best_subset, step, compare, r.lm])
@pytest.mark.parametrize("offset", ["expend", "expend + 0.1"])
def test_an_offset_that_explains_everything_is_refused(method, offset):
    with pytest.raises(DataError, match="less its offset, is the same"):
        method(f"expend ~ frac + ratio + offset({offset})", SAT)


def test_a_dask_frame_needs_a_formula_and_something_to_explain():
    frame = pytest.importorskip("dask.dataframe").from_pandas(SAT, npartitions=2)
    with pytest.raises(DataError, match=r"exog is a Dask collection.*formula"):
        Lasso(Y, frame[["expend", "frac"]]).fit()
    with pytest.raises(DataError, match="less its offset, is the same"):
        lm("sat ~ frac + offset(sat)", frame)


def test_importing_penreg_is_enough_to_reach_its_r_door():
    code = "import penreg; penreg.r.glmnet; assert not hasattr(penreg, 'glmnet')"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_dates_left_as_text_bring_a_warning():
    days = pd.date_range("2020-01-01", periods=25).strftime("%Y-%m-%d").repeat(2)
    with pytest.warns(PenregWarning, match="day holds dates as text"):
        lm("sat ~ day", SAT.assign(day=days))
    assert lm("sat ~ factor(day)", SAT.assign(day=days)).df_model == 24


def test_selected_names_the_nonzero_slopes():
    wages = datasets.load("CPS85")
    fit = lasso("wage ~ age * educ * sex", wages)
    assert fit.at("min").at().selected == ["educ", "age:educ", "age:educ:sexM"]
    assert fit.at(100).selected == []
    classes = lasso("sector ~ wage + educ + south", wages, family="multinomial", lam=0.05)
    assert classes.selected == ["wage", "educ"]


def test_the_empty_subset_prints_an_adjusted_r2_of_zero():
    hitters = datasets.load("Hitters")
    found = [best_subset("Hits ~ Runs", hitters.head(n)).criteria.adjr2[0] for n in range(20, 40)]
    assert found == pytest.approx([0] * 20, abs=0)
