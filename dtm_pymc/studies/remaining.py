"""The fixtures that a season has left: those listed, and those a double round robin implies."""

from dataclasses import replace
from itertools import permutations
from math import comb
from typing import Any

import numpy as np
import pandas as pd

from dtm_pymc.errors import InputError
from dtm_pymc.matches import Matches, Source, read_matches
from dtm_pymc.studies.competitions import (
    EVERYTHING,
    appearances,
    competitions,
    groups,
    one_of,
    pieces,
    under_way,
)

LARGEST_INFERRED = 200  # teams


def remaining_fixtures(matches: Source, *, competition: str | None = None) -> Matches:
    """What the season has left: its listed fixtures, and those that a double round robin implies.

    Inferred fixtures follow the last listed match, at the season's pace so far. The result's
    ``notes`` say how many there are, and name any competition that is no double round robin.

    Parameters
    ----------
    competition
        The name of one, or of one of its teams. By default, every competition.

    Examples
    --------
    >>> fit.forecast(remaining_fixtures(fit.matches))
    """
    matches = read_matches(matches)
    season = under_way(matches, competition)
    found = competitions(season)
    if competition not in (None, EVERYTHING):
        found = dict([one_of(found, competition)])
    frames, notes = [], []
    for name, part in found.items():
        try:
            part, said = _completed(part, matches)
        except InputError as error:
            said = [str(error)]
        frames.append(part.fixtures.frame)
        notes += [f"In {name}: {note}" if len(found) > 1 else note for note in said]
    frame = pd.concat(frames).sort_values("time", kind="stable", ignore_index=True)
    return replace(matches, frame=frame, notes=tuple(notes))


def whole_season(
    matches: Matches, competition: Any = None, fixtures: Matches | None = None
) -> tuple[Matches, list[str]]:
    """One competition's season under way with all its fixtures, and notes on how it was found.

    Given ``fixtures`` are all that is left, so that nothing is inferred.
    """
    if fixtures is not None:
        both = pd.concat([matches.played.frame, fixtures.frame], ignore_index=True)
        matches = replace(matches, frame=both)
    season, notes = under_way(matches, competition, fixtures is not None), []
    if competition != EVERYTHING:
        found = competitions(season)
        waiting = {name: part for name, part in found.items() if len(part.fixtures)}
        name, season = one_of(waiting if waiting and competition is None else found, competition)
        notes += [f"The competition is {name}."] * (len(found) > 1)
        if len(season.fixtures) and _is_pool(season):
            if group := _group_within(season, competition):
                size, results = len(appearances(group)), len(group.played)
                note = (
                    f"The table is of the fixtures' {size} teams, with {results} of their results."
                )
                return group, [note]
            if uneven := _uneven(appearances(season), 0.1):
                raise InputError(
                    f"These matches are no league, since {uneven}. Give the fixtures of one group, "
                    f"name the competition, or put every team in one table with {EVERYTHING!r}."
                )
    if fixtures is None:
        season, inferred = _completed(season, matches)
        return season, notes + inferred
    if not len(season.fixtures):
        raise InputError(f"None of the fixtures is of {competition}.")
    return season, notes


def _is_pool(season: Matches) -> bool:
    """Whether teams play as they please, as in friendlies: unevenly, and most pairs not at all."""
    counts = appearances(season)
    return bool(_uneven(counts, 0)) and _pairs(season).nunique() < comb(len(counts), 2) / 2


def _group_within(pool: Matches, competition: Any) -> Matches | None:
    """The round robin that the fixtures complete, if any, among teams that also play others.

    Each pair keeps its last meetings, as many as most pairs have, so that a friendly is left out.
    """
    apart = competitions(pool.fixtures)
    teams = appearances(one_of(apart, competition)[1]).index
    among = pool.select(pool.frame["home"].isin(teams) & pool.frame["away"].isin(teams))
    among = among.select(np.lexsort([among.frame["time"], among.frame["outcome"].isna()]))
    pairs = _pairs(among)
    if pairs.nunique() < comb(len(teams), 2):
        return None
    latest = pairs.groupby(pairs).cumcount(ascending=False) < pairs.value_counts().mode()[0]
    return among.select(latest | among.frame["outcome"].isna())


def _completed(season: Matches, history: Matches) -> tuple[Matches, list[str]]:
    """One competition's season with any fixtures that it lacks, and a note on those."""
    listed, size = len(season.fixtures), len(appearances(season))
    if objection := _objection(season, _year_before(season, history)) or _cup(season, history):
        if listed:
            return season, []
        raise InputError(
            f"This season is no double round robin, since {objection}: "
            "list its remaining fixtures as rows without scores."
        )
    single = len(season) == _pairs(season).nunique() == comb(size, 2)
    if len(season) == size * (size - 1) or (single and listed):
        return season, []
    inferred = _inferred(season)
    notes = [f"{len(inferred):,} fixtures were inferred, for a double round robin of {size} teams."]
    if pieces(season).any():
        notes.append("It is too early to see whether they all meet; they are taken as one league.")
    return replace(season, frame=pd.concat([season.frame, inferred], ignore_index=True)), notes


