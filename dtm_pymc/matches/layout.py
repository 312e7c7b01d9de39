"""Which column plays which role."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from dtm_pymc.errors import InputError
from dtm_pymc.matches import headings as find
from dtm_pymc.matches import vocabulary as usual
from dtm_pymc.matches.cells import distinct, flag, holds, key, number, text
from dtm_pymc.matches.dates import parse_date
from dtm_pymc.matches.history import CORE
from dtm_pymc.matches.log import listing

type Choices = Mapping[str, str | None]

_ORDERS = {"home_away_score": False, "away_home_score": True}
_SIDES = ("home", "away", "winner", "loser")
ROLES = (*_SIDES, *(f"{side}_score" for side in _SIDES), *usual.SINGLES, "venue", *_ORDERS)
VENUES = dict.fromkeys(["home", "h", "vs", "true", "1"], "home")
VENUES |= dict.fromkeys(["away", "a", "road", "@", "at", "false", "0"], "away")
VENUES |= dict.fromkeys(["neutral", "n"], "neutral")

_WHO = ("name", *usual.CLUBS, *(word for word in usual.INDIVIDUALS if len(word) > 1))
_POINTS = ("1", "0", "0.5", "0,5", "1.0", "0.0")
_SYNONYMS = {"result": "outcome", "home_team": "home", "away_team": "away", "visitor": "away"}
_SYNONYMS |= {"home_goals": "home_score", "away_goals": "away_score"}
_GO_TOGETHER = {"season": ["season", "year"], "date": ["date", "month", "day"]}
_GO_TOGETHER |= {role: ["home_score", "away_score"] for role in ("home_score", "away_score")}
_SETTLE = "with columns={{{0!r}: ...}} or --column {0}=..."


@dataclass
class Layout:
    """The heading for each role that a table fills, and how the table marks its sides."""

    roles: dict[str, str]
    sides: usual.Sides
    home_first: bool
    score_reversed: bool | None = None

    @property
    def order_in_doubt(self) -> bool:
        """With the visitor listed first, some sites write the visitor's score first too."""
        by_venue = "h" in self.sides.first or "v" in self.sides.second
        return by_venue and not self.home_first and self.score_reversed is None

    @property
    def neutral(self) -> bool:
        """Are venues neutral unless stated? Team 1 is at home; player 1 is not."""
        individual = set(find.words(self.roles["home"])) & set(usual.INDIVIDUALS)
        return self.sides.neutral or ("1" in self.sides.first and bool(individual))


def read_choices(columns: Choices | None) -> dict[str, str | None]:
    """The user's ``columns``, checked, as role to heading whichever way round they were given."""
    if not isinstance(columns, Mapping | None):
        raise InputError("columns must map roles to headings, as in {'home': 'Host'}.")
    choices = {}
    for role, heading in (columns or {}).items():
        if not _is_role(role) and _is_role(heading):
            role, heading = str(heading), role
        if not _is_role(role):
            raise InputError(f"Unknown role {role!r}; choose from {', '.join(ROLES)}.")
        role = _SYNONYMS.get(role, role)
        choices[role] = None if heading in (None, "") else text(heading)
        if role in _SIDES and not choices[role]:
            raise InputError(f"The role {role!r} needs a column.")
    return choices


def _is_role(name: Any) -> bool:
    paired = re.fullmatch(r"(home|away)_\w+|odds_(home|draw|away)", str(name))
    return isinstance(name, str) and (name in ROLES or name in _SYNONYMS or paired is not None)


def is_header(row: Sequence[str], choices: Choices, hints: Choices) -> bool:
    """Could this row hold the headings?"""
    keys = {key(cell) for cell in row}
    for given in (choices, hints):
        teams = [given.get(role) for role in _SIDES]
        if any(teams) and {key(heading) for heading in teams if heading} <= keys:
            return True
    return find.find_teams(row) is not None or find.find_lineups(row) is not None


def with_lineups(table: pd.DataFrame, choices: Choices) -> pd.DataFrame:
    """Join numbered columns of players into one column for each side."""
    headings = list(table.columns)
    found = find.find_lineups(headings)
    if not found or find.find_teams(headings) or choices.keys() & set(_SIDES):
        return table
    sides = {
        name: table[players[0]].str.cat([table[h] for h in players[1:]], sep=" / ").fillna("?")
        for name, players in found.items()
    }
    return table.drop(columns=[h for players in found.values() for h in players]).assign(**sides)


def find_layout(table: pd.DataFrame, choices: Choices, hints: Choices) -> Layout:
    """Give roles to columns: as the user chose, then by their usual names, then by content.

    ``hints`` are the headings of an earlier table, which serve where nothing else does.
    """
    headings = list(table.columns)
    roles = {role: _heading(headings, name) for role, name in choices.items() if name}
    if set(CORE) <= set(headings):
        # A `Matches.frame` read again. Its other columns get no roles, so that nothing changes.
        season = {"season": "season_given"} if "season_given" in headings else {}
        own = [role for role in (*CORE, "competition", "count") if role in headings]
        layout = Layout({role: role for role in own} | season | roles, usual.HOME_AWAY, True)
    else:
        layout = _recognised(table, roles, hints)
    for role in [role for role, name in choices.items() if not name]:
        for dropped in _GO_TOGETHER.get(role, [role]):
            layout.roles.pop(dropped, None)
    return layout


