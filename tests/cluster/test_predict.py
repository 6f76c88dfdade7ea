"""Predictions for a Dask frame are lazy, and equal those for the same rows in memory."""

import cloudpickle
import dask.dataframe as dd
import numpy as np
import pytest
from pandas.testing import assert_frame_equal, assert_series_equal

import penreg
from penreg import DataError

FORMULA = "y ~ x * g + poly(z, 2) + size"


@pytest.mark.parametrize("method", ["lasso", "lm", "best_subset", "plsr"])
def test_predict_gives_a_series_with_nan_for_incomplete_rows(gappy, spread, method):
    fit = getattr(penreg, method)(FORMULA, spread(gappy))
    lazy = fit.predict(spread(gappy))
    assert isinstance(lazy, dd.Series)
    assert lazy.divisions == spread(gappy).divisions
    assert_series_equal(lazy.compute(), fit.predict(gappy))


def test_nothing_is_read_until_compute(data, counted):
    frame, reads = counted
    lazy = penreg.lm(FORMULA, data).predict(data=frame)
    assert not reads
    assert len(lazy.compute()) == len(data)


def test_predictions_join_a_frame_read_from_files(data, spread, tmp_path):
    spread(data, 8).to_parquet(tmp_path, write_index=False)
    stored, fit = dd.read_parquet(tmp_path), penreg.lm("y ~ x", data)
    joined = stored.assign(fitted=fit.predict(stored)).compute()
    np.testing.assert_allclose(joined.fitted, fit.fittedvalues)
    np.testing.assert_allclose((stored.y - fit.predict(stored)).compute(), fit.resid)


def test_intervals_and_scores_are_lazy_frames(data, spread):
    fit, options = penreg.lm(FORMULA, data, weights="w"), {"interval": "prediction", "weights": "w"}
    assert_frame_equal(fit.predict(spread(data), **options).compute(), fit.predict(data, **options))
    fit = penreg.pcr(FORMULA, data, ncomp=2, cv=None)
    assert_frame_equal(fit.transform(spread(data)).compute(), fit.transform(data))


def test_a_classifier_fitted_in_memory_predicts_a_dask_frame(data, spread):
    fit = penreg.ridge("g ~ x + y", data, family="multinomial", lam=0.05)
    assert_frame_equal(fit.predict(spread(data)).compute(), fit.predict(data))
    found = fit.predict(spread(data), which="class").compute()
    assert found.tolist() == fit.predict(data, which="class").tolist()


def test_a_fit_to_arrays_matches_columns_by_name(data, spread):
    fit = penreg.Lasso(data.y, data[["z", "x"]]).fit()
    assert_series_equal(fit.predict(spread(data)).compute(), fit.predict(data))


def test_an_offset_is_a_dask_series_or_a_name(data, spread):
    frame = spread(data)
    fit = penreg.lm("y ~ x", frame, offset=frame.z)
    for offset in frame.z, "z":
        assert_series_equal(
            fit.predict(frame, offset=offset).compute(), fit.predict(data, offset="z")
        )


def test_a_users_function_never_sees_an_empty_partition(data, spread):
    fit = penreg.lm("y ~ f(x)", data, env={"f": np.vectorize(lambda v: v**3)})
    frame = spread(data)
    assert_series_equal(fit.predict(frame[frame.x > 1]).compute(), fit.predict(data[data.x > 1]))


def test_weights_of_none_are_no_weights(data, spread):
    fit = penreg.lm("y ~ f(x)", data, env={"f": np.square})
    assert_series_equal(fit.predict(spread(data), weights=None).compute(), fit.predict(data))


def test_a_missing_column_is_reported_at_once(data, spread):
    with pytest.raises(DataError, match="no column 'z'"):
        penreg.lm(FORMULA, data).predict(spread(data.drop(columns="z")))


def test_the_workers_are_not_sent_the_training_rows(data, spread):
    many = data.sample(20_000, replace=True, random_state=0, ignore_index=True)
    lazy = penreg.lasso("y ~ x + z", many).predict(spread(data.head(10), 1))
    assert len(cloudpickle.dumps(dict(lazy.dask))) < 100_000
