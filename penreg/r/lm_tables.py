"""R's functions of a linear model: tests, intervals, criteria and variance inflation."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from penreg.core import checks
from penreg.core.errors import PenregError, suggestion, warn
from penreg.models.anova import anova as variance_table
from penreg.models.lm import LinearResults
from penreg.models.lm.inference import share
from penreg.models.vif import vif as inflation
from penreg.r.arguments import r_function, unsupported
from penreg.r.calls import deparsed
from penreg.r.lm_fit import Lm, linear
from penreg.r.objects import RFrame, RSeries
from penreg.r.state import settings
from penreg.report import rformat
from penreg.tuning.criteria import Criteria


class Anova(RFrame):
    """A table that prints as R's class ``anova`` does, under ``attrs["heading"]``."""

    def _text(self) -> str:
        heads, now = list(map(str, self.columns)), settings()
        if not heads or any(dtype.kind not in "iuf" for dtype in self.dtypes):
            return super()._text()
        tests = [j for j, head in enumerate(heads) if head in ("F", "F value", "Cp")]
        return self.attrs.get("heading", "") + rformat.coefmat_text(
            self,
            max(now.digits - 2, 3),
            width=now.width,
            estimates=(),
            tests=tests,
            zap=[j for j, head in enumerate(heads) if j not in tests and head != "Pr(>F)"],
            pvalues=heads[-1] == "Pr(>F)",
            na="",
        )


@r_function
def anova(fit: Lm, /, *others: Lm, test: str = "F") -> Anova:
    """R's ``anova``: test a fit's terms in turn, or compare nested fits.

    Examples
    --------
    >>> from penreg import datasets
    >>> from penreg.r import anova, lm
    >>> anova(lm("sat ~ ratio", datasets.load("SAT")))
    Analysis of Variance Table
    <BLANKLINE>
    Response: sat
              Df Sum Sq Mean Sq F value Pr(>F)
    ratio      1   1811    1811   0.319 0.5748
    Residuals 48 272497    5677
    """
    if test != "F":
        raise unsupported("anova", f"test={test!r}", 'It makes the F test, test="F".')
    fits = [linear("anova", one) for one in (fit, *others)]
    table = Anova(variance_table(*fits))
    if others:
        table.columns = ["Res.Df", "RSS", "Df", "Sum of Sq", "F", "Pr(>F)"]
        lines = [
            f"Model {k:{len(str(len(fits)))}}: {deparsed(one.formula)}"
            for k, one in enumerate((fit, *others), 1)
        ]
    else:
        table.columns = ["Df", "Sum Sq", "Mean Sq", "F value", "Pr(>F)"]
        lines = [f"Response: {fits[0].training.spec.response}"]
    table.attrs["heading"] = "\n".join(["Analysis of Variance Table", "", *lines, ""])
    return table


@r_function
def confint(fit: Lm, /, parm: Any = None, level: float = 0.95) -> RFrame:
    """R's ``confint``. `parm` picks coefficients by name, or by position from 0.

    Examples
    --------
    >>> from penreg import datasets
    >>> from penreg.r import confint, lm
    >>> confint(lm("sat ~ expend + frac", datasets.load("SAT")), "frac", level=0.9)
               5 %      95 %
    frac -3.211872 -2.489987
    """
    tail = (1 - share("level", level, 0.95)) / 2
    table = RFrame(linear("confint", fit).conf_int(2 * tail))
    ends = rformat.format_numbers([100 * tail, 100 - 100 * tail], 3)
    table.columns = [f"{end.strip()} %" for end in ends]
    if parm is None:
        return table
    names = list(table.index)
    wanted = np.ravel(parm).tolist()
    for item in wanted:
        if isinstance(item, str) and item not in names:
            raise PenregError(f"The fit has no coefficient {item!r}.{suggestion(item, names)}")
    last = len(names) - 1
    rows = [names.index(v) if v in names else checks.count("parm", v, 0, last) for v in wanted]
    return table.iloc[rows]


