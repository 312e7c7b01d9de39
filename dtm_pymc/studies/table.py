"""League tables under stated rules, and comparisons between rankings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_array

from dtm_pymc.errors import InputError
from dtm_pymc.matches import Matches, Source, read_matches
from dtm_pymc.matches.cells import positions

type Array = NDArray[np.float64]

TIE_BREAKS = {
    "difference": "score difference",
    "scored": "total scored",
    "ratio": "the ratio of scored to conceded",
    "wins": "number of wins",
    "head-to-head": "points and score difference among the level teams",
}


@dataclass(frozen=True)
class Points:
    """What each result earns, and how teams level on points are separated.

    Parameters
    ----------
    win, draw, loss
        The points for each.
    close
        The winner's and the loser's points when the margin is one, as in volleyball's 3-2.
    tie_breaks
        In order, any of "difference", "scored", "ratio", "wins" and "head-to-head".

    Examples
    --------
    >>> Points(win=2, tie_breaks=("head-to-head", "difference"))
    """

    win: float = 3
    draw: float = 1
    loss: float = 0
    close: tuple[float, float] | None = None
    tie_breaks: tuple[str, ...] = ("difference", "scored")

    def __post_init__(self) -> None:
        object.__setattr__(self, "tie_breaks", tuple(np.atleast_1d(self.tie_breaks).tolist()))
        if unknown := [name for name in self.tie_breaks if name not in TIE_BREAKS]:
            raise InputError(
                f"No tie-break is {unknown[0]!r}; choose from {', '.join(TIE_BREAKS)}."
            )
        if self.close is not None:
            if np.shape(self.close) != (2,):
                raise InputError("close must be two numbers: the winner's and the loser's points.")
            object.__setattr__(self, "close", tuple(self.close))
        amounts = np.array([self.win, self.draw, self.loss, *(self.close or ())])
        if amounts.dtype.kind not in "iuf" or not np.isfinite(amounts).all():
            raise InputError("Points must be numbers.")

    @classmethod
    def football(cls) -> Self:
        """Three for a win and one for a draw; then goal difference and goals scored."""
        return cls()

    @classmethod
    def volleyball(cls) -> Self:
        """Three for 3-0 or 3-1, and two to one for 3-2; then wins and set ratio."""
        return cls(draw=0, close=(2, 1), tie_breaks=("wins", "ratio"))

    @classmethod
    def of(cls, rules: "Points | str") -> "Points":
        """The rules themselves, given them or the name of a sport."""
        if isinstance(rules, Points):
            return rules
        if rules not in ("football", "volleyball"):
            raise InputError(f"points must be 'football', 'volleyball' or Points, not {rules!r}.")
        return getattr(cls, rules)()

    def earned(self, margins: Array) -> Array:
        """The points of the side whose score, less its opponent's, is ``margins``."""
        narrow_win, narrow_loss = self.close or (self.win, self.loss)
        cases = [margins == 1, margins == -1, margins > 0, margins < 0]
        return np.select(cases, [narrow_win, narrow_loss, self.win, self.loss], float(self.draw))

    def __str__(self) -> str:
        text = f"Points: {self.win:g} for a win, {self.draw:g} for a draw, {self.loss:g} for a loss"
        if self.close:
            text += f"; a match decided by one gives {self.close[0]:g} and {self.close[1]:g}"
        breaks = ", then ".join(TIE_BREAKS[name] for name in self.tie_breaks)
        return f"{text}. Tie-breaks: {breaks or 'none'}."


class League:
    """One season's matches under a set of rules. It adds up real and simulated results alike.

    Values by match are shaped (..., match), and totals (..., team).
    """

    def __init__(
        self, season: Matches, rules: Points, deductions: Mapping[str, float] | None = None
    ) -> None:
        frame = season.frame
        self.rules, self.teams = rules, pd.Index(season.teams, name="team")
        self.home, self.away = (positions(frame[side], self.teams) for side in ("home", "away"))
        self.deductions = self._deductions(deductions or {})

        scores = frame[["home_score", "away_score"]].to_numpy(float)
        winner = frame["outcome"].map({"home": 1, "draw": 0, "away": -1}).to_numpy(float)
        self.played = ~np.isnan(winner)
        margins = scores[:, 0] - scores[:, 1]
        if rules.close and np.isnan(margins[self.played]).any():
            raise InputError("These points depend on the margin, but some results have no score.")
        # A result without a score, or settled after a level one, counts as won by one.
        self.margins = np.where(np.sign(margins) == winner, margins, winner)
        home, away = np.nan_to_num(scores.T) * self.played
        self.scored, self.conceded = self.total(home, away), self.total(away, home)

    def total(self, home: NDArray[Any], away: NDArray[Any]) -> Array:
        """Each team's sum of what it got as the home side and as the away side."""
        m, shape = len(self.home), (len(self.home), len(self.teams))
        hosts, guests = (
            csr_array((np.ones(m), (np.arange(m), side)), shape) for side in (self.home, self.away)
        )
        return home @ hosts + away @ guests

    def standing(self, margins: Array) -> list[Array]:
        """Points and then each tie-break, higher being better. NaN margins are not yet played."""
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
                    keys.append(self.scored)
                case "ratio":  # The share of all scores has the ratio's order, and is finite.
                    keys.append(self.scored / np.maximum(self.scored + self.conceded, 1e-9))
                case "head-to-head":
                    level = np.all([k[..., self.home] == k[..., self.away] for k in keys], axis=0)
                    keys.append(np.round(self.total(home * level, away * level), 9))
                    keys.append(self.total(margins * level, -margins * level))
            keys = list(np.broadcast_arrays(*keys))
        return keys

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


def league_table(
    matches: Source,
    points: Points | str = "football",
    *,
    deductions: Mapping[str, float] | None = None,
    season: int | None = None,
) -> pd.DataFrame:
    """The league table of one season.

    Parameters
    ----------
    points
        "football", "volleyball", or `Points` of your own.
    deductions
        Points taken away, by team.
    season
        A value of ``matches.frame["season"]``; by default the last with a result.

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
    return League(_season(matches, season), Points.of(points), deductions).table()


def home_share(
    matches: Source, points: Points | str = "football", *, season: int | None = None
) -> pd.Series:
    """The share of each team's points that it won at its home ground; NaN if it has none.

    The arguments are those of `league_table`.
    """
    chosen = _season(matches, season).played
    league = League(chosen, Points.of(points))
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


def _season(source: Source, season: int | None) -> Matches:
    matches = read_matches(source)
    if not len(matches.played):
        raise InputError("There are no results: every row is an unplayed fixture.")
    seasons = matches.played.frame["season"]
    if season is not None and season not in set(seasons):
        raise InputError(
            f"No season is {season!r}: they run from {seasons.min()} to {seasons.max()}."
        )
    return matches.select(matches.frame["season"] == (seasons.max() if season is None else season))
