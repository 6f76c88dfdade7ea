"""The solver for classes, counts and sparse columns, against glmnet and statsmodels."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import sparse

from penreg.core.families import BINOMIAL, FAMILIES, MULTINOMIAL, POISSON
from penreg.core.rows import Rows
from penreg.solvers.elastic_net import solve_path
from penreg.solvers.grid import Grid
from penreg.solvers.penalty import Penalty
from tests.solvers.glm.likelihoods import simulated

GLMNET = json.loads((Path(__file__).parent / "reference" / "families.json").read_text())
PENALTIES = {
    "mix": Penalty(0.4),
    "ridge": Penalty(0),
    "factors": Penalty(0.8, np.array([0, 1, 2, 0.5, 1, 3])),
    "limits": Penalty(0.8, lower=np.full(6, -0.2), upper=np.full(6, 0.3)),
    "unscaled": Penalty(standardize=False),
    "origin": Penalty(intercept=False),
}


def reference_rows(case):
    data = GLMNET["data"]
    x, y = sparse.csc_array(np.array(data["x"])), np.array(data["y"][case["family"]], float)
    offsets = np.array(data["offsets"])
    return Rows(
        x if case["family"] == "gaussian" else x.toarray(),
        y,
        np.array(data["weights"]) if case["name"] == "weights" else None,
        (offsets if y.ndim == 2 else offsets[:, 0]) if case["name"] == "offset" else None,
    )


@pytest.mark.parametrize("case", GLMNET["cases"], ids=lambda c: f"{c['family']} {c['name']}")
def test_the_default_path_is_that_of_converged_glmnet(case):
    penalty = PENALTIES.get(case["name"], Penalty())
    path = solve_path(reference_rows(case), FAMILIES[case["family"]], penalty, Grid(count=30))
    some = path.select([2, 7, 14])
    coefs = np.atleast_3d(np.concatenate([some.intercepts[None], some.dense()]))
    assert len(path) == case["count"]
    assert some.tuning == pytest.approx(case["lambda"], rel=1e-6)
    assert some.explained == pytest.approx(case["explained"], abs=1e-7)
    assert coefs == pytest.approx(np.dstack(case["coefs"]), abs=1e-6)


@pytest.mark.parametrize(
    ("family", "theirs"), [(BINOMIAL, sm.families.Binomial), (POISSON, sm.families.Poisson)]
)
@pytest.mark.parametrize("lambdas", [[0.0], [0.1, 0.01, 0.0]])
@pytest.mark.parametrize("n", [150, 6000])
def test_lambda_zero_is_the_generalised_linear_model(family, theirs, lambdas, n):
    rng = np.random.default_rng(1)
    rows = simulated(family, n, 8, rho=0.9)
    rows = replace(rows, weights=rng.integers(1, 4, n) * 1.0, offset=rng.normal(size=n) / 2)
    path = solve_path(rows, family, Penalty(), Grid(np.array(lambdas)))
    x = sm.add_constant(rows.x)
    glm = sm.GLM(rows.y, x, theirs(), rows.offset, freq_weights=rows.w).fit(tol=1e-12)
    assert np.append(path.intercepts[-1], path.dense()[:, -1]) == pytest.approx(
        glm.params, abs=1e-7
    )
    assert path.deviance[-1] == pytest.approx(glm.deviance)
    assert path.null_deviance == pytest.approx(glm.null_deviance)


def test_lambda_zero_is_the_multinomial_logit():
    rows = simulated(MULTINOMIAL, 200, 5)
    path = solve_path(rows, MULTINOMIAL, Penalty(), Grid(np.zeros(1)))
    logit = sm.MNLogit(rows.y.argmax(axis=1), sm.add_constant(rows.x)).fit(disp=False)
    coefs = np.vstack([path.intercepts, path.dense()[:, 0]])
    assert coefs[:, 1:] - coefs[:, :1] == pytest.approx(logit.params, abs=1e-7)
    assert coefs.sum(axis=1) == pytest.approx(0, abs=1e-12)
    assert path.deviance[0] == pytest.approx(-2 * logit.llf)
