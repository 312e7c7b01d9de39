import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import dtm_pymc as dtm
from dtm_pymc import storage
from dtm_pymc.models.names import MODELS


@pytest.fixture(scope="module")
def table(bundesliga):
    """Dated results with awkward names, and four rounds of fixtures."""
    table = bundesliga.frame[["date", "round", "home", "away", "home_score", "away_score"]].copy()
    table.loc[table["round"] > 30, ["home_score", "away_score"]] = np.nan
    return table.replace(dict(zip(bundesliga.teams, ["Atlético/北京", "NA", "1860"], strict=False)))


@pytest.fixture(scope="module")
def fit(table):
    return dtm.Elo().fit(table)


@pytest.fixture
def saved(fit, tmp_path):
    fit.save(tmp_path / "fit.nc")
    return tmp_path / "fit.nc"


def again(result, folder):
    dtm.save(result, folder / "result.nc")
    return dtm.load(folder / "result.nc")


def assert_same(a, b):
    assert type(a) is type(b)
    for name, value in vars(a).items():
        if isinstance(value, pd.DataFrame):
            pd.testing.assert_frame_equal(value, getattr(b, name), check_exact=True)
        else:
            np.testing.assert_equal(value, getattr(b, name))


@pytest.mark.parametrize("name", [name for name in MODELS if not name.startswith("football-")])
def test_every_fit(name, table, tmp_path):
    model = (
        dtm.MarkovField(restarts=2, iterations=10, transition_prior=100, goal_prior=16)
        if name == "mrf"
        else dtm.model(name)
    )
    fit = model.fit(table)
    loaded = again(again(fit, tmp_path), tmp_path)
    assert (type(loaded), loaded.model, loaded.notes) == (type(fit), fit.model, fit.notes)
    for method in ("summary", "ranking", "forecast"):
        pd.testing.assert_frame_equal(getattr(loaded, method)(), getattr(fit, method)(), rtol=1e-12)


def test_studies(fit, table, tmp_path):
    for result in (
        dtm.backtest(["elo", "rates"], table),
        dtm.simulate_season(fit, points=dtm.Points.volleyball(), draws=50),
        dtm.diagnose(np.random.default_rng(0).standard_normal((2, 200, 3))),
    ):
        assert_same(result, again(result, tmp_path))


def test_draws_stay_an_ordinary_arviz_file(tmp_path):
    coords = {"team": ["Köln", "NA"], "time": pd.to_datetime(["2020-01-01"]).as_unit("ns")}
    ability = ("chain", "draw", "team", "time"), np.array([0.1, np.nan, 2, 3]).reshape(1, 2, 2, 1)
    groups = {
        "posterior": xr.Dataset({"ability": ability}, coords, {"method": "ghk"}),
        "importance": xr.Dataset({"log_weight": ("proposal", np.zeros(3))}),
    }
    tree = xr.DataTree.from_dict(groups)
    xr.testing.assert_identical(again(tree, tmp_path), tree)
    assert not tree.attrs
    xr.testing.assert_equal(xr.load_datatree(tmp_path / "result.nc"), tree)


def test_a_new_process_needs_neither_pymc_nor_arviz(fit, saved):
    code = (
        "import sys, dtm_pymc as dtm; dtm.backtest, dtm.league_table, dtm.simulate_season;"
        "print(dtm.load(sys.argv[1]).forecast().to_json());"
        "assert not [m for m in sys.modules if m.startswith(('pymc', 'arviz'))]"
    )
    output = subprocess.check_output([sys.executable, "-c", code, saved], text=True)
    assert output.strip() == fit.forecast().to_json()


def test_an_interrupted_save_leaves_the_old_file(fit, saved, monkeypatch):
    def interrupted(descriptor):
        raise KeyboardInterrupt

    before = saved.read_bytes()
    monkeypatch.setattr("os.fsync", interrupted)
    with pytest.raises(KeyboardInterrupt):
        fit.save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


@pytest.mark.parametrize("fraction", [0, 0.001, 0.3, 0.6, 0.99])
def test_damaged_files(saved, fraction):
    content = saved.read_bytes()
    at = int(fraction * len(content))
    for damaged in (content[:at], content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]):
        saved.write_bytes(damaged)
        with pytest.raises(dtm.InputError, match="damaged"):
            dtm.load(saved)


@pytest.mark.parametrize(
    ("attrs", "message"),
    [
        ({}, "not one that dtm_pymc saved"),
        ({"dtm_format_version": storage.FORMAT_VERSION + 1}, "upgrade"),
        ({"dtm_format_version": 1, "dtm_kind": "os.system"}, "unknown kind"),
        ({"dtm_format_version": 1, "dtm_kind": "elo-fit"}, "damaged"),
    ],
)
def test_foreign_and_later_files(saved, attrs, message):
    tree = xr.load_datatree(saved)
    tree.attrs = attrs
    tree.to_netcdf(saved)
    with pytest.raises(dtm.InputError, match=message):
        dtm.load(saved)


def test_bad_paths_and_objects(fit, tmp_path):
    for path in (tmp_path / "missing" / "fit.nc", tmp_path):
        with pytest.raises(dtm.InputError, match="Cannot write"):
            fit.save(path)
        with pytest.raises(dtm.InputError, match="Cannot read"):
            dtm.load(path)
    with pytest.raises(dtm.InputError, match="not a result"):
        dtm.save(object(), tmp_path / "object.nc")


def test_results_are_not_replaced_by_a_fit(fit, tmp_path):
    (mine := tmp_path / "mine.csv").write_text("home,away")
    with pytest.raises(dtm.InputError, match=r"must end in \.nc"):
        fit.save(mine)
    assert mine.read_text() == "home,away"


def test_a_model_that_holds_code_is_named_and_asked_for(fit, tmp_path, monkeypatch):
    monkeypatch.setattr(dtm.Elo, "holds_code", True)
    fit.save(path := tmp_path / "fit.nc")
    assert xr.load_datatree(path)["model"].attrs["settings"] == '{"repr": "Elo()"}'
    for wrong in (None, dtm.Rates(), "elo"):
        with pytest.raises(dtm.InputError, match=r"saved from Elo\(\).*model="):
            dtm.load(path, model=wrong)
    loaded = dtm.load(path, model=fit.model)
    assert loaded.model is fit.model
    pd.testing.assert_frame_equal(loaded.forecast(), fit.forecast())


def test_what_the_thurstone_model_gives(table, tmp_path):
    model = dtm.model("dynamic")
    draws = model.fit(table).smooth(draws=20)
    xr.testing.assert_identical(again(draws, tmp_path), draws)

    posterior = model.sample(table, draws=50)
    loaded = again(posterior, tmp_path)
    xr.testing.assert_identical(loaded.idata, posterior.idata)
    pd.testing.assert_frame_equal(loaded.forecast(), posterior.forecast(), rtol=1e-12)

    test = dtm.bootstrap_test("constant", model, table, replicates=3)
    assert_same(test, again(test, tmp_path))
