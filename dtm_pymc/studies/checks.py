"""Checks on one fit: does it reproduce the results, and does it forecast?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any, Self

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from dtm_pymc.arguments import require_count
from dtm_pymc.display import Displayed
from dtm_pymc.errors import InputError
from dtm_pymc.matches import Matches
from dtm_pymc.matches.sides import in_neutral_order
from dtm_pymc.models.base import PROBABILITIES, Fit
from dtm_pymc.models.intervals import Z
from dtm_pymc.models.rates import Rates
from dtm_pymc.models.thurstone import ThurstoneFit, ThurstonePosterior
from dtm_pymc.studies.diagnostics.labelled import posterior_of
from dtm_pymc.studies.diagnostics.verdict import screen
from dtm_pymc.studies.scoring import Backtest, score

type Signs = NDArray[np.floating]  # 1 for a home win, 0 for a draw and -1 for an away win

MODEL, BASELINE = "model", "base rates"
FEWEST_RESULTS = 40  # to split into some that teach and some that test
MOST_STEPS = 250  # dates forecast in turn, at each of which a static model is fitted again
MOST_REPLAYED = 5000
MOST_SIMULATED = 1_000_000  # results over all replicates
UNEVEN = 0.05  # how far below 0 the usual mean result must be, to show that winners play on
PROFILE_CUTOFF = -(Z**2) / 2  # the height at which a profile leaves its 95% interval


@dataclass(frozen=True, eq=False, repr=False)
class PredictiveCheck(Displayed):
    """The outcome of `predictive_check`.

    Attributes
    ----------
    observed
        Each statistic on the real results.
    replicated
        The same on simulated results, with a row for each replicate.
    method
        How the results were simulated, in words.
    """

    observed: pd.Series
    replicated: pd.DataFrame
    method: str

    @property
    def table(self) -> pd.DataFrame:
        """``observed``, the replicates' 95% ``lower`` and ``upper``, and a two-sided p-value."""
        tails = [self.replicated.ge(self.observed).sum(), self.replicated.le(self.observed).sum()]
        p_value = 2 * (1 + np.minimum(*tails)) / (1 + len(self.replicated))
        lower, upper = (self.replicated.quantile(level) for level in (0.025, 0.975))
        columns = {"observed": self.observed, "lower": lower, "upper": upper}
        return pd.DataFrame(columns | {"p_value": np.minimum(p_value, 1)})

    def renamed(self, names: Mapping[str, str]) -> Self:
        """The same, with other names for some statistics."""
        observed, replicated = self.observed.rename(names), self.replicated.rename(columns=names)
        return replace(self, observed=observed, replicated=replicated)

    def _display(self) -> tuple[str, pd.DataFrame]:
        return self.method, self.table.round(3)


