"""A cross-validated lasso on Parquet files, beside the time Dask takes to read and sum them."""

import re
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

import penreg
from benchmarks.harness import Row, memory_goal, milliseconds, workload
from benchmarks.timing import once

COLUMNS, FILE_ROWS = 50, 200_000
WORKER_BYTES = 10**9
#: Memory counts as flat if ten times the rows add no more than this share to a worker's peak.
FLAT = 0.2


def write(folder, rows):
    """Write the files. Returns their paths, and the running sums of products of [1 X y]."""
    if shutil.disk_usage(folder).free < (needed := 10 * rows * (COLUMNS + 1)):
        raise OSError(f"{folder} needs {needed / 1e9:.0f} GB of free space")
    rng, paths, products = np.random.default_rng(0), [], []
    names = [*(f"x{j}" for j in range(COLUMNS)), "y"]
    for number in range(rows // FILE_ROWS):
        block = np.ones((COLUMNS + 2, FILE_ROWS))
        rng.standard_normal(out=block[1:])
        block[1:-1] += 0.5 * rng.standard_normal(FILE_ROWS)
        block[-1] = 3 * block[-1] + np.linspace(-1, 2, 10) @ block[1:11]
        products.append(block @ block.T)
        paths.append(Path(folder, f"{number:03}.parquet"))
        pd.DataFrame(block[1:].T, columns=names).to_parquet(paths[-1], use_dictionary=False)
    return paths, np.cumsum(products, axis=0)


@contextmanager
def workers(folder):
    from dask.distributed import Client, LocalCluster

    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        memory_limit=WORKER_BYTES,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        local_directory=folder,
    )
    with cluster, Client(cluster) as client:
        yield client


def peak(client):
    """The most memory that any worker's process has held."""
    reports = client.run(lambda: Path("/proc/self/status").read_text()).values()
    return max(1024 * int(re.search(r"VmHWM:\s*(\d+)", report)[1]) for report in reports)


def breach(fit, products):
    """The worst breach of the optimality conditions over the path, over the largest lambda."""
    mean = products[0, 1:] / products[0, 0]
    covariance = products[1:, 1:] / products[0, 0] - np.outer(mean, mean)
    slopes, lambdas = fit.path.to_numpy()[:, 1:], fit.path.index.to_numpy()[:, None]
    pull = (covariance[-1, :-1] - slopes @ covariance[:-1, :-1]) / covariance.diagonal()[:-1] ** 0.5
    gaps = np.where(slopes, np.abs(pull - lambdas * np.sign(slopes)), np.abs(pull) - lambdas)
    return gaps.max() / lambdas.max()


def race(paths, products, folder):
    """On new workers: the fit's time and peak memory, Dask's time, and the answer."""
    import dask.dataframe as dd

    def ours(files=paths):
        return penreg.lasso("y ~ .", dd.read_parquet(files), progress=False)

    def theirs(files=paths):
        return dd.read_parquet(files).sum().compute()

    with workers(folder) as client:
        ours(paths[:4])
        fitting, held = once(ours), peak(client)
        theirs(paths[:2])
        reading = once(theirs)
    fit = fitting.answer
    worst = breach(fit, products)
    right = worst < 1e-9 and fit.nobs == products[0, 0] and abs(fit.cv["mean"].min() - 9) < 0.1
    return fitting.seconds, held, reading.seconds, right, f"breach {worst:.0e}"


@workload("lasso from Parquet, 50 columns, two workers of 1 GB")
def from_parquet(sizes=(2_000_000, 20_000_000)):
    with tempfile.TemporaryDirectory() as folder:
        paths, products = write(folder, max(sizes))
        least = None
        for rows in sizes:
            files = rows // FILE_ROWS
            seconds, held, reading, right, words = race(paths[:files], products[files - 1], folder)
            goals = [(f"{reading / seconds:.2f}× read and sum (0.5×)", seconds <= 2 * reading)]
            if least:
                goals.append((f"memory {held / least - 1:+.0%}", held <= (1 + FLAT) * least))
            least = least or held
            yield Row(
                f"{rows:,} rows",
                seconds,
                f"read and sum {milliseconds(reading)}",
                goals,
                memory_goal(held, WORKER_BYTES),
                words if right else f"WRONG: {words}",
                not right,
            )
