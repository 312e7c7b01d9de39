"""Finding the two sides, and other pairs of columns, from headings alone."""

import re
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from dtm_pymc.matches import vocabulary as usual
from dtm_pymc.matches.cells import key
from dtm_pymc.matches.vocabulary import Sides

type Pair = tuple[str, str]

_OWNERS = ("team", "player")


class Teams(NamedTuple):
    """How a table marks its sides, and the headings that could name each, likeliest first."""

    sides: Sides
    first: list[str]
    second: list[str]


def named(headings: Iterable[str], names: Sequence[str]) -> list[str]:
    """The headings that are among ``names``, in the order of ``names``."""
    return sorted((h for h in headings if key(h) in names), key=lambda h: names.index(key(h)))


@cache
def _spellings(marks: tuple[str, ...], stems: tuple[str, ...]) -> dict[str, int]:
    """Every way to join the mark of a side to a stem, with the stem's rank."""
    ranks: dict[str, int] = {}
    for rank, word in enumerate(stems):
        for mark in marks:
            if not word and len(mark) == 1:
                continue
            forms = [mark + word, word + mark]
            if word:
                forms += [
                    f"{when}{mark}{team}{word}"
                    for when in ("ft", "fulltime")
                    for team in ("", "team")
                ]
                for owner in (*_OWNERS, "teams", "club", "model", "p"):
                    forms += [mark + owner + word, owner + mark + word]
                    forms += [word + mark + owner, word + owner + mark, owner + word + mark]
            for form in forms:
                ranks.setdefault(form, rank)
    return ranks


def marked(headings: Iterable[str], marks: tuple[str, ...], stems: tuple[str, ...]) -> list[str]:
    """The headings that join one of ``marks`` to one of ``stems``, in the order of ``stems``."""
    ranks = _spellings(marks, stems)
    return sorted((h for h in headings if key(h) in ranks), key=lambda h: ranks[key(h)])


def find_teams(headings: Sequence[str]) -> Teams | None:
    """The columns of names, or failing those of ids."""
    for stems in (usual.NAMES, usual.IDS):
        for sides in usual.SIDES:
            first, second = (marked(headings, marks, stems) for marks in sides[:2])
            first = [heading for heading in first if heading not in second]
            if first and second:
                return Teams(sides, first, second)
    if pair := listed_pair(headings, usual.TEAM_PAIRS):
        return Teams(usual.HOME_AWAY, [pair[0]], [pair[1]])
    return None


def find_lineups(headings: Sequence[str]) -> dict[str, list[str]] | None:
    """Each side's columns of players, as ``winner1_name`` and ``winner2_name``, by its mark."""
    numbered = {h: re.sub(r"\d+(?=\D*$)", "", h) for h in headings if re.search(r"\d", h)}
    found = find_teams(list(dict.fromkeys(numbered.values())))
    if found is None:
        return None
    sides = {
        bare: [h for h in numbered if numbered[h] == bare]
        for bare in (found.first[0], found.second[0])
    }
    return sides if min(map(len, sides.values())) > 1 else None


def marked_pair(headings: Sequence[str], sides: Sides, stems: tuple[str, ...]) -> Pair | None:
    """The likeliest two columns that have one of ``stems`` in common."""
    ranks = [_spellings(marks, stems) for marks in sides[:2]]
    for first in marked(headings, sides.first, stems):
        for second in headings:
            if second != first and ranks[1].get(key(second)) == ranks[0][key(first)]:
                return first, second
    return None


def listed_pair(headings: Sequence[str], pairs: Iterable[Pair]) -> Pair | None:
    """The first of ``pairs`` that is there in full."""
    by_key = {key(heading): heading for heading in reversed(headings)}
    return next(((by_key[a], by_key[b]) for a, b in pairs if a in by_key and b in by_key), None)


def repeated_pairs(headings: Sequence[str], home_first: bool) -> dict[str, Pair]:
    """Headings given twice, once for each side in the order of the teams."""
    twice = [heading for heading in headings if f"{heading}.1" in headings]
    return {h: (h, f"{h}.1") if home_first else (f"{h}.1", h) for h in twice}


@lru_cache(maxsize=4096)
def words(heading: str) -> tuple[str, ...]:
    """The words of a heading: ``HomeShotsOn_target2`` has five."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", heading)
    return tuple(re.findall(r"\d+(?:st|nd)?|[^\W\d_]+", spaced.lower()))


def other_pairs(headings: Sequence[str], sides: Sides) -> dict[str, Pair]:
    """Columns that differ only in the mark of their side, by the rest of their heading."""
    first, second = (
        {rest: h for h in reversed(headings) if (rest := _without_mark(h, marks))}
        for marks in sides[:2]
    )
    shared = [rest for rest in reversed(first) if second.get(rest, first[rest]) != first[rest]]
    return {rest: (first[rest], second[rest]) for rest in shared}


def _without_mark(heading: str, marks: tuple[str, ...]) -> str:
    parts = list(words(heading))
    mark = next((part for part in parts if part in marks), None)
    if mark is None:  # perhaps run together, as in HOMESHOTS
        mark = next((m for m in marks if len(m) > 3 and key(heading).startswith(m)), None)
        return key(heading).removeprefix(mark) if mark else ""
    parts.remove(mark)
    rest = "_".join(part for part in parts if part not in (*_OWNERS, "p"))
    return f"set_{rest}" if rest.isdigit() else rest
