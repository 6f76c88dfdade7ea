"""No training row can be read from a file, and whatever would need one says so."""

import json

import numpy as np
import pandas as pd
import pytest

import penreg
from penreg import PenregError, PenregWarning
from tests.storage.examples import NEW, WAGES, example, save_example


def secrets(n, p):
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.normal(size=(n, p)), columns=[f"x{j}" for j in range(p)])
    data = data.assign(y=data.x0 + rng.normal(size=n), w=rng.uniform(1, 2, n))
    return data.set_axis([f"patient{i}" for i in range(n)])


def contents(fit, folder):
    """The text of the file, and its arrays."""
    fit.save(folder / "fit.penreg")
    with np.load(folder / "fit.penreg") as members:
        arrays = [members[name] for name in members if not name.endswith(".json")]
        return members["model.json"].decode(), arrays


def numbers_in(text, arrays):
    found = [array.ravel() for array in arrays]
    json.loads(text, parse_float=lambda number: found.append([float(number)]))
    return np.abs(np.concatenate(found))


FITS = {
    "lasso": lambda d: penreg.lasso("y ~ .", d, weights="w", cv="loo", n_lambda=5),
    "ridge": lambda d: penreg.ridge("y ~ .", d, weights="w", cv=d.index, n_lambda=5),
    "binomial": lambda d: penreg.lasso("y > 0 ~ .", d, family="binomial", weights="w", n_lambda=5),
    "lm": lambda d: penreg.lm("y ~ x0 + x1", d, weights="w"),
    "best_subset": lambda d: penreg.best_subset("y ~ .", d, weights="w", max_size=2, cv="loo"),
    "pcr": lambda d: penreg.pcr("y ~ .", d, weights="w", cv="loo"),
    "plsr": lambda d: penreg.plsr("y ~ .", d, weights="w", cv=None, ncomp=3),
    "pca": lambda d: penreg.pca(d),
    "compare": lambda d: penreg.compare("y ~ x0 + x1", d, ["lm"], weights="w", cv="loo"),
}


@pytest.mark.filterwarnings("ignore:The validation error is least")
@pytest.mark.parametrize("p", [4, 50], ids=["tall", "wide"])
@pytest.mark.parametrize("name", FITS)
def test_a_file_has_no_value_or_label_of_a_row_and_no_array_by_row(name, p, tmp_path):
    data = secrets(37, p)
    text, arrays = contents(FITS[name](data), tmp_path)
    assert "patient" not in text
    assert not np.isin(data.abs().to_numpy().round(11), numbers_in(text, arrays).round(11)).any()
    # Centred wide data has 36 components.
    assert not any(37 in array.shape or 38 in array.shape for array in arrays)


@pytest.mark.parametrize("name", ["binomial", "lm", "pca"])
def test_a_file_does_not_grow_with_the_rows(name, tmp_path):
    sizes = []
    for n in (1_000, 10_000):
        FITS[name](secrets(n, 4)).save(tmp_path / "fit.penreg")
        sizes.append((tmp_path / "fit.penreg").stat().st_size)
    assert sizes[1] < sizes[0] + 100


def test_what_a_formula_worked_out_on_the_way_is_left_out(tmp_path):
    data = secrets(37, 2).assign(name=lambda d: pd.Categorical(d.index))
    formula = "y ~ I(x0 - mean(unique(x0))) + I(x1 / length(unique(name)) - median(most))"
    fit = penreg.lm(formula, data, env={"most": data.x0[:30].to_numpy()})
    text, arrays = contents(fit, tmp_path)
    assert "patient" not in text
    assert not np.isin(data.x0.abs(), numbers_in(text, arrays)).any()
    assert penreg.load(tmp_path / "fit.penreg").predict(data).equals(fit.predict(data))


