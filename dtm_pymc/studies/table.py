"""League tables under stated rules, and comparisons between rankings."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from dtm_pymc.errors import InputError
from dtm_pymc.matches import Matches, Source, read_matches
from dtm_pymc.matches.cells import positions
from dtm_pymc.studies.competitions import (
    EVERYTHING,
    appearances,
    competitions,
    one_of,
    rows_of,
    spelled_out,
    under_way,
)
from dtm_pymc.studies.points import Points

type Array = NDArray[np.float64]

_LARGE_SCORE = 10  # for the average winner: far more than in football
_FEWEST_SETS, _FEWEST_UNDRAWN = 10, 50  # results that show a sport to have sets, or no draws


def margins_of(frame: pd.DataFrame) -> Array:
    """Home less away score, and NaN for a fixture.

    A result without a score, or settled after a level one, counts as won by one.
    """
    winner = frame["outcome"].map({"home": 1, "draw": 0, "away": -1}).to_numpy(float)
    margins = (frame["home_score"] - frame["away_score"]).to_numpy(float)
    return np.where(np.sign(margins) == winner, margins, winner)


def rules_for(matches: Matches, points: Points | str | None) -> Points:
    """The rules given; or else what the results suggest: sets, a count of wins, or football."""
    if points is not None:
        return Points.of(points)
    frame = matches.counted.frame
    if (frame["outcome"] == "draw").any():
        return Points.football()
    winners = frame[["home_score", "away_score"]].max(axis=1)
    if len(frame) >= _FEWEST_SETS and (winners == 3).all():
        return Points.volleyball()
    never_drawn = len(frame) >= _FEWEST_UNDRAWN or winners.mean() > _LARGE_SCORE
    return Points(win=1, draw=0) if never_drawn else Points.football()


class League:
    """One season's matches under a set of rules. It adds up real and simulated results alike.

    Values by match are shaped (..., match), and totals (..., team).
    """

    def __init__(
        self, season: Matches, rules: Points, deductions: Mapping[str, float] | None = None
    ) -> None:
        frame = season.frame
        self.rules, self.teams = rules, pd.Index(sorted(appearances(season).index), name="team")
        self.home, self.away = (positions(frame[side], self.teams) for side in ("home", "away"))
        self.deductions = self._deductions(deductions or {})

        scores = frame[["home_score", "away_score"]].to_numpy(float)
        self.margins = margins_of(frame)
        self.played = ~np.isnan(self.margins)
        if rules.close and np.isnan(scores[self.played]).any():
            raise InputError("These points depend on the margin, but some results have no score.")
        home, away = np.nan_to_num(scores.T) * self.played
        self.scored, self.conceded = self.total(home, away), self.total(away, home)

    def total(self, home: NDArray[Any], away: NDArray[Any]) -> Array:
        """Each team's sum of what it got as the home side and as the away side."""
        m, shape = len(self.home), (len(self.home), len(self.teams))
        hosts, guests = (
            csr_array((np.ones(m), (np.arange(m), side)), shape) for side in (self.home, self.away)
        )
        return home @ hosts + away @ guests

    def standing(self, margins: Array, scores: NDArray[Any] | None = None) -> list[Array]:
        """Points and then each tie-break, higher being better. NaN margins are not yet played.

        ``scores`` are those of the fixtures, shaped (..., fixture, 2), if they are known.
        """
        scored, conceded = self.scored, self.conceded
        if scores is not None:
            goals = np.zeros((2, *margins.shape))
            goals[..., ~self.played] = np.moveaxis(scores, -1, 0)
            scored, conceded = scored + self.total(*goals), conceded + self.total(*goals[::-1])
        counted, margins = ~np.isnan(margins), np.nan_to_num(margins)
        home, away = (self.rules.earned(m) * counted for m in (margins, -margins))
        # Rounded, so that fractional points tie whatever the order in which they were added.
        keys = [np.round(self.total(home, away) - self.deductions, 9)]
        for name in self.rules.tie_breaks:
            match name:
                case "difference":
                    keys.append(self.total(margins, -margins))
                case "wins":
                    keys.append(self.total(margins > 0, margins < 0))
                case "scored":
                    keys.append(scored)
                case "ratio":  # The share of all scores has the ratio's order, and is finite.
                    keys.append(scored / np.maximum(scored + conceded, 1e-9))
                case "head-to-head":
                    level = np.all([k[..., self.home] == k[..., self.away] for k in keys], axis=0)
                    keys.append(np.round(self.total(home * level, away * level), 9))
                    keys.append(self.total(margins * level, -margins * level))
            keys = list(np.broadcast_arrays(*keys))
        return keys

    def ended(self, margins: NDArray[Any], scores: NDArray[Any] | None = None) -> list[Array]:
        """The `standing` after each draw of the fixtures' ``margins``, shaped (draw, fixture)."""
        whole = np.tile(self.margins, (len(margins), 1))
        whole[:, ~self.played] = margins
        return self.standing(whole, scores)

    def table(self) -> pd.DataFrame:
        """The table of the results so far."""
        margins, keys = self.margins, self.standing(self.margins)
        columns = {
            "played": self.total(self.played, self.played),
            "won": self.total(margins > 0, margins < 0),
            "drawn": self.total(margins == 0, margins == 0),
            "lost": self.total(margins < 0, margins > 0),
            "scored": self.scored,
            "conceded": self.conceded,
            "difference": self.scored - self.conceded,
            "points": keys[0],
        }
        table = pd.DataFrame(columns, self.teams)
        table = table.astype({name: int for name in table if (table[name] % 1 == 0).all()})
        level = np.unique(-np.column_stack(keys), axis=0, return_inverse=True)[1]
        table["rank"] = pd.Series(level, self.teams).rank(method="min").astype(int)
        table.attrs["rules"] = str(self.rules)
        return table.sort_values("rank", kind="stable")

    def _deductions(self, deductions: Mapping[str, float]) -> Array:
        for team, amount in deductions.items():
            if team not in self.teams:
                raise InputError(f"Cannot deduct points from {team!r}, which is not in the season.")
            if not (isinstance(amount, int | float | np.number) and 0 <= amount < np.inf):
                raise InputError(f"Give the points that {team} loses as a positive number.")
        return np.array([deductions.get(team, 0) for team in self.teams], dtype=float)


