"""lm, step and regsubsets print what R prints for the same lines of reference/selection.R."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import penreg
from penreg import PenregError, PenregWarning, datasets
from penreg.r import (
    AIC,
    BIC,
    anova,
    coef,
    confint,
    extractAIC,
    fitted,
    lm,
    plot,
    predict,
    regsubsets,
    resid,
    step,
    summary,
    vif,
)
from penreg.r.objects import RSeries

R = json.loads((Path(__file__).parent / "reference/selection.json").read_text("utf-8"))
FOUR, THIRDS = "sat ~ expend + ratio + salary + frac", np.arange(50) % 3


def numbered(name):
    data = datasets.load(name)
    return data.set_axis(np.arange(len(data)) + 1)


sat, wages, players = map(numbered, ("SAT", "CPS85", "Hitters"))
x = sat[["expend", "ratio", "salary", "frac"]]


def large():
    return lm("sat ~ expend + frac", sat)


def fields(fit):
    table = summary(fit)
    return RSeries(np.concatenate([table[name] for name in ("rsq", "rss", "adjr2", "cp", "bic")]))


def dependent_fields():
    with pytest.warns(PenregWarning, match=r"dependencies found: I\(2 \* ratio\)"):
        return fields(regsubsets("sat ~ frac + ratio + I(2 * ratio)", sat))


PORTS = {
    "lm": lambda: lm("wage ~ educ + sector + I(2 * educ)", wages),
    "no coefficients": lambda: lm("sat ~ 0", sat),
    "summary": lambda: summary(large()),
    "weighted summary": lambda: summary(lm("wage ~ educ + I(2*educ) + sector", wages, None, "age")),
    "summary with missing rows": lambda: summary(lm("Salary ~ Hits - 1", players)),
    "summary with an offset": lambda: summary(lm("sat ~ frac + offset(10 * expend)", sat)),
    "summary of the mean": lambda: summary(lm("sat ~ 1", sat)),
    "summary of nothing": lambda: summary(lm("sat ~ 0", sat)),
    "summary of five rows": lambda: summary(lm("sat ~ frac", sat[:5])),
    "summary of two rows": lambda: summary(lm("sat ~ frac", sat[:2])),
    "summary with zero weights": lambda: summary(lm("sat ~ frac", sat, weights=THIRDS)),
    "extractAIC with zero weights": lambda: extractAIC(lm("sat ~ frac", sat, weights=THIRDS)),
    "fstatistic": lambda: summary(large()).fstatistic,
    "df": lambda: summary(large()).df,
    "cov.unscaled": lambda: summary(large())["cov.unscaled"],
    "anova": lambda: anova(lm("wage ~ educ * sex + sector", wages)),
    "nested anova": lambda: anova(lm("sat ~ 1", sat), lm("sat ~ frac", sat), large()),
    "confint": lambda: confint(large()),
    "one confint": lambda: confint(large(), 2, level=0.995),
    "AIC": lambda: RSeries(
        [AIC(large()), AIC(large(), k=3), BIC(large()), *extractAIC(large(), scale=1000, k=3)]
    ),
    "vif": lambda: vif(lm(FOUR, sat)),
    "gvif": lambda: vif(lm("wage ~ educ + sector + age", wages)),
    "fitted": lambda: fitted(lm("Salary ~ Hits", players)).head(6),
    "resid": lambda: resid(lm("sat ~ frac", sat, weights="ratio"), type="pearson").head(6),
    "predict": lambda: predict(large(), sat[:2], se_fit=True, interval="pred"),
    "backward": lambda: step(
        lm("wage ~ educ * sex + age + I(2 * age) + sector + south", wages)
    ).anova.drop(columns="Deviance"),
    "both": lambda: coef(step(lm("wage ~ 1", wages), "~ sex * educ + sector + age", k=np.log(534))),
    "by Cp": lambda: step(lm(FOUR, sat), {"lower": "~ ratio"}, scale=1000, steps=1).anova,
    "long formula": lambda: RSeries([step(lm("Salary ~ .", players), steps=1).rank]),
    "recoded": lambda: step(lm("wage ~ race + sex + age - 1", wages), k=100).anova,
    "regsubsets": lambda: regsubsets(FOUR, sat, nvmax=3, force_out="frac"),
    "nbest": lambda: summary(regsubsets(FOUR, data=sat, nbest=2)),
    "nbest fields": lambda: fields(regsubsets(FOUR, sat, nbest=2)),
    "nbest coef": lambda: coef(regsubsets(FOUR, sat, nbest=2), 4),
    "best only": lambda: summary(regsubsets(FOUR, sat, nbest=2), False, matrix_logical=True).outmat,
    "forced which": lambda: summary(regsubsets(FOUR, sat, force_in=1, force_out=0)).which,
    "forced fields": lambda: fields(regsubsets(FOUR, sat, force_in=1, force_out=0, method="back")),
    "weighted fields": lambda: fields(regsubsets(x, sat.sat, THIRDS)),
    "fields without an intercept": lambda: fields(regsubsets(x, sat.sat, intercept=False)),
    "dependent fields": dependent_fields,
}


def without_call(lines):
    """R's call quotes the caller's own variables, which a Python function cannot see."""
    text = "\n".join(line.rstrip() for line in lines)
    return re.sub(r"(?ms)^Call:.*?\)$", "Call", text).split("\n")


@pytest.mark.parametrize("name", PORTS)
def test_the_printout_is_that_of_r(name, capsys):
    print(PORTS[name]())
    assert without_call(capsys.readouterr().out.splitlines()) == without_call(R[name])


def test_a_call_shows_its_formula_and_breaks_where_r_would():
    assert large().call == "lm(formula = sat ~ expend + frac, data = data)"
    assert "Call: regsubsets.formula(sat ~ ., data, nvmax = 2)" in str(
        regsubsets("sat ~ .", x.assign(sat=sat.sat), nvmax=2)
    )
    lines = str(step(lm("Salary ~ .", players), steps=1, trace=0)).splitlines()
    assert lines[2] == "lm(formula = Salary ~ AtBat + Hits + HmRun + Runs + RBI + Walks + "


def test_exact_gives_the_results_of_penreg():
    pairs = [
        (lm(FOUR, sat, weights=THIRDS), penreg.lm(FOUR, sat, weights=THIRDS)),
        (step(lm(FOUR, sat), trace=0), penreg.step(FOUR, sat, direction="backward")),
        (regsubsets(FOUR, sat, nvmax=3, nbest=2), penreg.best_subset(FOUR, sat, max_size=3)),
    ]
    for fit, expected in pairs:
        assert fit.exact().summary().as_text() == expected.summary().as_text()
    assert "frac" not in regsubsets(FOUR, sat, force_out="frac").exact().at(3).selected


def test_with_forced_columns_an_id_is_still_a_size():
    fit = regsubsets(FOUR, sat, force_in=["salary", "ratio"])
    assert list(summary(fit).bic.index) == [3, 4]
    assert list(coef(fit, 3).index) == ["(Intercept)", "ratio", "salary", "frac"]
    with pytest.raises(PenregError, match="from 3 to 4"):
        coef(fit, 1)


def test_coefficients_belong_to_the_reported_subset_despite_a_dependent_column():
    with pytest.warns(PenregWarning, match="dependencies"):
        fit = regsubsets("sat ~ ratio + I(2 * ratio) + salary + frac", sat)
    held = summary(fit).which.loc[2]
    assert list(coef(fit, 2).index) == list(held.index[held]) == ["(Intercept)", "salary", "frac"]
    assert_allclose(coef(fit, 2), coef(lm("sat ~ salary + frac", sat)))


def test_several_sizes_give_a_column_each():
    fit, new = regsubsets(x, sat.sat), x.iloc[:3, ::-1].assign(frac=[1, np.nan, 3])
    assert coef(fit, [1, 2]).loc["expend"].tolist() == [0, pytest.approx(12.286518)]
    assert_allclose(predict(fit, new, id=[1, 2])[2], predict(large(), new))
    assert_allclose(predict(fit, id=2), fitted(large()))


def test_the_map_of_subsets_has_the_best_on_top():
    fit = regsubsets("Salary ~ .", players)
    ax = plot(fit, scale="bic", main="BIC")
    shades = ax.images[0].get_array()
    assert np.array_equal(shades[-1] == 1, summary(fit).which.loc[6])
    assert [tick.get_text() for tick in ax.get_yticklabels()][::7] == ["-91", "-150"]


def test_residual_plots_go_by_the_numbers_of_r():
    assert plot(large(), which=2).get_title() == "Q-Q Residuals"
    assert plot(large()).shape == (2, 2)
    assert plot(large(), [1, 5])[0, 1].get_title() == "Residuals vs Leverage"


def test_step_starts_from_the_terms_that_were_fitted():
    data = x.assign(sat=sat.sat)
    fit = lm("sat ~ .", data)
    data["math"] = sat.math
    assert fit.formula == FOUR
    assert "math" not in step(fit, trace=0).formula


def test_fits_may_stand_for_the_formulas_of_a_scope():
    empty, full = lm("sat ~ 1", sat), lm("sat ~ .", x.assign(sat=sat.sat))
    for scope in (full, {"lower": empty, "upper": full}):
        assert step(empty, scope, direction="forward", trace=0).formula == "sat ~ frac + expend"


def test_step_warns_where_r_would_stop_or_do_nothing():
    holed = sat.assign(frac=sat.frac.mask(sat.index < 4))
    with pytest.warns(PenregWarning, match="3 rows lack a variable"):
        assert len(fitted(step(lm("sat ~ expend", holed), "~ . + frac", trace=0))) == 47
    with pytest.warns(PenregWarning, match="nothing to add"):
        assert step(lm("sat ~ 1", sat), "sat ~ .", trace=0).formula == "sat ~ 1"


def test_doubtful_results_are_warned_of():
    with pytest.warns(PenregWarning, match="different numbers of rows"):
        assert list(AIC(large(), lm(FOUR, sat[1:]))["df"]) == [4, 6]
    with pytest.warns(PenregWarning, match="exact up to rounding"):
        summary(lm("sat ~ math + verbal", sat))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: lm(FOUR, sat, na_action="na.exclude"),
            "does not support the argument 'na_action'",
        ),
        (lambda: lm(FOUR), "needs data"),
        (lambda: predict(large(), type="terms"), "does not support type"),
        (lambda: plot(large(), which=4), "1, 2, 3 and 5"),
        (lambda: confint(large(), "frak"), "Did you mean 'frac'"),
        (lambda: anova(large(), test="Chisq"), "does not support test"),
        (lambda: step(FOUR), "result of penreg.r's lm"),
        (lambda: regsubsets(FOUR, sat, method="seqrep"), "swap"),
        (lambda: regsubsets(FOUR, sat, method="forward", nbest=2), "nbest above 1"),
        (lambda: regsubsets(FOUR, sat, force_in=0, force_out="expend"), "in both"),
        (lambda: regsubsets(FOUR, sat, force_in=[0, 1], nvmax=2), "count towards nvmax"),
        (lambda: regsubsets(x), "a matrix x and its y"),
        (lambda: coef(regsubsets(FOUR, sat)), "id, the size"),
    ],
)
def test_what_is_not_supported_or_not_valid_is_refused(call, message):
    with pytest.raises(PenregError, match=message):
        call()
