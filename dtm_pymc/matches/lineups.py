"""Sides of several players, written "Ansa / Brill", or with shares "Ansa / Brill (50%)"."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

SEPARATOR = " / "
_MARKS = (SEPARATOR, "/", "&", "+", ";", "|", " and ", ",")
_SHARE = re.compile(r"(.+?) ?\((\d+(?:\.\d+)?) ?%\)")


class Members(NamedTuple):
    """Who plays on one side of each match, as parallel arrays with an entry for each player.

    Attributes
    ----------
    row
        The match's row in the frame, ascending.
    team
        The player's position among the teams, or -1.
    share
        How much the player counts: 1 unless the line-up says otherwise.
    """

    row: NDArray[np.int64]
    team: NDArray[np.int64]
    share: NDArray[np.float64]


def split(side: str) -> list[tuple[str, float]]:
    """The players of a side, each with a share."""
    parts = side.split(SEPARATOR)
    found = [_SHARE.fullmatch(part) for part in parts]
    return [(m[1], float(m[2]) / 100) if m else (p, 1.0) for p, m in zip(parts, found, strict=True)]


def written(players: Sequence[tuple[str, float]]) -> str:
    """The inverse of `split`."""
    return SEPARATOR.join(
        name if share == 1 else f"{name} ({100 * share:g}%)" for name, share in players
    )


def separator_of(home: Sequence[str], away: Sequence[str]) -> str | None:
    """What parts the players in these sides, one pair for each match, if they are line-ups.

    Names hold such marks too, as in "Bodø/Glimt" or "openai/gpt-4". So the parts must behave like
    players: they change partners and places, and are never on both sides of one match.
    """
    sides = {*home, *away}
    for mark in _MARKS:
        several = [[name.strip() for name in side.split(mark)] for side in sides if mark in side]
        if mark == SEPARATOR and 2 * len(several) > len(sides):
            return mark
        first = {players[0] for players in several} | sides
        later = {name for players in several for name in players[1:]}
        common = len(several) > 1 and (mark == SEPARATOR or len(several) >= 0.2 * len(sides))
        if common and len(later & first) >= 0.25 * len(later):
            pairs = zip(home, away, strict=True)
            if np.mean([set(a.split(mark)).isdisjoint(b.split(mark)) for a, b in pairs]) > 0.99:
                return mark
    return None


def respelled(sides: Sequence[str], known: Sequence[str]) -> list[str]:
    """The sides, as line-ups wherever any of the usual marks parts players of ``known`` sides."""
    players = {name.casefold() for side in known for name, _ in split(side)}

    def lineup(side: str) -> str:
        for mark in _MARKS if side.casefold() not in players else ():
            names = [name.strip() for name in side.split(mark)]
            if len(names) > 1 and any(name.casefold() in players for name in names):
                return SEPARATOR.join(names)
        return side

    return [lineup(side) for side in sides]


def members_of(
    sides: Sequence[str], codes: NDArray[np.integer], position: dict[str, int]
) -> Members:
    """The players in the column ``sides[codes]``. Each distinct side is split once."""
    lineups = [split(side) for side in sides]
    players = [player for lineup in lineups for player in lineup]
    team = np.array([position.get(name, -1) for name, _ in players], dtype=np.int64)
    share = np.array([share for _, share in players], dtype=float)
    sizes = np.array([len(lineup) for lineup in lineups], dtype=np.int64)
    size = sizes[codes]
    shift = np.repeat(np.cumsum(sizes)[codes] - np.cumsum(size), size)
    entry = np.arange(len(shift)) + shift
    return Members(np.repeat(np.arange(len(codes)), size), team[entry], share[entry])
