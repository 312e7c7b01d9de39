"""What headings propose: the two sides, and other pairs of columns."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from dtm_pymc.matches.cells import key
from dtm_pymc.matches.columns import vocabulary as usual
from dtm_pymc.matches.columns.vocabulary import Sides

type Pair = tuple[str, str]

_OWNERS = ("team", "player")
_SPELLED = ("one", "two", "three", "four", "five")
_LAST_NUMBER = re.compile(rf"(.*(?<!\d))(\d\d?|(?<=[_ ])(?:{'|'.join(_SPELLED)})(?![a-z]))(\D*)")


class Proposal(NamedTuple):
    """How a table marks its sides, and some headings for each."""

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
                    forms += [f"team{mark}{owner}{word}"]
                    forms += [word + mark + owner, word + owner + mark, owner + word + mark]
            for form in forms:
                ranks.setdefault(form, rank)
    return ranks


def marked(headings: Iterable[str], marks: tuple[str, ...], stems: tuple[str, ...]) -> list[str]:
    """The headings that join one of ``marks`` to one of ``stems``, in the order of ``stems``."""
    ranks = _spellings(marks, stems)
    return sorted((h for h in headings if key(h) in ranks), key=lambda h: ranks[key(h)])


def team_pairs(headings: Sequence[str], stems: tuple[str, ...]) -> Iterator[Proposal]:
    """For each way of marking sides, the headings that could name each, likeliest first."""
    for sides in usual.SIDES:
        first, second = (marked(headings, marks, stems) for marks in sides[:2])
        first = [heading for heading in first if heading not in second]
        if first and second:
            yield Proposal(sides, first, second)
    if stems is usual.NAMES and (pair := listed_pair(headings, usual.TEAM_PAIRS)):
        yield Proposal(usual.HOME_AWAY, [pair[0]], [pair[1]])


def numbered_players(headings: Sequence[str]) -> Iterator[Proposal]:
    """Each side's columns of players, such as ``winner1_name`` and ``winner2_name``."""
    series = numbered(headings)
    for stems in (usual.NAMES, usual.IDS):
        for sides, first, second in team_pairs(list(series), stems):
            yield Proposal(sides, series[first[0]], series[second[0]])
    if pair := listed_pair(list(series), [("a", "b")]):
        yield Proposal(marks_of("team a", "team b"), series[pair[0]], series[pair[1]])


def numbered(headings: Sequence[str]) -> dict[str, list[str]]:
    """The headings that differ only in their last number, in its order, by the rest of them."""
    series = defaultdict(list)
    for heading in headings:
        if (found := _LAST_NUMBER.fullmatch(heading)) and not re.search(r"\.\d+$", heading):
            number = int(found[2]) if found[2].isdigit() else _SPELLED.index(found[2])
            series[found[1] + found[3]].append((number, heading))
    return {rest: [h for _, h in sorted(group)] for rest, group in series.items() if len(group) > 1}


def marks_of(first: str, second: str) -> Sides:
    """How two headings mark their sides, turned round if ``first`` has the second side's mark."""
    for sides in usual.SIDES:
        for turned in (sides, Sides(sides.second, sides.first, sides.neutral)):
            if _bears(first, turned.first, turned.second, second):
                return turned
    return usual.UNMARKED


def _bears(first: str, own: tuple[str, ...], others: tuple[str, ...], second: str) -> bool:
    stems = usual.NAMES + usual.IDS
    one, other = ({*words(h)} for h in (first, second))
    return bool(
        (marked([first], own, stems) and marked([second], others, stems))
        or ((one - other) & {*own} and (other - one) & {*others})
    )


def marked_pairs(headings: Sequence[str], sides: Sides, stems: tuple[str, ...]) -> list[Pair]:
    """The pairs of columns that have one of ``stems`` in common, likeliest first."""
    first, second = (_spellings(marks, stems) for marks in sides[:2])
    if sides is usual.TEAM_OPPONENT:  # a team's log need not mark its own columns
        first = {stem: rank for rank, stem in enumerate(stems)} | first
    ones = sorted((h for h in headings if key(h) in first), key=lambda h: first[key(h)])
    return [
        (a, b) for a in ones for b in headings if a != b and second.get(key(b)) == first[key(a)]
    ]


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
    if sides is usual.TEAM_OPPONENT:
        first = {"_".join(words(h)): h for h in reversed(headings)} | first
    shared = [rest for rest in reversed(first) if second.get(rest, first[rest]) != first[rest]]
    return {rest: (first[rest], second[rest]) for rest in shared}


def _without_mark(heading: str, marks: tuple[str, ...]) -> str:
    parts = list(words(heading))
    # In "set1_p2" the side is the number that has an owner.
    owned = [
        i + 1
        for i, part in enumerate(parts[:-1])
        if part in (*_OWNERS, "p") and parts[i + 1].isdigit()
    ]
    places = owned[:1] if owned and "1" <= marks[0] <= "2" else range(len(parts))
    place = next((i for i in places if parts[i] in marks), None)
    if place is None:  # perhaps run together, as in HOMESHOTS
        mark = next((m for m in marks if len(m) > 3 and key(heading).startswith(m)), None)
        return key(heading).removeprefix(mark) if mark else ""
    del parts[place]
    rest = "_".join(part for part in parts if part not in (*_OWNERS, "p"))
    return f"set_{rest}" if rest.isdigit() else rest