@r_function
def AIC(fit: Lm, /, *others: Lm, k: float = 2) -> Any:
    """R's ``AIC``: a number, or for several fits a table with a row each, numbered from 1.

    Examples
    --------
    >>> from penreg import datasets
    >>> from penreg.r import AIC, lm
    >>> round(AIC(lm("sat ~ expend + frac", datasets.load("SAT"))), 4)
    494.7994
    """
    k = checks.number("k", k, 0)
    fits = [linear("AIC", one) for one in (fit, *others)]
    return _compared("AIC", fits, [one.point_criteria.information(k)[0] for one in fits])


@r_function
def BIC(fit: Lm, /, *others: Lm) -> Any:
    """R's ``BIC``: a number, or for several fits a table with a row each, numbered from 1.

    Examples
    --------
    >>> from penreg import datasets
    >>> from penreg.r import BIC, lm
    >>> sat = datasets.load("SAT")
    >>> BIC(lm("sat ~ frac", sat), lm("sat ~ expend + frac", sat))
      df      BIC
    1  3 506.8107
    2  4 502.4475
    """
    fits = [linear("BIC", one) for one in (fit, *others)]
    return _compared("BIC", fits, [one.bic for one in fits])


def _compared(name: str, fits: list[LinearResults], values: list[float]) -> Any:
    if len(fits) == 1:
        return float(values[0])
    if len({fit.nobs for fit in fits}) > 1:
        warn(f"The fits use different numbers of rows, so their {name} values do not compare.")
    df = [fit.nobs - fit.df_resid + 1 for fit in fits]
    return RFrame({"df": df, name: values}, pd.RangeIndex(1, len(fits) + 1))


@r_function
def extractAIC(fit: Lm, scale: float = 0, k: float = 2) -> RSeries:
    """R's ``extractAIC``: the number of coefficients, and the value that `step` minimises.

    That is n log(RSS / n) plus `k` for each coefficient, or, given the error variance as `scale`,
    Mallows' Cp.

    Examples
    --------
    >>> from penreg import datasets
    >>> from penreg.r import extractAIC, lm
    >>> extractAIC(lm("sat ~ expend + frac", datasets.load("SAT")))
    [1]   3.0000 350.9055
    """
    of = counting_weightless(linear("extractAIC", fit).point_criteria, fit)
    value = of.step_score(checks.number("scale", scale, 0), checks.number("k", k, 0))
    return RSeries([float(of.parameters[0]), value[0]])


def counting_weightless(of: Criteria, fit: Lm) -> Criteria:
    """R counts each row of weight zero here, both as a row and as a coefficient."""
    weightless = fit._result.training.tally.used - fit._result.nobs
    return replace(of, n=of.n + weightless, df=of.df + weightless)


@r_function
def vif(mod: Lm) -> Any:
    """R's ``car::vif``: a Series, or a table where some term has several columns.

    Examples
    --------
    >>> from penreg import datasets
    >>> from penreg.r import lm, vif
    >>> vif(lm("wage ~ educ + sector", datasets.load("CPS85")))
               GVIF Df GVIF^(1/(2*Df))
    educ   1.636067  1        1.279088
    sector 1.636067  7        1.035790
    """
    table = RFrame(inflation(linear("vif", mod)))
    if (table["df"] == 1).all():
        return table["vif"].rename(None)
    return table.set_axis(["GVIF", "Df", "GVIF^(1/(2*Df))"], axis=1)


@r_function
def rsquared(x: Lm) -> float:
    """R², as the ``rsquared`` of R's mosaic package gives it.

    Examples
    --------
    >>> from penreg import datasets
    >>> from penreg.r import lm, rsquared
    >>> round(rsquared(lm("expend ~ ratio + salary", datasets.load("SAT"))), 6)
    0.893476
    """
    return linear("rsquared", x).rsquared
