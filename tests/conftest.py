import os
from pathlib import Path

import pytest

import dtm_pymc as dtm


@pytest.fixture(scope="session")
def real_data():
    """The folder of real results that may not be redistributed."""
    if not os.environ.get("DTM_DATA"):
        pytest.skip("DTM_DATA is not set: it names the folder of real results")
    return Path(os.environ["DTM_DATA"])


@pytest.fixture(scope="session")
def serie_a(real_data):
    return dtm.read_matches(real_data / "serie_a_2008.csv", time="round")


@pytest.fixture(scope="session")
def bundesliga():
    return dtm.example("bundesliga-2005", time="round")
