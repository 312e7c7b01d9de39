"""A ranking as its readers want it, for any fit: with records, rank intervals and an Elo scale."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import permutations
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from dtm_pymc.arguments import require_count, require_flag
from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats
from dtm_pymc.matches import Matches
from dtm_pymc.matches.cells import distinct, text
from dtm_pymc.models.schedule import active_teams, check_teams
from dtm_pymc.models.worlds import fixtures_at

if TYPE_CHECKING:
    from dtm_pymc.models.base import Fit

ELO_POINTS = 400 / np.log(10)  # for each unit of log odds
ELO_CENTRE = 1500.0
GAUGED = 16  # teams whose pairings set the scale
RANK_CELLS = 5_000_000  # ranks that are simulated, in 200 to 4,000 draws


def leaderboard(
    fit: Fit,
    at: Any = None,
    *,
    average: bool = False,
    context: str | None = None,
    teams: Sequence[str] | None = None,
    min_matches: int = 0,
    max_idle: float | None = None,
    elo: bool = False,
    anchor: float | Mapping[str, float] | None = None,
    level: float = 0.95,
) -> pd.DataFrame:
    """The ranking, with an interval for each rank, the matches played and the last of them.

    Parameters
    ----------
    at, average, context, teams
        As in `ranking`.
    min_matches
        Leave out those with fewer results. With a ``context``, only the results in it count.
    max_idle
        Rank all who have played within this many days (or rounds), whatever the season.
    elo
        Add a ``rating`` and its ``rating_se``, on which 400 points mean odds of ten to one.
    anchor
        The rating of ability 0, by default 1500; or one team's, as in ``{"Ajax": 2000}``.
    level
        The probability that a team's true rank, among those listed, lies in its interval.

    Returns
    -------
    DataFrame
        By team: ``ability``, ``qse``, ``rank``, ``rank_lower``, ``rank_upper``, ``matches``, and
        ``last_played`` if there are times. ``attrs["left_out"]`` lists the other teams.

    Examples
    --------
    >>> fit.leaderboard(min_matches=10, max_idle=365, elo=True)
    """
    require_count("min_matches", min_matches, 0)
    require_flag("elo", elo)
    if not (isinstance(level, Real) and 0 < level < 1):
        raise InputError(f"level is a probability, such as 0.95, not {level!r}.")
    matches = fit.matches
    now = _now(matches) if at is None else matches.time_of(at)
    record = records(matches, now)
    played = record["matches"]
    if context is not None and (name := context_column(fit)):
        codes, labels = distinct(matches.frame[name])
        within = matches.select(np.array(labels)[codes] == text(context))
        played = records(within, now)["matches"].reindex(record.index, fill_value=0)
    eligible = played >= min_matches
    if max_idle is not None:
        eligible &= _idle(matches, now - record["last"], max_idle)
    asked = {
        "context": context,
        "teams": "all" if teams is None and max_idle is not None else teams,
    }
    asked = {name: value for name, value in asked.items() if value is not None}
    table = fit.ranking(at, average=average, **asked)
    points = _elo_points(fit, record) if elo or anchor is not None else None
    if points is not None:
        known = table["ability"]
        if isinstance(anchor, Mapping) and not set(anchor) <= set(known.index):
            check_teams(matches, list(anchor))
            known = fit.ranking(at, average=average, **asked | {"teams": "all"})["ability"]
        origin, rating = _anchored(anchor, known)
        table["rating"] = rating + points * (table["ability"] - origin)
        table["rating_se"] = points * table["qse"]

    table = table[eligible[table.index]].copy()
    if table.empty:
        raise InputError("No team has played that often and that recently.")
    table["rank"] = table.pop("rank").rank(method="min").astype(int)
    joint = fit._joint_ranks(at, average=average, context=context, teams=table.index.tolist())
    table[["rank_lower", "rank_upper"]] = _rank_intervals(table, level, joint)
    table["matches"] = played
    if matches.clock != "none":
        last = record["last"].dropna()
        table["last_played"] = pd.Series(matches.labels(last), last.index)
    table.attrs["left_out"] = _others(record, table.index)
    return table


def context_column(fit: Fit) -> str | None:
    """The column whose values are the fit's contexts, if it has any."""
    frame, contexts = fit.matches.counted.frame, set(map(text, fit.contexts))
    named = [getattr(fit.model, "context", None), *frame] if contexts else []
    held = ((name, {*distinct(frame[name])[1]} - {""}) for name in named if name in frame)
    return next((name for name, labels in held if labels and labels <= contexts), None)


def records(matches: Matches, now: float) -> pd.DataFrame:
    """By team: its ``matches`` up to ``now``, and the time of the ``last``."""
    results, size = matches.counted, len(matches.teams)
    time = results.frame["time"].to_numpy()
    weight = np.where(time <= now, results.frame.get("count", 1), 0)
    played, last = np.zeros(size), np.full(size, np.nan)
    for side in "home", "away":
        row, team, _ = results.members(side, matches.teams)
        played += np.bincount(team, weight[row], size)
        np.fmax.at(last, team, np.where(weight[row], time[row], np.nan))
    return pd.DataFrame({"matches": played.astype(np.int64), "last": last}, matches.teams)


