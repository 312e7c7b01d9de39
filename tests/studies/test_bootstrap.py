import numpy as np
import pytest

import dtm_pymc as dtm


@pytest.mark.slow
def test_workers_do_not_change_the_result(bundesliga, tmp_path):
    one, two = (
        dtm.bootstrap_test("dynamic", "team-home", bundesliga, replicates=30, jobs=n)
        for n in (1, 2)
    )
    np.testing.assert_array_equal(one.replicates, two.replicates)
    assert 0.2 < (one.replicates == 0).mean() < 0.9  # the null value is on the boundary
    dtm.save(one, tmp_path / "test.nc")
    assert repr(dtm.load(tmp_path / "test.nc")) == repr(one)


def test_strong_drift_is_detected():
    truth = {"home": 0.3, "draw": 0.4, "sigma": 1.2, "gamma": 0.9}
    league = dtm.Thurstone().simulate(dtm.round_robin(18), truth)
    assert dtm.bootstrap_test("constant", "dynamic", league, replicates=24).p_value == 1 / 25


@pytest.mark.parametrize(
    "pair", [("dynamic", "constant"), ("static", "dynamic"), ("elo", "dynamic")]
)
def test_models_must_be_nested(bundesliga, pair):
    with pytest.raises(dtm.InputError, match="not nested"):
        dtm.bootstrap_test(*pair, bundesliga)
