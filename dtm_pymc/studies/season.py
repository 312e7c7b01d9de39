"""How a season may end."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from dtm_pymc.display import Displayed
from dtm_pymc.errors import InputError
from dtm_pymc.matches import Matches, Source
from dtm_pymc.models.base import Fit
from dtm_pymc.studies.remaining import whole_season
from dtm_pymc.studies.table import Array, League, Points

_BLOCK = 1_000_000  # Simulated results added up at once, which bounds the memory.


@dataclass(frozen=True, eq=False, repr=False)
class Season(Displayed):
    """The outcome of `simulate_season`.

    Attributes
    ----------
    table
        By team, in the expected order: ``played`` and ``points`` so far, ``expected_points`` with
        its 90% ``lower`` and ``upper``, ``expected_position``, ``p_first`` and ``p_last``.
    positions
        The probability of each final position, shaped (team, position), with positions from 1.
    final_points
        Every simulation's final points, shaped (draw, team).
    fixtures
        The matches that were simulated: ``home``, ``away``, ``date`` and ``round``.
    rules
        The `Points`.
    notes
        The rules in words, and what was inferred or assumed.
    """

    table: pd.DataFrame
    positions: pd.DataFrame
    final_points: pd.DataFrame
    fixtures: pd.DataFrame
    rules: Points
    notes: tuple[str, ...]

    def _display(self) -> tuple[str, pd.DataFrame]:
        opening = f"{len(self.final_points):,} simulations of {len(self.fixtures):,} fixtures."
        table = self.table.round({"expected_points": 1, "expected_position": 1}).round(3)
        return "\n".join([opening, *self.notes] if len(self.fixtures) else self.notes), table


def simulate_season(
    fit: Fit,
    fixtures: Source | None = None,
    *,
    points: Points | str = "football",
    deductions: Mapping[str, float] | None = None,
    newcomers: bool = False,
    draws: int = 10_000,
    seed: int = 0,
) -> Season:
    """Play out the season under way many times, and count where each team finishes.

    Parameters
    ----------
    fit
        Any fit or posterior. Its matches give the table so far.
    fixtures
        All that is left to play. By default, the fixtures that came with the results, and any more
        that a double round robin implies.
    points
        "football", "volleyball", or `Points` of your own.
    deductions
        Points taken away, by team.
    newcomers
        Whether ``fixtures`` may name teams that the fit has not seen, such as promoted ones.

    Examples
    --------
    >>> simulate_season(fit).positions.loc[:, 1:4].sum(axis=1)  # the chance of the top four
    """
    if not isinstance(fit, Fit):
        raise InputError("A season is simulated from a fit: call model.fit(matches) first.")
    if not (isinstance(draws, int | np.integer) and draws >= 1):
        raise InputError("draws must be a positive whole number.")
    if newcomers and fixtures is not None:
        fit = fit.update(fit.matches.align(fixtures).fixtures)
    season, notes = whole_season(fit.matches) if fixtures is None else (_given(fit, fixtures), [])
    league = League(season, Points.of(points), deductions)
    rng = np.random.default_rng([seed, 1])  # Not the stream that the fit draws from.

    if len(season.fixtures):
        margins, assumed = _margins(fit, season.fixtures, draws, seed, rng)
        if {"scored", "ratio"} & set(league.rules.tie_breaks):
            assumed.append("Totals scored and conceded count only the matches already played.")
    else:
        margins, assumed = np.zeros((draws, 0)), ["The season is over: this is its final table."]
    parts = np.array_split(margins, min(draws, -(-draws * len(season) // _BLOCK)))
    totals, places = map(
        np.concatenate, zip(*(_finish(league, p, rng) for p in parts), strict=True)
    )

    notes = [f"{league.rules} Teams still level draw lots.", *notes, *assumed]
    notes += [f"{team} loses {amount:g} points." for team, amount in (deductions or {}).items()]
    table, positions = _tables(league, totals, places)
    final_points = pd.DataFrame(totals, columns=league.teams)[table.index]
    left = season.fixtures.frame[["home", "away", "date", "round"]]
    return Season(table, positions, final_points, left, league.rules, tuple(notes))


def _given(fit: Fit, fixtures: Source) -> Matches:
    """The season that the caller's fixtures complete."""
    left, played = fit.matches.align(fixtures).fixtures, fit.matches.played.frame
    if not len(left):
        raise InputError("Every row of fixtures has a result: give the matches left to play.")
    so_far = played[played["season"] == left.frame["season"].min()]
    return replace(fit.matches, frame=pd.concat([so_far, left.frame], ignore_index=True))


def _margins(
    fit: Fit, fixtures: Matches, draws: int, seed: int, rng: np.random.Generator
) -> tuple[np.ndarray, list[str]]:
    """Simulated margins. Where the model gives only the winner, past wins supply their size."""
    margins = fit.simulate(fixtures, draws=draws, seed=seed)
    past = fit.matches.played.frame
    sizes = (past["home_score"] - past["away_score"]).abs()
    sizes = sizes[sizes > 0].to_numpy()
    if np.abs(margins).max() > 1 or not (sizes > 1).any():
        return margins, []
    note = "The model says only who wins, so each winning margin is drawn from those of past wins."
    return margins * rng.choice(sizes, margins.shape), [note]


def _finish(league: League, simulated: np.ndarray, rng: np.random.Generator) -> tuple[Array, Array]:
    """Final points, and places counted from 0, each shaped (draw, team)."""
    margins = np.tile(league.margins, (len(simulated), 1))
    margins[:, ~league.played] = simulated
    keys = league.standing(margins)
    lots = rng.random(keys[0].shape)
    order = np.lexsort([lots, *(-key for key in reversed(keys))])
    return keys[0], np.argsort(order).astype(float)


def _tables(league: League, totals: Array, places: Array) -> tuple[pd.DataFrame, pd.DataFrame]:
    size = len(league.teams)
    chances = np.column_stack([(places == place).mean(axis=0) for place in range(size)])
    positions = pd.DataFrame(chances, league.teams, pd.Index(np.arange(size) + 1, name="position"))
    now = league.table().loc[league.teams, ["played", "points"]]
    lower, upper = np.quantile(totals, [0.05, 0.95], axis=0, method="inverted_cdf")
    table = now.assign(
        expected_points=totals.mean(axis=0),
        lower=lower,
        upper=upper,
        expected_position=places.mean(axis=0) + 1,
        p_first=chances[:, 0],
        p_last=chances[:, -1],
    ).sort_values("expected_position", kind="stable")
    return table, positions.loc[table.index]