def unranked(matches: Matches) -> list[str]:
    """The teams with results that the default ranking leaves out, the most recent first."""
    now = _now(matches)
    return _others(records(matches, now), active_teams(matches, now))


def left_out(others: Sequence[str]) -> tuple[str, ...]:
    """A note on the teams that are `unranked`, if there are any."""
    if not others:
        return ()
    names = ", ".join(others[:5]) + (f" and {len(others) - 5:,} more" if others[5:] else "")
    return (
        f"Not ranked, for want of a match this season: {names}. To rank them, set teams='all' "
        "(--all), or the leaderboard's max_idle (--max-idle).",
    )


def _now(matches: Matches) -> float:
    return matches.counted.frame["time"].iloc[-1]


def _others(record: pd.DataFrame, listed: Sequence[str]) -> list[str]:
    """Those with results that are not listed, the most recent first."""
    last = record["last"].dropna().drop(listed, errors="ignore")
    return last.sort_values(ascending=False, kind="stable").index.tolist()


def _idle(matches: Matches, idle: pd.Series, most: Any) -> pd.Series:
    """Who has been idle for at most that many days or rounds."""
    if matches.clock == "none":
        raise InputError("max_idle needs dates or rounds, and these matches have none.")
    if not (isinstance(most, Real) and float(most) >= 0):
        raise InputError(f"max_idle is a number of days or rounds, not {most!r}.")
    return ((7 * idle).round() if matches.clock == "date" else idle) <= most


def _anchored(anchor: Any, abilities: pd.Series) -> tuple[float, float]:
    """An ability, and the rating that it is to have."""
    origin, rating = 0.0, ELO_CENTRE if anchor is None else anchor
    if isinstance(anchor, Mapping) and len(anchor) == 1:
        ((team, rating),) = anchor.items()
        origin = abilities[team]
    if not (isinstance(rating, Real) and np.isfinite(float(rating))):
        raise InputError(f"anchor is a rating, or one team with its rating; not {anchor!r}.")
    return origin, float(rating)


def _elo_points(fit: Fit, record: pd.DataFrame) -> float:
    """Elo points for each unit of ability, read off the fit's own forecasts.

    Abilities come in probits, logits, goals or points. So the teams with most matches meet on
    neutral ground, and the log odds of their expected scores are regressed on their gaps.
    """
    last = fit.matches.counted.frame.iloc[-1]
    name = context_column(fit)
    context = text(last[name]) if name and pd.notna(last[name]) else None
    ability = (fit.ranking(context=context) if context else fit.ranking())["ability"]
    regulars = record["matches"][ability.index].nlargest(GAUGED).index
    home, away = np.array(list(permutations(regulars, 2)), dtype=object).T
    gap = ability[home].to_numpy() - ability[away].to_numpy()
    if not gap.any():
        return 0.0
    conditions = {name: value for name, value in last.items() if name != "count"}
    chances = fit.forecast(fixtures_at(fit.matches, home, away, last["time"], True, conditions))
    won, lost = (chances[side] + chances["p_draw"] / 2 for side in ("p_home", "p_away"))
    log_odds = np.log(won.clip(1e-12) / lost.clip(1e-12))
    # Even matches weigh most, as in a logistic regression: tails differ between links.
    weighted = (won * lost).clip(1e-12) * gap
    return float(ELO_POINTS * (weighted @ log_odds) / (weighted @ gap))


def _rank_intervals(table: pd.DataFrame, level: float, joint: pd.DataFrame | None) -> pd.DataFrame:
    """Central intervals of rank: from the ``joint`` chances, or else from the quasi errors."""
    ability, qse, rank = (table[name].to_numpy() for name in ("ability", "qse", "rank"))
    ends: Floats = np.full((2, len(table)), np.nan)
    tails = np.array([1 - level, 1 + level]) / 2
    if joint is not None:
        below = joint.loc[table.index].cumsum(axis=1).to_numpy()[:, :-1]
        ends = 1 + (below < tails[:, None, None]).sum(axis=2)
    elif not np.isnan(qse).any():
        draws, rng = np.clip(RANK_CELLS // len(table), 200, 4000), np.random.default_rng(0)
        ranks, order = np.empty((len(table), draws), np.int32), np.arange(1, len(table) + 1)
        for draw in ranks.T:
            draw[np.argsort(qse * rng.standard_normal(len(qse)) - ability)] = order
        ends = np.quantile(ranks, tails, 1, method="inverted_cdf")
    ends = np.array([np.minimum(ends[0], rank), np.maximum(ends[1], rank)])
    return pd.DataFrame(ends.T, table.index).astype("Int64")