def _year_before(season: Matches, history: Matches) -> list[Matches]:
    """The last season of this competition; or, if it has no name, the leagues of its teams."""
    frame = season.frame
    before = history.select(history.frame["season"] == frame["season"].iloc[0] - 1)
    if "competition" in frame and frame["competition"].notna().all():
        before = before.select(before.frame["competition"].isin(frame["competition"]))
    return [group for group in groups(before) if set(group.teams) & set(season.teams)]


def _pairs(season: Matches) -> pd.Series:
    """A number for each row, which the rows of the same two sides share."""
    codes, sides = pd.factorize(pd.concat([season.frame["home"], season.frame["away"]]))
    first, second = np.sort(codes.reshape(2, -1), axis=0)
    return pd.Series(first * len(sides) + second)


def _uneven(counts: pd.Series, ignored: float) -> str:
    """How teams' numbers of matches differ by more than a league's, bar a share at either end."""
    fewest, most = counts.quantile([ignored, 1 - ignored])
    if fewest < min(most / 2, most - 2):
        return f"{counts.idxmax()} has {counts.max()} matches and {counts.idxmin()} {counts.min()}"
    return ""


def _objection(season: Matches, before: list[Matches]) -> str:
    """Why these matches are not the start of a double round robin, or nothing if they may be."""
    frame, counts, met = season.frame, appearances(season), _pairs(season).nunique()
    size, last_size = len(counts), max((len(appearances(group)) for group in before), default=0)
    if len(repeats := frame[frame.duplicated(["home", "away"])]):
        return f"{repeats['home'].iloc[0]} is at home to {repeats['away'].iloc[0]} more than once"
    if any(_pairs(year).value_counts().median() > 2 for year in before):
        return "last season its teams met more than twice"
    if frame["neutral"].mean() > 0.5:
        return "most venues are neutral"
    if uneven := _uneven(counts, 0):
        return uneven
    if len(frame) - met >= size / 2 and met < 0.7 * comb(size, 2):
        return "teams meet again while many have never met"
    if counts.max() == 1 and size < last_size:
        return f"only {size} teams have appeared, against {last_size} last season"
    if len(before) > 1 and pieces(season).any():
        return f"its teams come from {len(before)} leagues, and few have met yet"
    if size > LARGEST_INFERRED:
        return f"it has {size:,} teams"
    return ""


def _cup(season: Matches, history: Matches) -> str:
    """An objection if the teams have hardly met, and play mostly in another competition."""
    counts = appearances(season)
    year = history.select(history.frame["season"] == season.frame["season"].iloc[0])
    elsewhere = appearances(year).reindex(counts.index, fill_value=0) - counts
    if pieces(season).any() and (elsewhere > counts).mean() > 0.5:
        return "its teams play mostly in another competition, and few have met in this one"
    return ""


def _inferred(season: Matches) -> pd.DataFrame:
    """The missing matches, a round at a time at the season's pace so far.

    Teams that have yet to meet go first. Return matches follow in the order of the first ones.
    """
    frame, teams = season.frame, sorted(appearances(season).index)
    size = len(teams)
    when = dict(zip(zip(frame["home"], frame["away"], strict=True), frame["time"], strict=True))

    def turn(pair: tuple[int, int]) -> tuple[int, float]:
        i, j = pair
        if (teams[j], teams[i]) in when:
            return 1, when[teams[j], teams[i]]
        # Pairs with the same sum, modulo the size, share no team, and so make a round.
        return (0 if (i < j) == (i + j) % 2 else 2), (i + j) % size

    pairs = [(teams[i], teams[j]) for i, j in sorted(permutations(range(size), 2), key=turn)]
    table = pd.DataFrame([pair for pair in pairs if pair not in when], columns=["home", "away"])
    ahead = 1 + np.arange(len(table)) // (size // 2)
    last = frame["time"].max()
    if season.clock == "date":
        rounds = len(frame) / (size // 2)
        pace = (last - frame["time"].min()) / (rounds - 1) if rounds >= 4 else 1
        table["time"] = last + np.ceil(7 * pace * ahead) / 7
        table["date"] = season.labels(table["time"])
    elif season.clock == "round":
        table["time"], table["round"] = last + ahead, frame["round"].max() + ahead
    else:
        table["time"] = last
    shared = {name: frame[name].iloc[0] for name in ("season", "competition") if name in frame}
    return table.assign(neutral=False, **shared)
