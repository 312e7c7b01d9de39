"""Giving the columns their roles. Headings propose, and values decide."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from dtm_pymc.matches import cells
from dtm_pymc.matches.calendar.dates import parse_date
from dtm_pymc.matches.calendar.stages import stage_day
from dtm_pymc.matches.cells import flag, holds, key
from dtm_pymc.matches.columns import headings as find
from dtm_pymc.matches.columns import reshape
from dtm_pymc.matches.columns import vocabulary as usual
from dtm_pymc.matches.columns.layout import Layout
from dtm_pymc.matches.columns.opponents import Opponents, find_opponents, no_opponents
from dtm_pymc.matches.columns.options import SCORE_ORDERS, SIDES, Options, ambiguous, require
from dtm_pymc.matches.columns.result_roles import RESULTS, find_results, free_headings
from dtm_pymc.matches.columns.scores import state_of
from dtm_pymc.matches.columns.values import is_empty, names_in, of_matches, sampled
from dtm_pymc.matches.columns.venues import is_venue, neutral_flag
from dtm_pymc.matches.lineups import SEPARATOR
from dtm_pymc.matches.record import CORE

_GO_TOGETHER = {"season": ["season", "year"], "date": ["date", "month", "day"]}
_GO_TOGETHER |= {role: ["home_score", "away_score"] for role in ("home_score", "away_score")}
_GO_TOGETHER |= {"competition": ["competition", "gender", "country"], "round": ["round", "stage"]}
_FINISH = re.compile(
    r"\bt?ko\b|decision|submission"
)  # beside these, a round is where a fight ended
_UNRELATED = re.compile("birth|dob|born|updated|created|modified")


def find_layout(table: pd.DataFrame, options: Options) -> tuple[pd.DataFrame, Layout]:
    """The table with one column for each side, and the roles: the user's, and then the rest."""
    headings = list(table.columns)
    roles = {}
    for role, name in options.choices.items():
        if name and role not in SIDES:
            table, roles[role.replace("winner", "home").replace("loser", "away")] = _as_one(
                table, require(headings, name)
            )
    if set(CORE) <= set(headings) and not options.choices.keys() & set(SIDES):
        # A `Matches.frame` read again. Its other columns get no roles, so that nothing changes.
        own = {role: role for role in (*CORE, "competition", "count") if role in headings}
        own |= {"season": "season_given"} if "season_given" in headings else {}
        layout = Layout(own | roles)
    else:
        table, layout = _recognised(table, roles, options)
    for role in [role for role, name in options.choices.items() if not name]:
        for dropped in _GO_TOGETHER.get(role, [role]):
            layout.roles.pop(dropped, None)
    return table, layout


def _recognised(
    table: pd.DataFrame, roles: dict[str, str], options: Options
) -> tuple[pd.DataFrame, Layout]:
    if (found := find_opponents(sampled(table), options)) is None:
        other = reshape.reshaped(table)
        if other is None or (found := find_opponents(sampled(other), options)) is None:
            raise no_opponents(sampled(table))
        table = other
    if options.choices.get("winner") and not found.by_result:
        roles["outcome"] = require(list(table.columns), str(options.choices["winner"]))[0]
    table, layout = _with_sides(table, found, roles)
    for role in SCORE_ORDERS.keys() & roles.keys():
        roles["score"], layout.score_reversed = roles.pop(role), SCORE_ORDERS[role]

    table = reshape.with_sets_joined(table)
    table = reshape.with_venue_apart(table, roles["away"]) if layout.is_log else table
    own_scores = find.named(free_headings(table, layout), usual.SCORES)
    if (
        layout.is_log
        and own_scores
        and not find.marked_pairs(list(table), found.sides, usual.SCORES)
    ):
        both = reshape.with_opponents(table, (roles["home"], roles["away"]))
        table = table if both is None else both
    sample = of_matches(sampled(table), [roles["home"], roles["away"]])
    hints = {role: str(name) for role, name in options.hints.items() if name in sample}
    find_results(sample, layout, hints, joining=bool(options.hints))
    claims = _Claims(sample, layout, hints)
    for step in (claims.times, claims.venues, claims.others):
        step()
    return table, layout


def _as_one(table: pd.DataFrame, headings: list[str]) -> tuple[pd.DataFrame, str]:
    """Several columns as one more, and its heading."""
    name = SEPARATOR.join(headings)
    if len(headings) > 1:
        table = table.assign(**{name: cells.joined([table[h] for h in headings], SEPARATOR)})
    return table, name


def _with_sides(
    table: pd.DataFrame, found: Opponents, roles: dict[str, str]
) -> tuple[pd.DataFrame, Layout]:
    headings = list(table.columns)
    home_first = headings.index(found.first[0]) < headings.index(found.second[0])
    for role, players in (("home", found.first), ("away", found.second)):
        for heading in players if len(players) > 1 else ():
            if (ids := re.sub(r"(?i)name", "id", heading)) in table:  # somebody played, but who?
                unknown = table[heading].isna() & table[ids].notna()
                table = table.assign(**{heading: table[heading].astype("str").mask(unknown, "?")})
        table, roles[role] = _as_one(table, players)
        table = table.drop(columns=players) if len(players) > 1 else table
    return table, Layout(roles, found.sides, home_first, found.by_result, found.source)


