"""The summary of a least-squares fit, laid out as statsmodels lays out that of OLS."""

from typing import TYPE_CHECKING, Any

from penreg.report.summary import Summary
from penreg.report.tables import Column, Table, shown

if TYPE_CHECKING:
    from penreg.models.lm.results import LinearResults


def summarise(fit: "LinearResults") -> Summary:
    """Facts, coefficients, the residual tests if they are known, and the moves of `step`."""
    tables = [_coefficients(fit)]
    if tests := fit.residual_tests:
        names = ["Omnibus", "Jarque-Bera (JB)", "Durbin-Watson", "Skew", "Kurtosis"]
        values = [tests.omnibus, tests.jarque_bera, tests.durbin_watson, tests.skew, tests.kurtosis]
        p = [tests.omnibus_p, tests.jarque_bera_p, None, None, None]
        columns = [_fixed("statistic", values), _fixed("P", p)]
        tables.append(Table(names, columns, corner="Residuals"))
    if fit.moves:
        steps = fit.steps
        columns = [Column(head, steps[head].tolist()) for head in steps.columns[3:]]
        tables.append(Table(["start", *steps.step[1:]], columns, corner="Steps"))
    title = f"{'WLS' if fit.training.log_weights else 'OLS'} Regression Results"
    return Summary(title, _facts(fit), tables, fit.notes)


def _facts(fit: "LinearResults") -> list[tuple[str, Any]]:
    return [
        *fit.training.facts(),
        ("Df Residuals", fit.df_resid),
        ("Df Model", fit.df_model),
        ("Residual std. error", fit.scale**0.5),
        ("Log-Likelihood", fit.llf),
        ("R-squared", fit.rsquared),
        ("Adj. R-squared", fit.rsquared_adj),
        ("F-statistic", fit.fvalue),
        ("Prob (F-statistic)", fit.f_pvalue),
        ("AIC", fit.aic),
        ("BIC", fit.bic),
    ]


def _coefficients(fit: "LinearResults") -> Table:
    params, limits = fit.params, fit.conf_int().to_numpy()
    columns = [
        Column("coef", params.tolist()),
        Column("std err", fit.bse.tolist()),
        _fixed("t", fit.tvalues.tolist()),
        _fixed("P>|t|", fit.pvalues.tolist()),
        Column("[0.025", limits[:, 0].tolist()),
        Column("0.975]", limits[:, 1].tolist()),
    ]
    return Table(params.index, columns)


def _fixed(head: str, values: list[Any]) -> Column:
    """A column to three decimals."""
    texts = [f"{v:.3f}" if v is not None and abs(v) < 1e6 else shown(v) for v in values]
    return Column(head, values, texts)
