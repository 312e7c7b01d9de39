"""The rules of a tournament, from a TOML file or from arguments."""

import re
import tomllib
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from os import PathLike
from pathlib import Path
from string import ascii_uppercase
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dtm_pymc.arguments import by_name, require_one_of
from dtm_pymc.errors import InputError
from dtm_pymc.studies.points import Points

EXAMPLES = Path(__file__).with_name("formats")
TIES = {
    "penalties": "A level tie is settled by the toss of a coin, as penalties nearly are.",
    "extra time": "A level tie goes on for a third of a match, and then to the toss of a coin.",
    "replay": "A level tie is replayed until somebody wins.",
}
DEFAULTS = {"group_legs": 1, "ties": "penalties", "neutral": True}
DEFAULTS |= dict.fromkeys(["start", "end", "competition"])
MAX_TEAMS, MAX_GROUP = 1024, 40


class Place(NamedTuple):
    """A slot for whoever finishes at ``place`` in a group, or for one of the best from several."""

    place: int
    groups: tuple[str, ...]


type Slot = str | Place | None


@dataclass(frozen=True)
class Format:
    """Checked rules. `simulate_tournament` says what each means."""

    name: str
    bracket: tuple[Slot, ...]
    groups: dict[str, tuple[str, ...]]
    group_legs: int
    points: Points
    legs: tuple[int, ...]
    ties: str
    hosts: tuple[str, ...]
    neutral: bool
    start: Any
    end: Any
    competition: str | None
    winners: tuple[tuple[str, ...], ...]
    conditions: dict[str, Any]

    @classmethod
    def of(cls, file: str | PathLike[str] | None, changes: Mapping[str, Any]) -> Format:
        """The rules in ``file``, if there is one, with ``changes``."""
        given = ({} if file is None else _read(file)) | dict(changes)
        known = [*(field.name for field in fields(cls)), "tie_breaks"]
        if unknown := [name for name in given if name not in known]:
            raise InputError(f"A format has no {unknown[0]!r}; it has {', '.join(known)}.")
        for table in "groups", "conditions":
            if isinstance(inside := given.get(table), Mapping) and (
                stray := [name for name in known if name in inside]
            ):
                raise InputError(f"{stray[0]} is a rule: move its line above [{table}].")
        rules: dict[str, Any] = {name: given.get(name, usual) for name, usual in DEFAULTS.items()}
        require_one_of("group_legs", rules["group_legs"], (1, 2))
        require_one_of("ties", rules["ties"], tuple(TIES))
        require_one_of("neutral", rules["neutral"], (True, False))
        points = Points.of(given.get("points", "football"))
        groups = _groups(given.get("groups"))
        bracket = _bracket(given.get("bracket"), groups)
        found = cls(
            name=str(given.get("name", "")),
            bracket=bracket,
            groups=groups,
            points=replace(points, tie_breaks=given.get("tie_breaks", points.tie_breaks)),
            legs=_legs(given.get("legs", 1), len(bracket).bit_length() - 1),
            hosts=_names("hosts", given.get("hosts", ())),
            winners=tuple(_names("winners", p) for p in _list("winners", given.get("winners", ()))),
            conditions=by_name("conditions", given.get("conditions")),
            **rules,
        )
        found._check()
        return found

    @property
    def teams(self) -> list[str]:
        """Those of the groups, and then those that enter in the bracket."""
        grouped = [team for teams in self.groups.values() for team in teams]
        return list(dict.fromkeys([*grouped, *(s for s in self.bracket if isinstance(s, str))]))

    @property
    def rounds(self) -> list[str]:
        """The names of the bracket's rounds."""
        usual = {2: "final", 4: "semi-final", 8: "quarter-final"}
        sizes = [len(self.bracket) >> i for i in range(len(self.legs))]
        return [usual.get(size, f"round of {size}") for size in sizes]

    def _check(self) -> None:
        teams = self.teams
        if len(teams) > MAX_TEAMS:
            raise InputError(f"A tournament has at most {MAX_TEAMS:,} teams, not {len(teams):,}.")
        if any(len(pair) != 2 for pair in self.winners):
            raise InputError("Each of winners is two teams: who went through, and who went out.")
        if both := [pair for pair in self.winners if pair[::-1] in self.winners]:
            raise InputError(f"Among the winners, {' and '.join(both[0])} each beat the other.")
        if absent := sorted({*self.hosts, *(t for p in self.winners for t in p)} - set(teams)):
            raise InputError(f"{absent[0]!r} is among the hosts or winners, but takes no part.")
        for name, value in self.conditions.items():
            if not isinstance(name, str) or not np.isscalar(value):
                raise InputError(f"The condition {name!r} must be one value for all the matches.")