def predictive_check(fit: Fit, *, replicates: int | None = None, seed: int = 0) -> PredictiveCheck:
    """Compare the results with others that the fit simulates for the same schedule.

    The statistics are the share of home wins, where there is a host; the share of drawn matches;
    the spread of teams, which is the sd of their mean results in a season, scored 1, 0 and -1; and
    streaks, the mean product of a team's successive results about that mean. None depends on the
    order of the sides at a neutral venue. The last two are left out where the results decided who
    played on, since simulations of a fixed schedule then differ from it under any model.

    Parameters
    ----------
    replicates
        By default 200, or as few as 40 on a long history.

    Examples
    --------
    >>> predictive_check(fit).table
    """
    if replicates is None:
        replicates = int(np.clip(MOST_SIMULATED // len(fit.matches.played), 40, 200))
    require_count("replicates", replicates)
    results, signs, method = _replicated(fit, replicates, seed)
    table = _statistics(results, np.vstack([_signs(results), signs]))
    usual = table.pop("Usual record")
    if usual.iloc[0] < min(usual.iloc[1:].min(), -UNEVEN):
        table = table.drop(columns=["Spread of teams", "Streaks"])
        method += " Here winners play more often, as in knockouts, so records cannot be compared."
    table = table.loc[:, (table != 0).any()]  # A sport without draws has none to check.
    return PredictiveCheck(table.iloc[0].rename(None), table.iloc[1:], method)


def _signs(results: Matches) -> Signs:
    return results.frame["outcome"].map({"home": 1, "draw": 0, "away": -1}).to_numpy(np.float32)


def _replicated(fit: Fit, count: int, seed: int) -> tuple[Matches, Signs, str]:
    """The results to check, their replicates, and how those were made."""
    results = fit.matches.played
    if isinstance(fit, ThurstoneFit):
        leagues = map(fit.replicate, np.random.default_rng(seed).spawn(count))
        method = f"{count} histories simulated at the estimates, each with new abilities."
        return results, np.array([_signs(league) for league in leagues]), method
    if isinstance(fit, ThurstonePosterior) and (drawn := _predicted(fit)).shape[1] == len(results):
        drawn = drawn[np.random.default_rng(seed).permutation(len(drawn))[:count]]
        return results, drawn, f"{len(drawn)} posterior predictive draws."
    season = results.frame["season"].to_numpy()
    latest = results.select(np.flatnonzero(season == season[-1])[-MOST_REPLAYED:])
    margins = fit.simulate(_replayed(latest), draws=count, seed=seed)
    method = f"{count} replays of the latest {len(latest):,} matches, at present abilities."
    return latest, np.sign(margins).astype(np.float32), method


def _predicted(posterior: ThurstonePosterior) -> Signs:
    """Shaped (draw, result). There are none in an older file, or from another sampler."""
    group = posterior.idata.children.get("posterior_predictive")
    if group is None or "outcome" not in group:
        return np.zeros((0, 0))
    return group["outcome"].stack(sample=("chain", "draw")).to_numpy().T.astype(np.float32)


def _replayed(results: Matches) -> Matches:
    """The same matches as fixtures, at the time of the last."""
    frame = results.frame.assign(time=results.frame["time"].max())
    frame.loc[:, ["home_score", "away_score", "outcome"]] = np.nan
    return replace(results, frame=frame)


def _statistics(results: Matches, signs: Signs) -> pd.DataFrame:
    """A row of statistics for each row of ``signs``."""
    frame, home, away = results.frame, results.members("home"), results.members("away")
    rows, teams = np.append(home.row, away.row), np.append(home.team, away.team)
    sides = np.repeat([1, -1], [len(home.row), len(away.row)])
    record = pd.factorize(frame["season"].to_numpy()[rows] * (teams.max() + 1) + teams)[0]
    # Results that share a time have no order, so a team's are averaged.
    time = np.unique(frame["time"], return_inverse=True)[1]
    days, day = np.unique(record * (time.max() + 1) + time[rows], return_inverse=True)
    follows = np.diff(days // (time.max() + 1)) == 0

    def by_team(row: Signs) -> tuple[float, float, float]:
        own = sides * row[rows]
        means = np.bincount(record, own) / np.bincount(record)
        mean = means[record]
        form = np.bincount(day, own - mean) / np.bincount(day)
        streaks = (form[1:] * form[:-1])[follows].sum() / max(follows.sum(), 1)
        return mean.std(), streaks, means.mean()

    spread, streaks, usual = np.array([by_team(row) for row in signs]).T
    hosted = ~frame["neutral"].to_numpy()  # Elsewhere, which side is first means nothing.
    columns = {
        "Home wins": (signs[:, hosted] > 0).sum(axis=1) / max(hosted.sum(), 1),
        "Draws": (signs == 0).mean(axis=1),
        "Spread of teams": spread,
        "Streaks": streaks,
        "Usual record": usual,
    }
    return pd.DataFrame(columns)


def held_out(fit: Fit, *, seed: int = 0) -> Backtest:
    """Forecast the later results one step ahead, with the model and with base rates.

    The parameters are estimated again from the earlier results alone. The later ones are the last
    half, or those of the last 250 dates if they are fewer. Results without times are halved at
    random.

    Examples
    --------
    >>> held_out(fit).calibration()
    """
    results = fit.matches.played
    if len(results) < FEWEST_RESULTS:
        raise InputError(f"Holding results out needs at least {FEWEST_RESULTS} of them.")
    wanted = _later(results.frame["time"].to_numpy(), seed)
    earlier, later = results.select(~wanted), results.select(wanted)
    # A Thurstone refit keeps what was held fixed, and the choice of engine.
    again = (
        fit.refit(earlier) if isinstance(fit, ThurstoneFit) else fit.model.fit(earlier, seed=seed)
    )
    shared = ["date", "round", "season", "time", "home", "away", "outcome", "neutral"]
    frame, tables = later.frame[shared].reset_index(names="match"), []
    for name, forecaster in (MODEL, again), (BASELINE, Rates().fit(earlier)):
        table = _fairly_ordered(
            frame.assign(model=name).join(forecaster.walk(later)[PROBABILITIES])
        )
        tables.append(table.join(score(table[PROBABILITIES], table["outcome"])))
    return Backtest(pd.concat(tables, ignore_index=True), results.clock)


def _fairly_ordered(forecasts: pd.DataFrame) -> pd.DataFrame:
    """With the sides at neutral venues in an order that cannot tell who won."""
    paired = {"p_home": "home_p", "p_away": "away_p"}
    ordered = in_neutral_order(forecasts.rename(columns=paired))
    return ordered.rename(columns={new: old for old, new in paired.items()})


def _later(time: NDArray[np.float64], seed: int) -> NDArray[np.bool_]:
    times = np.unique(time)
    if len(times) == 1:
        return np.random.default_rng(seed).permutation(len(time)) >= len(time) // 2
    return time >= max(time[len(time) // 2], times[1:][-MOST_STEPS:][0])


def interval(mean: NDArray[np.float64], sd: NDArray[np.float64]) -> NDArray[np.float64]:
    """The lower and upper ends of normal 95% intervals, along a new first axis."""
    return np.array([mean - Z * sd, mean + Z * sd])


def chains_of(draws: Any) -> dict[str, NDArray[np.float64]]:
    """The (chain, draw) values of every variable that moves, under its name in `diagnose`."""
    names, values, _ = screen(posterior_of(draws))
    return dict(zip(names, values, strict=True))


def parameters_in(draws: Any) -> dict[str, NDArray[np.float64]]:
    """`chains_of` the variables that are not abilities, the smallest arrays first."""
    posterior = posterior_of(draws)
    names = [name for name, v in posterior.items() if "time" not in v.dims and name != "ability"]
    return chains_of(posterior[sorted(names, key=lambda n: posterior[n].size)]) if names else {}


def labelled_chains(chains: Mapping[str, NDArray[np.float64]], names: Sequence[str]) -> xr.Dataset:
    """Those of some names, as ArviZ takes them."""
    if unknown := [name for name in names if name not in chains]:
        nearest = ", ".join(get_close_matches(str(unknown[0]), chains, cutoff=0.0))
        raise InputError(f"No variable that moves is {unknown[0]!r}; the nearest are {nearest}.")
    return xr.Dataset({name: (("chain", "draw"), chains[name]) for name in names})
