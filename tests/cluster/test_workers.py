"""Fits on a real cluster of two worker processes."""

import _thread
import logging
import os
import threading
import time

import dask
import dask.dataframe as dd
import pytest
from dask.distributed import Client, LocalCluster
from pandas.testing import assert_frame_equal, assert_series_equal

import penreg
from penreg import DataError, PenregWarning

FORMULA = "y ~ x * g + poly(z, 2) + size"


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    # Processes and an explicit host: otherwise Dask looks up the route to a public address.
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        local_directory=str(tmp_path_factory.mktemp("workers")),
        silence_logs=logging.CRITICAL,
    )
    with cluster, Client(cluster) as client:
        yield client


def test_workers_give_the_answer_of_memory_and_of_threads(client, gappy, spread):
    ours, theirs = (penreg.lasso(FORMULA, d, cv="fold") for d in (spread(gappy).persist(), gappy))
    assert_frame_equal(ours.path, theirs.path, rtol=1e-8)
    assert_frame_equal(ours.cv, theirs.cv, rtol=1e-8)
    assert_series_equal(ours.predict(spread(gappy)).compute(), theirs.predict(gappy), rtol=1e-8)
    drawn = penreg.lasso(FORMULA, spread(gappy))
    with dask.config.set(scheduler="threads"):
        assert_frame_equal(penreg.lasso(FORMULA, spread(gappy)).cv, drawn.cv, check_exact=True)


def test_a_workers_errors_and_warnings_reach_the_caller(client, data, spread):
    with pytest.raises(DataError, match=r"log\(x\) is NaN or infinite .* partition 0"):
        penreg.lm("y ~ log(x)", spread(data))
    with pytest.warns(PenregWarning, match="'five'"):
        penreg.lm(
            "y ~ as.numeric(k)", spread(data.assign(k=data.k.astype(str).replace("5", "five")))
        )


def test_ctrl_c_withdraws_the_work(client, data, tmp_path):
    def read(number):
        (tmp_path / str(number)).touch()
        time.sleep(0.1)
        return data

    def interrupt():
        while not any(tmp_path.iterdir()):
            time.sleep(0.01)
        _thread.interrupt_main()

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        penreg.lm("y ~ x", dd.from_map(read, range(100), meta=data.iloc[:0]))
    while any(client.processing().values()):
        time.sleep(0.01)
    assert len(list(tmp_path.iterdir())) < 100


def test_a_worker_lost_in_the_middle_of_a_fit_changes_nothing(client, data, tmp_path):
    def read(number):
        with (tmp_path / "reads").open("a") as log:
            log.write(f"{os.getpid()}\n")
        readers = (tmp_path / "reads").read_text().split()
        if readers.count(str(os.getpid())) == 4 and not (tmp_path / "lost").exists():
            (tmp_path / "lost").touch()
            os._exit(1)
        return data.iloc[50 * number : 50 * (number + 1)]

    frame = dd.from_map(read, range(12), meta=data.iloc[:0])
    ours, theirs = (penreg.lasso("y ~ x * z + k", d, cv="fold") for d in (frame, data))
    assert (tmp_path / "lost").exists()
    assert len((tmp_path / "reads").read_text().split()) > 12
    assert ours.nobs == len(data)
    assert_frame_equal(ours.path, theirs.path, rtol=1e-8)
    assert_frame_equal(ours.cv, theirs.cv, rtol=1e-8)