class _Claims:
    """The roles of one column each, other than results."""

    def __init__(self, sample: pd.DataFrame, layout: Layout, hints: dict[str, str]) -> None:
        self.sample, self.layout, self.roles, self.hints = sample, layout, layout.roles, hints

    def proposed(self, role: str, names: Sequence[str] | None = None) -> list[str]:
        """The free headings that a history used for the role, or that have its usual names."""
        if role in self.roles:
            return []
        free = free_headings(self.sample, self.layout)
        named = find.named(free, usual.SINGLES[role] if names is None else names)
        return [self.hints[role], *named] if self.hints.get(role) in free else named

    def claim(self, role: str, options: Iterable[str], test: Callable[[str], Any] = str) -> None:
        """Give the role to the first option whose values pass the test."""
        for heading in options:
            if role not in self.roles and holds(self.sample[heading], test):
                twin = self.sample.get(f"{heading}.1")
                if twin is not None and role != "status" and not twin.equals(self.sample[heading]):
                    raise ambiguous(role, [heading, str(twin.name)])
                self.roles[role] = heading

    def times(self) -> None:
        """The date, the round and the season."""
        dates = [h for h in self.proposed("date") if key(h) != "gameday" or self._dated(h)]
        if dates:  # a column that is there by name but cannot be read must say so
            most = max(map(self._dated, dates))
            self.claim("date", [h for h in dates if self._dated(h) >= 0.9 * most > 0])
            self.roles.setdefault("date", dates[0])
        stages = self.proposed("stage", usual.STAGE)
        methods = (names_in(self.sample[h]) for h in find.named(self.sample, ["method", "winby"]))
        if not any(_FINISH.search(" ".join(names)) for names in methods):
            self.claim("round", self.proposed("round"))
        self.claim("season", self.proposed("season"))
        self.claim("stage", stages, _a_stage)
        self.claim("year", self.proposed("year", usual.YEAR))
        free = free_headings(self.sample, self.layout)
        parts = find.listed_pair(free, [("month", "day")])
        if parts and "year" in self.roles and "date" not in self.roles:
            self.roles["month"], self.roles["day"] = parts
            return
        self.claim("date", self.proposed("date", usual.MAYBE_DATE), _any_date)
        if "date" not in self.roles:
            options = [h for h in free if not _UNRELATED.search(key(h))]
            options = [heading for heading in options if holds(self.sample[heading], _written_date)]
            if len(options) > 1:
                raise ambiguous("date", options)
            self.claim("date", options)
        if "date" not in self.roles:
            self.claim("round", self.proposed("round", usual.MAYBE_ROUND), cells.number)
        if not self.roles.keys() & {"date", "round", "season", "year"}:
            self.claim("date", self.proposed("date", usual.RECORDED), _any_date)

    def _dated(self, heading: str) -> float:
        """The part of the rows for which a column gives a date."""
        days, odd = cells.attempt(self.sample[heading], parse_date, None)
        known = np.array([isinstance(day, tuple) or not pd.isna(day) for day in days])[odd.codes]
        return float(known.sum() / max(1, len(known)))

    def venues(self) -> None:
        """Where the match was played."""
        sample, layout = self.sample, self.layout
        self.claim("neutral", self.proposed("neutral"), neutral_flag)
        if "neutral" not in self.roles and not layout.neutral:
            self.claim("at_home", self.proposed("at_home", usual.AT_HOME), flag)
        if layout.sides.first == usual.TEAM_OPPONENT.second:  # a venue is the other side's
            return
        free = free_headings(sample, layout)
        options = self.proposed("venue", usual.VENUE + usual.AWAY_FLAG)
        options += find.marked(free, layout.sides.first, ("home", "ishome", "venue", "location"))
        if layout.by_result or layout.is_log:
            options += [h for h in free if h.startswith("Unnamed") and (sample[h] == "@").any()]
            options += [h for h in free if {"home", "away"} <= names_in(sample[h])]
        for heading in options:
            if is_venue(sample, layout, heading):
                self.roles.setdefault("venue", heading)

    def others(self) -> None:
        """The status, the competition and the count."""
        sample, roles = self.sample, self.roles
        for heading in self.proposed("status", usual.SINGLES["status"] + usual.SINGLES["outcome"]):
            if any(map(state_of, cells.distinct(sample[heading])[1])):
                roles.setdefault("status", heading)
        for heading in self.proposed("status")[:1]:
            roles["status"] = heading
        self.claim("played", self.proposed("played", usual.PLAYED), flag)
        self.claim("forfeit", self.proposed("forfeit", usual.FORFEIT), flag)
        self.claim("competition", self.proposed("competition"))
        self.claim("gender", self.proposed("gender", usual.GENDER))
        if key(roles.get("competition", "")).startswith(("league", "div", "tier")):
            self.claim("country", self.proposed("country", ("country",)))
        if roles.keys() & RESULTS or self.layout.by_result:
            options = self.proposed("count")
            if not roles.keys() & {"date", "day", "round"}:
                names = usual.MAYBE_COUNT + ("weight",) * (sample.shape[1] == 3)
                maybe = self.proposed("count", names + usual.WINS * self.layout.by_result)
                options += [h for h in maybe if not _is_no_count(sample[h])]
            self.claim("count", [h for h in options if not is_empty(sample[h])], cells.number)


def _is_no_count(column: pd.Series) -> bool:
    """A column called "n" may as well number the rows, or measure something."""
    numbers = cells.plain_numbers(column)
    if numbers is None or (numbers != np.floor(numbers)).any():
        return True
    steps = np.diff(numbers)
    return bool((steps == 1).all() or (len(steps) > 5 and (steps > 0).all()))


def _a_stage(cell: str) -> None:
    if np.isnan(stage_day(cell)):
        raise ValueError


def _any_date(cell: str) -> None:
    if re.fullmatch(r"[\d.]{1,7}", cell):  # more likely a count than a spreadsheet's day number
        raise ValueError
    parse_date(cell)


def _written_date(cell: str) -> None:
    if not re.search(r"\d([-/.])\d\d?\1\d\d|[A-Za-z]{3}.* \d{4}\b|^(19|20)\d{6}$", cell):
        raise ValueError
    parse_date(cell)