def best_first(keys: Sequence[Array], rng: np.random.Generator) -> NDArray[np.intp]:
    """The order of the last axis by each key in turn. Those still level draw lots."""
    return np.lexsort([rng.random(keys[0].shape), *(-key for key in reversed(keys))])


def league_table(
    matches: Source,
    points: Points | str | None = None,
    *,
    deductions: Mapping[str, float] | None = None,
    season: int | None = None,
    competition: str | None = None,
) -> pd.DataFrame:
    """The league table of one season.

    Parameters
    ----------
    points
        "football", "volleyball", or `Points` of your own. By default football's, or one point a win
        where scores are large and no match was drawn, as in basketball.
    deductions
        Points taken away, by team.
    season
        A value of ``matches.frame["season"]``; by default the last with a result.
    competition
        Where there are several: the name of one, or of one of its teams, or "all".

    Returns
    -------
    DataFrame
        By team, best first: ``played``, ``won``, ``drawn``, ``lost``, ``scored``, ``conceded``,
        ``difference``, ``points`` and ``rank``. Teams that no tie-break separates share a rank.
        ``attrs["rules"]`` states the rules.

    Examples
    --------
    >>> league_table(matches, deductions={"Hamburger SV": 3})
    """
    matches = read_matches(matches)
    rules = rules_for(matches, points)
    return League(_season(matches, season, competition), rules, deductions).table()


def home_share(
    matches: Source,
    points: Points | str | None = None,
    *,
    season: int | None = None,
    competition: str | None = None,
) -> pd.Series:
    """The share of each team's points that it won at its home ground; NaN if it has none.

    The arguments are those of `league_table`.
    """
    matches = read_matches(matches)
    chosen = _season(matches, season, competition).played
    league = League(chosen, rules_for(matches, points))
    home, away = (league.rules.earned(m) for m in (league.margins, -league.margins))
    at_home = league.total(home * ~chosen.frame["neutral"].to_numpy(), 0 * away)
    return (pd.Series(at_home, league.teams) / league.total(home, away)).rename("home_share")


def kendall_tau(
    first: pd.DataFrame | pd.Series | Sequence[str],
    second: pd.DataFrame | pd.Series | Sequence[str],
) -> float:
    """Kendall's tau-b between two rankings of the same teams.

    Each is a table with a ``rank`` column, a list of teams from best to worst, or a Series by
    team. In a Series higher is better, unless it is named "rank".

    Examples
    --------
    >>> kendall_tau(fit.ranking(), league_table(matches))
    """
    from scipy.stats import kendalltau

    a, b = _merits(first), _merits(second)
    if len(odd := a.index.symmetric_difference(b.index)):
        raise InputError(f"The rankings must have the same teams, but only one has {odd[0]!r}.")
    return float(kendalltau(a, b[a.index]).statistic)


def _merits(ranking: pd.DataFrame | pd.Series | Sequence[str]) -> pd.Series:
    if isinstance(ranking, pd.DataFrame):
        if "rank" not in ranking:
            raise InputError("A ranking given as a table needs a column named 'rank'.")
        ranking = ranking["rank"]
    if not isinstance(ranking, pd.Series):
        ranking = pd.Series(range(len(ranking)), list(ranking), name="rank")
    if len(ranking) < 2 or ranking.index.has_duplicates:
        raise InputError("A ranking needs two or more teams, each listed once.")
    return -ranking if ranking.name == "rank" else ranking


def _season(matches: Matches, season: int | None, competition: str | None) -> Matches:
    frame = matches.frame
    results = rows_of(matches, competition) & frame["outcome"].notna()
    seasons = frame["season"][results]
    if not len(seasons):
        raise InputError("There are no results: every row is an unplayed fixture.")
    if season is not None and season not in set(seasons):
        raise InputError(
            f"No season is {season!r}: they run from {seasons.min()} to {seasons.max()}."
        )
    if season is None:
        last = frame["season"].where(results).groupby(matches.calendars).transform("max")
        chosen = under_way(matches.select(frame["season"] <= last), competition)
    else:
        chosen = spelled_out(matches.select(frame["season"] == season))
    return chosen if competition == EVERYTHING else one_of(competitions(chosen), competition)[1]