def _read(file: str | PathLike[str]) -> dict[str, Any]:
    if not isinstance(file, str | PathLike):
        raise InputError("A format is a TOML file. Give a list of teams as bracket= or groups=.")
    examples = {path.stem: path for path in sorted(EXAMPLES.glob("*.toml"))}
    path = examples.get(str(file), Path(file).expanduser())
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(
            f"Cannot read {file}: {error.strerror}. The examples are {', '.join(examples)}."
        ) from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file} is not a format in TOML: {error}.") from error


def _list(name: str, values: Any) -> list[Any]:
    if not pd.api.types.is_list_like(values, allow_sets=False) or hasattr(values, "columns"):
        raise InputError(f"{name} must be a list, not {values!r}.")
    return list(values)


def _names(name: str, values: Any) -> tuple[str, ...]:
    return tuple(
        str(v).strip() for v in _list(name, [values] if isinstance(values, str) else values)
    )


def _require_distinct(where: str, entries: list[Any]) -> None:
    if twice := [entry for entry, count in Counter(entries).items() if count > 1]:
        raise InputError(f"{twice[0]} is in the {where} twice.")


def _groups(given: Any) -> dict[str, tuple[str, ...]]:
    if given is not None and not isinstance(given, Mapping):
        lists = _list("groups", given)
        labels = ascii_uppercase if len(lists) <= 26 else [f"G{i + 1}" for i in range(len(lists))]
        given = dict(zip(labels, lists, strict=False))
    groups = {str(name): _names(f"Group {name}", teams) for name, teams in (given or {}).items()}
    if odd := [name for name, teams in groups.items() if not 2 <= len(teams) <= MAX_GROUP]:
        raise InputError(f"Group {odd[0]} must be a list of 2 to {MAX_GROUP} teams.")
    _require_distinct("groups", [team for teams in groups.values() for team in teams])
    return groups


def _bracket(given: Any, groups: Mapping[str, tuple[str, ...]]) -> tuple[Slot, ...]:
    if given is None:
        return _crossed(list(groups))
    slots = [_slot(entry, groups) for entry in _list("bracket", given)]
    if len(slots).bit_count() != 1 or sum(slot is not None for slot in slots) < 2:
        raise InputError(
            f"A bracket has 2, 4, 8, 16... places and at least two teams; this has {len(slots)}. "
            "Write 'bye' as the opponent of each team that skips the first round."
        )
    _require_distinct("bracket", [slot for slot in slots if isinstance(slot, str)])
    places = [slot for slot in slots if isinstance(slot, Place)]
    single = [slot for slot in places if len(slot.groups) == 1]
    shared = {Place(slot.place, (g,)) for slot in places if slot not in single for g in slot.groups}
    _require_distinct("bracket", [f"{slot.place}{slot.groups[0]}" for slot in [*single, *shared]])
    return tuple(slots)


def _slot(entry: Any, groups: Mapping[str, tuple[str, ...]]) -> Slot:
    """A bye, a team, or a place written as in "1A", "A1" or "3A/B/C"."""
    text = str(entry).strip()
    if pd.isna(entry) is True or text.lower() in ("", "bye"):
        return None
    for pattern in r"(?P<place>\d{1,2}) ?(?P<of>.+)", r"(?P<of>.+?) ?(?P<place>\d{1,2})":
        if found := re.fullmatch(pattern, text):
            slot = Place(int(found["place"]), tuple(g.strip() for g in found["of"].split("/")))
            if set(slot.groups) <= set(groups):
                if not all(1 <= slot.place <= len(groups[group]) for group in slot.groups):
                    raise InputError(f"The bracket has {text}, but the group has no such place.")
                return slot
    return text


def _crossed(groups: list[str]) -> tuple[Slot, ...]:
    """Each winner meets the next group's runner-up, and a group's two go to opposite halves."""
    if not groups:
        raise InputError("A tournament needs a format file, a bracket or groups.")
    if len(groups).bit_count() != 1:
        raise InputError(
            f"The top two of {len(groups)} groups do not fill a bracket. Give one as well, with "
            "places such as 1A, 2B, 3A/B/C and bye."
        )
    order = [*range(0, len(groups), 2), *range(1, len(groups), 2)]
    pairs = [(groups[i], groups[(i ^ 1) % len(groups)]) for i in order]
    return tuple(slot for a, b in pairs for slot in (Place(1, (a,)), Place(2, (b,))))


def _legs(given: Any, rounds: int) -> tuple[int, ...]:
    legs: list[Any] = [given] * rounds if np.isscalar(given) else _list("legs", given)
    for count in legs:
        require_one_of("legs", count, (1, 2))
    if len(legs) != rounds:
        raise InputError(f"legs is one number, or one for each of the bracket's {rounds} rounds.")
    return tuple(map(int, legs))