def test_the_roc_curve_keeps_its_area_and_outline_but_not_each_rows_step(tmp_path):
    fit = example("binomial")
    fit.save(tmp_path / "fit.penreg")
    full, outline = (
        each.plot("roc").lines[1] for each in (fit, penreg.load(tmp_path / "fit.penreg"))
    )
    assert outline.get_label() == full.get_label()
    assert len(outline.get_xdata()) <= fit.nobs / 10 + 1
    areas = [np.diff(x) @ (y[1:] + y[:-1]) / 2 for x, y in (full.get_data(), outline.get_data())]
    assert areas[1] == pytest.approx(areas[0], abs=0.02)


@pytest.mark.parametrize("lone", ["a", "z"], ids=["base level", "other level"])
@pytest.mark.parametrize(
    ("function", "formula", "p"),
    [
        (penreg.lm, "y ~ .", 3),
        (penreg.lm, "y ~ . - 1", 3),
        (penreg.pca, "~ .", 3),
        (penreg.pca, "~ .", 50),
        (lambda *given: penreg.plsr(*given, cv=None), "y ~ .", 3),
    ],
)
def test_products_that_would_give_away_the_only_row_of_a_level_are_left_out(
    function, formula, p, lone, tmp_path
):
    data = secrets(37, p).assign(g=[lone] + ["m", "n"] * 18)
    with pytest.warns(PenregWarning, match="leaves out"):
        text, _ = contents(function(formula, data), tmp_path)
    assert '"cross_products": null' in text or '"directions": null' in text


def test_the_same_holds_when_only_the_means_are_at_hand(tmp_path):
    dask = pytest.importorskip("dask.dataframe")
    data = secrets(37, 2).assign(g=["a"] + ["m", "n"] * 18)
    with pytest.warns(PenregWarning, match="leaves out"):
        text, _ = contents(penreg.lm("y ~ .", dask.from_pandas(data, npartitions=2)), tmp_path)
    assert '"cross_products": null' in text


def test_a_few_components_that_cannot_rebuild_the_row_keep_their_loadings(tmp_path):
    fit = penreg.pca("~ wage + age + exper + site", WAGES, ncomp=2)
    fit.save(tmp_path / "fit.penreg")
    assert penreg.load(tmp_path / "fit.penreg").loadings.equals(fit.loadings)


@pytest.mark.parametrize(
    ("name", "use"),
    [
        ("lm_lone_level", lambda fit: fit.cov_params()),
        ("lm_lone_level", lambda fit: fit.predict(NEW, interval="confidence")),
        ("lm_lone_level", lambda fit: penreg.vif(fit)),
        ("pcr_lone_level", lambda fit: fit.loadings),
        ("pcr_lone_level", lambda fit: fit.transform(NEW)),
        ("pcr_lone_level", lambda fit: fit.plot("loadings")),
    ],
)
def test_what_needs_products_that_were_left_out_says_so(name, use, tmp_path):
    save_example(name, tmp_path / "fit.penreg")
    with pytest.raises(PenregError, match="single out a training row"):
        use(penreg.load(tmp_path / "fit.penreg"))


@pytest.mark.parametrize(
    ("name", "use"),
    [
        ("lasso", lambda fit: fit.fittedvalues),
        ("lasso", lambda fit: fit.resid),
        ("lasso", lambda fit: fit.folds),
        ("lasso", lambda fit: fit.predict()),
        ("lasso", lambda fit: fit.at(0.123)),
        ("lasso", lambda fit: penreg.vif(fit)),
        ("step", lambda fit: fit.plot()),
        ("step", lambda fit: fit.predict()),
        ("step", lambda fit: fit.to_statsmodels()),
        ("pcr", lambda fit: fit.scores),
        ("pcr", lambda fit: fit.plot("prediction")),
        ("pca", lambda fit: fit.approximate(1)),
        ("pca", lambda fit: fit.plot("biplot")),
        ("compare", lambda fit: fit.fold_errors),
    ],
)
def test_what_needs_the_rows_says_so(name, use, tmp_path):
    save_example(name, tmp_path / "fit.penreg")
    with pytest.raises(PenregError, match="needs the training rows"):
        use(penreg.load(tmp_path / "fit.penreg"))
