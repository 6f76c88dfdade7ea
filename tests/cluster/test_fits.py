"""A fit to a Dask frame equals the fit to the same rows in memory."""

import subprocess
import sys
from itertools import pairwise

import dask
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal, assert_series_equal

import penreg
from penreg import PenregWarning
from penreg.models.prepare import prepare

FORMULA = "y ~ x * g + poly(z, 2) + flag"
CLOSE = {"rtol": 1e-8, "atol": 1e-10}


def assert_same_fit(ours, theirs):
    assert_frame_equal(ours.path, theirs.path, **CLOSE)
    assert_series_equal(ours.params, theirs.params, **CLOSE)
    assert_frame_equal(ours.criteria, theirs.criteria, **CLOSE)
    if theirs.cv is None:
        assert ours.cv is None
    else:
        assert_frame_equal(ours.cv, theirs.cv, **CLOSE)
    assert ours.training.tally == theirs.training.tally
    assert ours.notes == theirs.notes


@pytest.mark.parametrize(
    ("method", "options"),
    [
        ("lasso", {}),
        ("lasso", {"relax": True}),
        ("lasso", {"lam": 0.05}),
        ("lasso", {"offset": "0.5 * k", "lower": 0, "standardize": False}),
        ("ridge", {}),
        ("elastic_net", {"l1_ratio": [0.2, 0.9]}),
        ("best_subset", {}),
        ("best_subset", {"method": "forward", "keep_terms": True}),
        ("pcr", {"scale": True}),
        ("plsr", {}),
    ],
)
@pytest.mark.filterwarnings("ignore::penreg.PenregWarning")
def test_tuned_fits_equal_those_in_memory(gappy, spread, method, options):
    options = {"cv": "fold", "weights": "w", "subset": "k != 3", **options}
    ours, theirs = (getattr(penreg, method)(FORMULA, d, **options) for d in (spread(gappy), gappy))
    assert_same_fit(ours, theirs)
    assert ours.summary().as_text() == theirs.summary().as_text()
    assert ours.training.design is None


def test_a_fit_solves_at_a_new_lambda_without_reading_again(data, counted):
    frame, reads = counted
    ours = penreg.lasso("y ~ x + z + k", frame, cv="fold").at(0.0123)
    theirs = penreg.lasso("y ~ x + z + k", data, cv="fold").at(0.0123)
    assert_series_equal(ours.params, theirs.params, **CLOSE)
    assert sorted(reads) == [0, 1, 2]


@pytest.mark.parametrize("formula", [FORMULA, "y ~ . - 1", "y ~ 1", "y ~ x + z + I(x - 2 * z)"])
def test_lm_has_the_inference_that_it_has_in_memory(gappy, spread, formula):
    ours, theirs = (penreg.lm(formula, d, weights="w") for d in (spread(gappy), gappy))
    assert_same_fit(ours, theirs)
    assert_series_equal(ours.bse, theirs.bse, **CLOSE)
    assert_allclose([ours.aic, ours.llf], [theirs.aic, theirs.llf], rtol=1e-10)
    assert "R-squared" in ours.summary().as_text()


def test_vif_takes_a_formula_or_any_fit(data, spread):
    expected = penreg.vif(FORMULA, data)
    assert_frame_equal(penreg.vif(FORMULA.removeprefix("y"), spread(data)), expected, **CLOSE)
    for method in penreg.lm, penreg.lasso, penreg.best_subset, penreg.plsr:
        assert_frame_equal(penreg.vif(method(FORMULA, spread(data))), expected, **CLOSE)


def test_arguments_may_be_dask_series(gappy, spread):
    def fit(d):
        given = {"weights": d.z, "offset": d.k / 2, "subset": d.x > -1, "cv": d.fold % 3}
        return penreg.lasso("y ~ . - z", d, **given)

    ours, theirs = fit(spread(gappy)), fit(gappy)
    assert_same_fit(ours, theirs)
    assert ours.training.spec.needs_offset


@pytest.mark.parametrize("kind", ["str", "category", "float"])
def test_fold_labels_may_be_of_any_type(data, spread, kind):
    data["fold"] = (9 - data.fold).astype(kind)
    ours, theirs = (penreg.lasso("y ~ .", d, cv="fold") for d in (spread(data), data))
    assert_same_fit(ours, theirs)


def test_the_partitions_do_not_matter(gappy, glued):
    gappy = gappy.astype({"g": object})
    gappy.iloc[1:40, gappy.columns.get_loc("g")] = None
    cuts = [0, 0, 1, 40, 40, 43, 599, 600]
    parts = [gappy.iloc[a:b] for a, b in pairwise(cuts)]
    ours, theirs = (penreg.lasso(FORMULA, d, cv="fold") for d in (glued(*parts), gappy))
    assert_same_fit(ours, theirs)


def test_a_long_partition_is_summed_in_blocks(spread):
    rng, n = np.random.default_rng(1), 9_000
    data = pd.DataFrame({"g": rng.integers(0, 300, n), "w": rng.random(n), "o": rng.random(n)})
    data["y"] = data.g % 3 + rng.normal(size=n)
    ours, theirs = (
        penreg.lm("y ~ factor(g)", d, weights="w", offset="o") for d in (spread(data, 1), data)
    )
    assert_series_equal(ours.params, theirs.params, **CLOSE)


