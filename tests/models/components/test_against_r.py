import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import penreg

REFERENCE = json.loads((Path(__file__).parent / "reference" / "pls.json").read_text())


def label(case):
    names = "data", "method", "scale", "center", "validation"
    return "-".join(str(case[name]) for name in names if name in case)


@pytest.mark.parametrize("case", REFERENCE["regressions"], ids=label)
def test_a_regression_has_the_numbers_and_the_text_of_pls(case, sets):
    cv = {"CV": 10, "LOO": "loo", "none": None}[case["validation"]]
    method = getattr(penreg, case["method"])
    fit = method(case["formula"], sets[case["data"]], scale=case["scale"], cv=cv, seed=3)
    if cv:
        assert_allclose(fit.msep.T, case["msep"], rtol=1e-7)
    assert_allclose(fit.at(case["half"]).params[:8], case["params"], rtol=1e-7)
    assert_allclose(fit.explained_variance.X, np.cumsum(case["explvar"]), rtol=1e-7)
    signs = np.sign(fit.scores.iloc[0, :3] * case["scores"]) if method is penreg.pcr else 1
    assert_allclose(signs * fit.scores.iloc[0, :3], case["scores"], rtol=1e-7)
    assert_allclose(signs * fit.loadings.iloc[0, :3], case["loadings"], rtol=1e-7)
    assert fit.summary().as_text() == case["text"]


@pytest.mark.parametrize("case", REFERENCE["pca"], ids=label)
def test_pca_has_the_numbers_and_the_text_of_prcomp(case, sets):
    fit = penreg.pca(sets[case["data"]]["x"], ncomp=6, center=case["center"], scale=case["scale"])
    assert_allclose(fit.sdev, case["sdev"], rtol=1e-8, atol=1e-14)
    signs = np.sign(fit.scores.iloc[0] * case["scores"])
    assert_allclose(signs * fit.scores.iloc[0], case["scores"], rtol=1e-8)
    assert_allclose(signs * fit.loadings.iloc[0], case["loadings"], rtol=1e-8)
    assert fit.summary().as_text() == case["text"]
