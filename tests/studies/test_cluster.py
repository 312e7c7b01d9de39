"""Work sent to a Dask cluster on loopback gives what one process gives."""

import joblib
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from threadpoolctl import threadpool_limits

import dtm_pymc as dtm

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture(scope="module")
def matches(bundesliga):
    return bundesliga.select(bundesliga.frame["round"] <= 12)


def here_and_there(client, work):
    def executed():
        counts = client.run(lambda dask_worker: dask_worker.state.executed_count)
        return sum(counts.values())

    with threadpool_limits(1):  # As on the workers: BLAS's threads change the last digit.
        here, before = work(), executed()
    with joblib.parallel_config(backend="dask", n_jobs=-1):
        there = work()
    assert executed() > before
    return here, there


def test_backtest(client, matches):
    runs = here_and_there(client, lambda: dtm.backtest(["dynamic", "elo"], matches).forecasts)
    pd.testing.assert_frame_equal(*runs, check_exact=True)


def test_restarts(client, matches):
    runs = here_and_there(client, lambda: dtm.MarkovField(iterations=10).fit(matches).ranking())
    pd.testing.assert_frame_equal(*runs, check_exact=True)


def test_bootstrap(client, matches):
    def work():
        return dtm.bootstrap_test(
            "constant", "dynamic", matches, replicates=30, jobs=None
        ).replicates

    here, there = here_and_there(client, work)
    np.testing.assert_array_equal(here, there)
    assert here.any()
