"""Checks on one fit: does it reproduce the results, does it forecast, and do abilities drift?"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import NDArray

from dtm_pymc.arguments import require_count
from dtm_pymc.display import Displayed
from dtm_pymc.errors import InputError
from dtm_pymc.matches import Matches
from dtm_pymc.models.base import PROBABILITIES, Fit
from dtm_pymc.models.intervals import Z
from dtm_pymc.models.rates import Rates
from dtm_pymc.models.thurstone import ThurstoneFit, ThurstonePosterior
from dtm_pymc.studies.diagnostics.labelled import posterior_of
from dtm_pymc.studies.diagnostics.verdict import diagnose, screen
from dtm_pymc.studies.scoring import Backtest, score

type Signs = NDArray[np.floating]  # 1 for a home win, 0 for a draw and -1 for an away win

MODEL, BASELINE = "model", "base rates"
FEWEST_RESULTS = 40  # to split into some that teach and some that test
MOST_STEPS = 250  # dates forecast in turn, at each of which a static model is fitted again
MOST_REPLAYED = 5000
MOST_SIMULATED = 1_000_000  # results over all replicates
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

    def _display(self) -> tuple[str, pd.DataFrame]:
        return self.method, self.table.round(3)


def predictive_check(fit: Fit, *, replicates: int | None = None, seed: int = 0) -> PredictiveCheck:
    """Compare the results with others that the fit simulates for the same schedule.

    The statistics are the shares of home wins and draws; the spread of teams, which is the sd of
    their mean results in a season, scored 1, 0 and -1; and streaks, the mean product of a team's
    successive results about that mean.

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
    if isinstance(fit, ThurstonePosterior):
        drawn = fit.idata["posterior_predictive/result"].to_numpy()
        drawn = drawn.reshape(-1, drawn.shape[-1])
        drawn = drawn[np.random.default_rng(seed).permutation(len(drawn))[:count]]
        level = 0 if fit.model.outcome == "difference" else len(fit.cut_points()) / 2
        if drawn.shape[1] == len(results):  # After an update the draws cover only the older ones.
            return results, np.sign(drawn - level), f"{len(drawn)} posterior predictive draws."
    season = results.frame["season"].to_numpy()
    latest = results.select(np.flatnonzero(season == season[-1])[-MOST_REPLAYED:])
    margins = fit.simulate(latest.frame[["home", "away", "neutral"]], draws=count, seed=seed)
    method = f"{count} replays of the latest {len(latest):,} matches, at present abilities."
    return latest, np.sign(margins).astype(np.float32), method


def _statistics(results: Matches, signs: Signs) -> pd.DataFrame:
    """A row of statistics for each row of ``signs``."""
    frame = results.frame
    teams = pd.factorize(frame[["home", "away"]].to_numpy().ravel())[0]
    record = pd.factorize(frame["season"].to_numpy().repeat(2) * (teams.max() + 1) + teams)[0]
    order = np.argsort(record, kind="stable")  # each team's season, in time order
    record, sizes = record[order], np.bincount(record)
    follows = np.diff(record) == 0

    def by_team(row: Signs) -> tuple[float, float]:
        own = np.column_stack([row, -row]).ravel()[order]
        mean = (np.bincount(record, own) / sizes)[record]
        products = ((own - mean)[1:] * (own - mean)[:-1])[follows]
        return mean.std(), products.sum() / max(len(products), 1)

    spread, streaks = np.array([by_team(row) for row in signs]).T
    columns = {
        "Home wins": (signs > 0).mean(axis=1) * (~frame["neutral"]).any(),
        "Draws": (signs == 0).mean(axis=1),
        "Spread of teams": spread,
        "Streaks": streaks * (frame["time"].nunique() > 1),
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
    shared = ["date", "round", "season", "time", "home", "away", "outcome"]
    frame, tables = later.frame[shared].reset_index(names="match"), []
    for name, forecaster in (MODEL, again), (BASELINE, Rates().fit(earlier)):
        chances = forecaster.walk(later)[PROBABILITIES]
        tables.append(frame.assign(model=name).join([chances, score(chances, frame["outcome"])]))
    return Backtest(pd.concat(tables, ignore_index=True), results.clock)


def _later(time: NDArray[np.float64], seed: int) -> NDArray[np.bool_]:
    times = np.unique(time)
    if len(times) == 1:
        return np.random.default_rng(seed).permutation(len(time)) >= len(time) // 2
    return time >= max(time[len(time) // 2], times[1:][-MOST_STEPS:][0])


class Drift(NamedTuple):
    """How fast abilities change: the time in which their correlation halves, with 95% limits."""

    half_life: float
    shortest: float
    longest: float


def drift(summary: pd.DataFrame) -> Drift:
    """The half-life that ``gamma`` implies. Without a profile interval, Wald's stands in."""
    estimate, se, lower, upper = summary.loc["gamma", ["estimate", "se", "lower", "upper"]]
    if np.isnan(lower):
        lower, upper = estimate - Z * se, estimate + Z * se
    with np.errstate(divide="ignore"):
        return Drift(*(np.log(2) / np.abs(np.log(np.clip([estimate, lower, upper], 0, 1)))))


def interval(mean: NDArray[np.float64], sd: NDArray[np.float64]) -> NDArray[np.float64]:
    """The lower and upper ends of normal 95% intervals, along a new first axis."""
    return np.array([mean - Z * sd, mean + Z * sd])


def worst_variables(draws: Any, count: int, table: pd.DataFrame | None = None) -> xr.Dataset:
    """The draws of the first ``count`` variables of ``table``, by default that of `diagnose`."""
    require_count("worst", count)
    chosen = (diagnose(draws).table if table is None else table).index[:count]
    if chosen.empty:
        raise InputError("There is nothing to draw: the chains are too short, or nothing moves.")
    names, values, _ = screen(posterior_of(draws))
    return xr.Dataset({name: (("chain", "draw"), values[names.index(name)]) for name in chosen})