def _recognised(table: pd.DataFrame, roles: dict[str, str], hints: Choices) -> Layout:
    headings = list(table.columns)
    hinted = {role: name for role, name in hints.items() if role in ROLES and name in headings}
    if not roles and not find.find_teams(headings):
        roles = {role: str(hinted[role]) for role in _SIDES if role in hinted}
    sides = _find_teams(table, roles)
    layout = Layout(roles, sides, headings.index(roles["home"]) < headings.index(roles["away"]))
    for role in _ORDERS.keys() & roles.keys():
        roles["score"], layout.score_reversed = roles.pop(role), _ORDERS[role]
    for step in (_find_scores, _find_singles, _find_by_content):
        step(table, layout)
    for group in (["home_score", "away_score"], *([role] for role in usual.SINGLES)):
        if all(role not in roles and hinted.get(role) in _free(table, roles) for role in group):
            roles |= {role: str(hinted[role]) for role in group}
    return layout


def _heading(headings: list[str], name: str) -> str:
    found = [name] if name in headings else [h for h in headings if key(h) == key(name)]
    if not found:
        raise InputError(f"there is no column {name!r}, only {listing(headings, 12)}.")
    return found[0]


def _free(table: pd.DataFrame, roles: Mapping[str, str]) -> list[str]:
    return [heading for heading in table.columns.tolist() if heading not in roles.values()]


def _find_teams(table: pd.DataFrame, roles: dict[str, str]) -> usual.Sides:
    sides = None
    if "loser" in roles or ("winner" in roles and not find.find_teams(_free(table, roles))):
        sides = usual.WINNER_LOSER
    elif "winner" in roles:
        roles["outcome"] = roles.pop("winner")
    for role in [role for role in roles if role.startswith(("winner", "loser"))]:
        roles[role.replace("winner", "home").replace("loser", "away")] = roles.pop(role)

    chosen = [roles[role] for role in ("home", "away") if role in roles]
    found = find.find_teams(chosen if len(chosen) == 2 else chosen + _free(table, roles))
    if found and not sides and roles.get("home", found.first[0]) in found.first:
        # Calling the columns home and away overrules their names, unless these are the winners.
        sides = found.sides if not chosen or found.sides is usual.WINNER_LOSER else None
    sides = sides or usual.HOME_AWAY
    for role, marks, side in (("home", sides.first, 1), ("away", sides.second, 2)):
        if role in roles:
            continue
        free = _free(table, roles)
        options = found[side] if found else find.marked(free, marks, usual.NAMES)
        options = [h for h in options if h in free]
        if not options:
            raise InputError(
                f"no column is recognised as the {role} team among {listing(free, 12) or 'none'}; "
                f"name it {_SETTLE.format(role)}"
            )
        roles[role] = _one_team_column(table, role, options)
    return sides


def _one_team_column(table: pd.DataFrame, role: str, options: list[str]) -> str:
    """Names rather than numbers. Two columns of names must agree on who is who."""
    if len(options) > 1:
        options = [h for h in options if not holds(table[h], number)] or options[:1]
        # "Host" or "host country" beside "home team" says where, not who.
        options = [h for h in options if any(word in key(h) for word in _WHO)] or options
    for other in options[1:]:
        both = table[[options[0], other]].dropna().astype(str).drop_duplicates()
        if len(both) > 1.2 * both.nunique().min():
            raise _ambiguous(role, [options[0], other])
    return options[0]


def _ambiguous(role: str, options: Sequence[str]) -> InputError:
    names = " or ".join(map(repr, options))
    return InputError(f"the {role} column could be {names}; choose {_SETTLE.format(role)}")


def _find_scores(table: pd.DataFrame, layout: Layout) -> None:
    roles = layout.roles
    chosen = [roles[role] for role in ("home_score", "away_score") if role in roles]
    if len(chosen) == 2 or (not chosen and roles.keys() & {"score", "outcome"}):
        return
    free = _free(table, roles) + chosen
    repeats = find.repeated_pairs(free, layout.home_first)
    # S1 and S2 are scores, but HS and AS are shots.
    stems = tuple(word for word in usual.SCORES if word != "s" or "1" in layout.sides.first)
    pair = (
        find.listed_pair(free, usual.SCORE_PAIRS)
        or find.marked_pair(free, layout.sides, stems)
        or next((repeats[heading] for heading in find.named(repeats, usual.SCORES)), None)
        or find.marked_pair(free, usual.HOME_AWAY, stems)
        or _numbered_scores(free, layout)
    )
    if pair and not chosen and _is_minor(table, pair):
        return
    if pair and set(chosen) <= set(pair):
        roles.setdefault("home_score", pair[0])
        roles.setdefault("away_score", pair[1])
    elif chosen:
        other = "away_score" if "home_score" in roles else "home_score"
        raise InputError(f"only one side's score is named; name the other {_SETTLE.format(other)}")