def test_a_huge_mean_costs_no_digits(data, spread):
    data["x"] = (data.x * 1024).round() / 1024
    shifted = spread(data.assign(x=data.x + 2.0**30))
    for formula in "y ~ x + z", "y ~ poly(x, 3)", "y ~ I(x / sd(x))":
        ours, theirs = penreg.lm(formula, shifted), penreg.lm(formula, data)
        assert_allclose(ours.params[1:], theirs.params[1:], rtol=1e-6)


@pytest.mark.parametrize("formula", ["y ~ poly(year, 3, raw = TRUE)", "I(x + y / 1e7) ~ x + z"])
def test_nearly_dependent_columns_keep_their_digits(data, spread, formula):
    data["year"] = 1990 + np.arange(len(data)) % 31
    ours, theirs = (penreg.lm(formula, d, weights="w") for d in (spread(data), data))
    assert_series_equal(ours.params, theirs.params, rtol=1e-7, atol=1e-15)
    assert_series_equal(ours.bse, theirs.bse, rtol=1e-8, atol=0)
    ours, theirs = (penreg.best_subset(formula, d, cv="fold") for d in (spread(data), data))
    assert_frame_equal(ours.cv, theirs.cv, rtol=1e-7, atol=0)
    ours, theirs = (penreg.vif(formula + " + k", d) for d in (spread(data), data))
    assert_frame_equal(ours, theirs, rtol=1e-8)


@pytest.mark.parametrize("method", [penreg.pcr, penreg.plsr])
@pytest.mark.parametrize("formula", ["y ~ x + I(x + z / 1e6) + k", "I(x + y / 1e7) ~ x + z"])
def test_components_of_nearly_dependent_columns_keep_their_digits(data, spread, method, formula):
    ours, theirs = (method(formula, d, cv="fold") for d in (spread(data), data))
    assert_frame_equal(ours.path, theirs.path, rtol=1e-7, atol=1e-12)
    assert_frame_equal(ours.cv, theirs.cv, rtol=1e-7, atol=0)


@pytest.mark.parametrize("method", [penreg.lasso, penreg.ridge])
def test_lambda_zero_is_lm_or_is_refused(data, spread, method):
    formula = "y ~ x + I(x + z / 1e6)"
    expected = penreg.lm(formula, data).params
    for lam in 0, [1, 0]:
        assert_allclose(method(formula, spread(data), lam=lam).at(0).params, expected, rtol=1e-7)
    with pytest.raises(penreg.PenregError, match="Fit again with lam=0"):
        method(formula, spread(data)).at(0)
    plain = "y ~ x + z"
    assert_allclose(method(plain, spread(data)).at(0).params, penreg.lm(plain, data).params)


def test_drawn_folds_are_repeatable_even_and_follow_the_seed(data, spread):
    def curve(**options):
        return penreg.lasso(FORMULA, spread(data), **options).cv

    with dask.config.set(scheduler="synchronous"):
        alone = curve(seed=3)
    assert_frame_equal(curve(seed=3), alone, check_exact=True)
    assert_frame_equal(curve(seed=3, n_jobs=1), alone, check_exact=True)
    assert not np.allclose(curve(seed=-4), alone)
    source = penreg.Lasso.from_formula(FORMULA, spread(data, 8)).source
    split = prepare(source, cv=10)[1]
    assert [part.count for part in split.parts] == [60] * 10


def test_drawn_folds_do_not_depend_on_the_columns_read(data, spread, tmp_path):
    spread(data, 8).to_parquet(tmp_path)
    stored = dask.dataframe.read_parquet(tmp_path)
    ours, theirs = (penreg.lasso("y ~ x", frame) for frame in (stored, spread(data, 8)))
    assert_frame_equal(ours.cv, theirs.cv, **CLOSE)


def test_warnings_reach_the_caller_once(data, spread):
    data["text"] = data.k.astype(str).replace("5", "five")
    with pytest.warns(PenregWarning, match="'five'") as caught:
        penreg.lm("y ~ as.numeric(text)", spread(data))
    assert len(caught) == 1
    with pytest.warns(PenregWarning, match="differ only by case"):
        penreg.lm("y ~ g", spread(data.assign(g=data.g.replace("a", "B"))))
    with pytest.warns(PenregWarning, match="z holds -999"):
        penreg.lm("y ~ z", spread(data.assign(z=data.z.where(data.k > 1, -999))))


def test_a_saved_fit_predicts_as_before(data, spread, tmp_path):
    fit = penreg.lasso(FORMULA, spread(data))
    fit.save(tmp_path / "fit")
    lazy = penreg.load(tmp_path / "fit").predict(spread(data))
    assert_series_equal(lazy.compute(), fit.predict(data))


def test_a_fit_in_memory_does_not_import_dask():
    script = (
        "import sys, penreg; data = {'y': [1, 2, 4], 'x': [1, 2, 3]};"
        "penreg.lm('y ~ x', data).predict(data); assert 'dask' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
