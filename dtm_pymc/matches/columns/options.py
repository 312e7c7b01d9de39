"""What the user says about how to read a table."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from dtm_pymc.errors import InputError
from dtm_pymc.matches.cells import key, text
from dtm_pymc.matches.columns import vocabulary as usual
from dtm_pymc.matches.lineups import SEPARATOR
from dtm_pymc.matches.log import listing

type Choices = Mapping[str, str | None]

SIDES = ("home", "away", "winner", "loser")
SCORE_ORDERS = {"home_away_score": False, "away_home_score": True}
ROLES = (*SIDES, *(f"{side}_score" for side in SIDES), *usual.SINGLES, "venue", *SCORE_ORDERS)
_SYNONYMS = {"result": "outcome", "home_team": "home", "away_team": "away", "visitor": "away"}
_SYNONYMS |= {"home_goals": "home_score", "away_goals": "away_score"}


@dataclass(frozen=True)
class Options:
    """How to read tables. The fields from ``hints`` on come from a history that they will join."""

    choices: Choices = field(default_factory=dict)
    dayfirst: bool | None = None
    encoding: str | None = None
    sheet: str | None = None
    hints: Choices = field(default_factory=dict)
    convention: bool | None = None
    all_neutral: bool = False
    teams: Sequence[str] = ()
    pair: tuple[str, str] = ("winner", "loser")


def read_choices(columns: Mapping[Any, Any] | None) -> dict[str, str | None]:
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
        choices[role] = None if heading is None else text(heading) or None
        if role in SIDES and not choices[role]:
            raise InputError(f"The role {role!r} needs a column.")
    return choices


def _is_role(name: Any) -> bool:
    paired = re.fullmatch(r"(home|away)_\w+|odds_(home|draw|away|over|under)", str(name))
    return isinstance(name, str) and (name in ROLES or name in _SYNONYMS or paired is not None)


def read_aliases(aliases: Mapping[str, str] | None) -> dict[str, str]:
    """The user's ``aliases``, checked, each leading straight to the last name in its chain."""
    if not isinstance(aliases, Mapping | None) or not all(
        isinstance(new, str | int) and text(new) for new in (aliases or {}).values()
    ):
        raise InputError("aliases must map names to names, as in {'Wimbledon': 'MK Dons'}.")
    given = {text(old): text(new) for old, new in (aliases or {}).items() if old != new}
    final = {}
    for old, new in given.items():
        seen = {old}
        while new in given:
            if new in seen:
                raise InputError(f"The aliases of {old!r} go round in a circle.")
            seen.add(new)
            new = given[new]
        final[old] = new
    return final


def lookup(headings: Sequence[str], name: str | None) -> list[str]:
    """The columns that a name stands for: one heading, a position from 1, or several of these."""
    if name is None:
        return []
    found = [name] if name in headings else [h for h in headings if key(h) == key(name)]
    if not found and name.isdecimal() and 0 < int(name) <= len(headings):
        found = [headings[int(name) - 1]]
    if found or SEPARATOR not in name:
        return found[:1]
    parts = [lookup(headings, part) for part in name.split(SEPARATOR)]
    return [part[0] for part in parts] if all(parts) else []


def require(headings: Sequence[str], name: str) -> list[str]:
    """Like `lookup`, for a name that the user gave."""
    if not (found := lookup(headings, name)):
        raise InputError(f"there is no column {name!r}, only {listing(headings, 12)}.")
    return found


def how_to_name(role: str) -> str:
    """The end of a sentence that asks for a column."""
    return f"with columns={{{role!r}: ...}} or --column {role}=..."


def ambiguous(role: str, options: Sequence[str]) -> InputError:
    """An error that asks which column has a role."""
    names = " or ".join(map(repr, options))
    return InputError(f"the {role} column could be {names}; choose {how_to_name(role)}")