def _numbered_scores(free: list[str], layout: Layout) -> find.Pair | None:
    """``score1`` and ``score2`` follow the order of the teams, however those are marked."""
    pair = find.marked_pair(free, usual.Sides(("1",), ("2",), False), ("score", "goals"))
    return pair if pair is None or layout.home_first else (pair[1], pair[0])


def _is_minor(table: pd.DataFrame, pair: find.Pair) -> bool:
    """Points may be a table's or a ranking's. They yield to a column that holds whole scores."""
    if not re.search("points|pts|punkte|punt[io]|games|result", key(pair[0])):
        return False
    whole = find.named(table.columns, usual.SINGLES["score"] + usual.SINGLES["outcome"])
    return not holds(table[pair[0]], number) or any(holds(table[h], _score) for h in whole)


def _find_singles(table: pd.DataFrame, layout: Layout) -> None:
    roles = layout.roles
    for role, names in usual.SINGLES.items():
        options = [] if role in roles else find.named(_free(table, roles), names)
        if role == "draw":
            options = [heading for heading in options if holds(table[heading], flag)]
        if role == "date":  # a "gameday" may as well count rounds
            options = [h for h in options if key(h) != "gameday" or holds(table[h], parse_date)]
        if not options:
            continue
        twin = f"{options[0]}.1"
        if twin in table and role != "status" and not table[twin].equals(table[options[0]]):
            raise _ambiguous(role, [options[0], twin])
        roles[role] = options[0]
    if "score" in roles and holds(table[roles["score"]], _POINTS.index):
        roles.setdefault("outcome", roles.pop("score"))  # as in chess, the first side's points


def _find_by_content(table: pd.DataFrame, layout: Layout) -> None:
    roles = layout.roles

    def claim(role: str, names: Sequence[str] | None, test: Callable[[str], Any]) -> None:
        if role not in roles:
            free = _free(table, roles)
            unrelated = re.compile("birth|dob|born|updated|created|modified")
            options = [h for h in free if not unrelated.search(key(h))]
            options = options if names is None else find.named(free, names)
            options = [heading for heading in options if holds(table[heading], test)]
            if names is None and len(options) > 1:
                raise _ambiguous(role, options)
            if options:
                roles[role] = options[0]

    claim("year", usual.YEAR, str)
    parts = find.listed_pair(_free(table, roles), [("month", "day")])
    if parts and "year" in roles and "date" not in roles:
        roles["month"], roles["day"] = parts
    else:
        claim("date", usual.MAYBE_DATE, _any_date)
        claim("date", None, _written_date)
    if not roles.keys() & {"date", "day"}:
        claim("round", usual.MAYBE_ROUND, number)
    if not roles.keys() & {"home_score", "score", "outcome"}:
        claim("score", None, _score)
    if "neutral" not in roles:
        claim("at_home", usual.AT_HOME if not layout.neutral else (), flag)
        claim("venue", usual.VENUE, venue)
    claim("played", usual.PLAYED, flag)
    if layout.sides is usual.WINNER_LOSER or layout.sides is usual.TEAM_OPPONENT:
        unnamed = [h for h in _free(table, roles) if h.startswith("Unnamed")]
        for heading in [h for h in unnamed if "@" in distinct(table[h])[1]]:
            roles.setdefault("venue", heading)
    if not roles.keys() & {"home_score", "score", "outcome"}:
        # A flag for each side's win. Where neither is set, the match is a draw.
        for role, marks in zip(("home_won", "away_won"), layout.sides[:2], strict=True):
            claim(role, [key(h) for h in find.marked(table.columns, marks, usual.WINS)], str)
        if "home_won" in roles:
            roles["outcome"] = roles.pop("home_won")
        else:
            roles.pop("away_won", None)


def venue(cell: str) -> str:
    """Where the first side played. An empty cell, as opposed to ``@``, is at home."""
    if cell and cell.lower().rstrip(".") not in VENUES:
        raise ValueError("is not home, away or neutral")
    return VENUES.get(cell.lower().rstrip("."), "home")


def _any_date(cell: str) -> None:
    if re.fullmatch(r"[\d.]{1,7}", cell):  # more likely a count than a spreadsheet's day number
        raise ValueError
    parse_date(cell)


def _written_date(cell: str) -> None:
    if not re.search(r"\d([-/.])\d\d?\1\d\d|[A-Za-z]{3}.* \d{4}\b|^(19|20)\d{6}$", cell):
        raise ValueError
    parse_date(cell)


def _score(cell: str) -> None:
    if not re.match(r"\d{1,3} ?[-\u2013] ?\d{1,3}\b(?![-/])|\d{1,2}:\d$", cell):
        raise ValueError
