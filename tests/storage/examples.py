"""A fit of every kind, and what can be seen of one without its training rows."""

import warnings
from functools import cache

import numpy as np
import pandas as pd
from scipy import sparse

import penreg
from penreg import datasets

WAGES = datasets.load("CPS85").iloc[::3]
WAGES = WAGES.assign(
    educ=WAGES.educ.mask(WAGES.age == 30),
    one=1.0,
    hours=1.0 + WAGES.age % 3,
    band=pd.cut(WAGES.wage, [0, 6, 10, 50], labels=["low", "mid", "high"]),
    site=np.where(np.arange(len(WAGES)) == 4, "lone", np.where(WAGES.age % 2, "east", "west")),
)
NEW = datasets.load("CPS85").iloc[[1, 2, 100, 200, 301]]
NEW = NEW.assign(educ=NEW.educ.mask(np.arange(5) == 2), one=1.0, hours=2.0, site="west")
ENV = {"halved": lambda x: x / 2, "cutoff": 12}

MAIN = "age + educ + sex + union"
#: Every kind of state that a formula can learn.
LEARNING = (
    "log(wage) ~ poly(age, 2) + scale(educ) + ns(log(age), 2) + bs(I(age * educ), df = 4)"
    " + cut(educ, c(-Inf, 11, 14, Inf)) + C(sector, contr.sum) + interaction(sex, married)"
    " + relevel(race, ref = 'W') + I((exper - mean(exper))^3) + I(educ > cutoff)"
    " + halved(sqrt(age)) + offset(hours / 10)"
)
FEW = {"n_lambda": 12, "cv": 3}


def _from_arrays():
    x = sparse.csc_array(WAGES[["age", "exper"]].to_numpy(float))
    return penreg.Lasso(WAGES.wage.to_numpy(), x, n_lambda=12).fit(cv=3)


MAKERS = {
    "lasso": lambda: penreg.lasso("wage ~ age * educ * sex + one", WAGES, **FEW),
    "lasso_without_a_choice": lambda: penreg.lasso(f"wage ~ {MAIN}", WAGES, n_lambda=12, cv=None),
    "lasso_from_arrays": _from_arrays,
    "ridge_with_limits": lambda: penreg.ridge(
        f"wage ~ {MAIN}",
        WAGES,
        weights="hours",
        upper={"educ": 0.3},
        penalty_factor={"age": 0},
        **FEW,
    ),
    "mixes_off_the_grid": lambda: penreg.elastic_net(
        f"wage ~ {MAIN}", WAGES, l1_ratio=[0.2, 0.6], **FEW
    ).at(0.123),
    "relaxed": lambda: penreg.elastic_net(f"wage ~ {MAIN}", WAGES, relax=[0, 0.5, 1], **FEW),
    "binomial": lambda: penreg.elastic_net(
        "union ~ wage + age + sex", WAGES, family="binomial", measure="auc", **FEW
    ),
    "poisson": lambda: penreg.ridge(
        "exper ~ educ + married + offset(log(hours))", WAGES, family="poisson", **FEW
    ),
    "multinomial": lambda: penreg.lasso(f"band ~ {MAIN}", WAGES, family="multinomial", **FEW),
    "lm": lambda: penreg.lm(LEARNING, WAGES, env=ENV),
    "lm_aliased": lambda: penreg.lm("wage ~ age + I(2 * age) + sex + one - 1", WAGES),
    "lm_lone_level": lambda: penreg.lm("wage ~ age + educ + site", WAGES),
    "step": lambda: penreg.step(f"wage ~ {MAIN} + race + hours", WAGES, weights="hours"),
    "best_subset": lambda: penreg.best_subset(
        f"wage ~ {MAIN} + one", WAGES, force_in="age", cv=3
    ).at("1se"),
    "pcr": lambda: penreg.pcr(f"wage ~ {MAIN}", WAGES, scale=True, cv="loo"),
    "pcr_lone_level": lambda: penreg.pcr("wage ~ age + educ + site", WAGES, cv=3),
    "plsr": lambda: penreg.plsr(f"wage ~ {MAIN} + one", WAGES, ncomp=2, cv=None),
    "pca": lambda: penreg.pca(WAGES[["wage", "age", "educ"]], scale=True, ncomp=2),
    "compare": lambda: penreg.compare(f"wage ~ {MAIN}", WAGES, ["lm", "pcr"], cv=3, inner_cv=3),
}

NUMBERS = """
params path cv criteria nobs rsquared rsquared_adj aic bic lam lambda_min lambda_1se l1_ratio
gamma mixes deviance null_deviance df_model df_resid bse pvalues fvalue llf steps size which
ncomp rmsep explained_variance loadings sdev importance rank table
"""


@cache
def example(name):
    with warnings.catch_warnings(action="ignore", category=penreg.PenregWarning):
        return MAKERS[name]()


def save_example(name, path):
    with warnings.catch_warnings(action="ignore", category=penreg.PenregWarning):
        example(name).save(path)


def views(name):
    """By name, each function that reads some numbers from a result."""
    new = NEW[["age", "exper"]].to_numpy() if name == "lasso_from_arrays" else NEW
    found = {attribute: lambda fit, a=attribute: getattr(fit, a) for attribute in NUMBERS.split()}
    found |= {
        "predict": lambda fit: fit.predict(new),
        "anova": lambda fit: penreg.anova(fit),
        "at min": lambda fit: fit.at("min").predict(new),
        "classes": lambda fit: fit.predict(new, which="class"),
        "transform": lambda fit: fit.transform(new),
    }
    if name in ("lm", "step"):
        found["intervals"] = lambda fit: fit.predict(new, interval="confidence")
        found["vif"] = lambda fit: penreg.vif(fit)
    withheld = ("loadings", "transform") if "lone" in name else ()
    return {key: view for key, view in found.items() if key not in withheld}


def as_table(value):
    return pd.DataFrame(value if np.ndim(value) else [value])


def seen(name, fit):
    """The views that this kind of result has, each as a table."""
    tables = {}
    for key, view in views(name).items():
        try:
            value = view(fit)
        except (AttributeError, penreg.PenregError):
            continue
        if value is not None:
            tables[key] = as_table(value)
    return tables
