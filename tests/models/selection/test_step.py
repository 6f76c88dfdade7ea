import numpy as np
import pytest
from numpy.testing import assert_allclose

from penreg import PenregError, lm, step


def test_the_result_is_the_lm_of_the_chosen_formula(wages):
    fit = step("log(wage) ~ poly(age, 2) + educ * sex + race + offset(exper / 100)", wages)
    again = lm(fit.formula, wages)
    assert "offset(exper/100)" in fit.formula
    assert_allclose(fit.conf_int(), again.conf_int())
    assert fit.steps.rss.iloc[-1] == pytest.approx(again.ssr)
    assert "chosen by AIC" in str(fit.summary())
    assert not hasattr(again, "steps")


def test_new_rows_need_only_the_chosen_variables(sat):
    fit = step("sat ~ expend + ratio + frac", sat)
    assert_allclose(fit.predict(sat[["frac", "expend"]]), fit.fittedvalues)


def test_forward_without_a_scope_starts_from_the_intercept(players):
    plain = step("Salary ~ .", players, direction="forward")
    spelt = step("Salary ~ 1", players, direction="forward", scope="~ .")
    assert plain.steps.step.tolist()[:3] == ["", "+ CRBI", "+ Hits"]
    assert plain.steps.equals(spelt.steps)


def test_rows_are_fixed_once_over_the_whole_scope(sat):
    holed = sat.assign(ratio=sat.ratio.mask(sat.index < 7))
    fit, complete = (
        step("sat ~ expend", data, scope="~ . + frac + ratio", criterion="bic")
        for data in (holed, holed.dropna())
    )
    assert "ratio" not in fit.formula
    assert fit.steps.equals(complete.steps)
    assert_allclose(fit.params, complete.params)
    assert "ratio: 7" in fit.notes[0]


def test_weights_and_a_subset_follow_their_rows(wages):
    weights, rows = (wages.age % 3)[::-1], wages.educ > 9
    fit = step("wage ~ educ + race + sex + married", wages, weights=weights, subset=rows)
    assert_allclose(fit.params, lm(fit.formula, wages[rows], weights=weights[rows[::-1]]).params)


def test_an_exact_fit_is_pruned_to_the_terms_that_it_needs(sat):
    assert step("sat ~ frac + math + ratio + verbal", sat).formula == "sat ~ math + verbal"


def test_with_more_columns_than_rows_only_a_small_start_will_do(simulate):
    data = simulate(12, 30)
    assert step("y ~ .", data, direction="forward").df_resid >= 1
    with pytest.raises(PenregError, match="direction='forward'"):
        step("y ~ .", data)


def test_the_units_of_a_column_do_not_matter(players):
    wild = players.assign(Hits=players.Hits + 1e9, Runs=players.Runs * 1e-12)
    moves = [step("Salary ~ .", data).steps for data in (wild, players)]
    assert moves[0].step.equals(moves[1].step)
    assert_allclose(moves[0].aic, moves[1].aic)


def test_awkward_names_survive_the_rewritten_formula(sat):
    data = sat.rename(columns={"frac": "% taking", "sat": "mean score"})
    fit = step("`mean score` ~ `% taking` + ratio + (expend > 5.123456789012345678)", data)
    assert fit.params.index[1] == "`% taking`"
    assert np.isfinite(fit.predict(data)).all()


def test_a_column_of_names_reached_by_the_dot_is_refused(sat):
    with pytest.raises(PenregError, match=r"\. - state"):
        step("sat ~ .", sat.assign(state=sat.state.astype(str)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scope": "~ ratio + salary"}, "largest model of scope lacks"),
        ({"scope": ("~ ratio", "~ . + ratio")}, "starting model lacks"),
        ({"scope": ["frac", "ratio", "salary"]}, "scope must be"),
        ({"scope": "~ . + rato"}, "Did you mean 'ratio'"),
        ({"direction": "backwards"}, "Did you mean 'backward'"),
        ({"criterion": "cp"}, "criterion must be"),
    ],
)
def test_bad_arguments(sat, options, message):
    with pytest.raises(PenregError, match=message):
        step("sat ~ frac", sat, **options)
