"""Which columns hold the two sides."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product
from typing import NamedTuple

import pandas as pd

from dtm_pymc.errors import InputError
from dtm_pymc.matches.cells import key
from dtm_pymc.matches.columns import headings as find
from dtm_pymc.matches.columns import vocabulary as usual
from dtm_pymc.matches.columns.headings import Proposal
from dtm_pymc.matches.columns.options import (
    SIDES,
    Choices,
    Options,
    ambiguous,
    how_to_name,
    lookup,
    require,
)
from dtm_pymc.matches.columns.values import could_be_opponents, has_words, share_names
from dtm_pymc.matches.log import listing

_WHO = ("name", *usual.CLUBS, *(word for word in usual.INDIVIDUALS if len(word) > 1))


class Opponents(NamedTuple):
    """The column of each side, or its columns of players, and on whose word they were chosen."""

    sides: usual.Sides
    first: list[str]
    second: list[str]
    by_result: bool  # the first side is the winner
    source: str = "table"  # or "user", or "history"


def is_header(row: Sequence[str], options: Options) -> bool:
    """Could this row hold the headings?"""
    for given in (options.choices, options.hints):
        teams = [name for role in SIDES if (name := given.get(role))]
        if teams and all(not name[0].isdigit() and lookup(row, name) for name in teams):
            return True
    proposals = (find.team_pairs(row, usual.NAMES + usual.IDS), find.team_pairs(row, usual.NAMES))
    return any(map(any, (*proposals, find.numbered_players(row))))


def find_opponents(sample: pd.DataFrame, options: Options) -> Opponents | None:
    """The sides that the user named, or that a history had, or else those that the table shows."""
    headings = list(sample.columns)
    first, second, by_result = _side_names(options.choices)
    if first and second:
        return _given(require(headings, first), require(headings, second), by_result, "user")
    found = _shown(sample)
    if first or second:
        if by_result and first and found and not found.by_result:
            return found  # "winner" is then the outcome
        return _completed(sample, require(headings, str(first or second)), bool(first), by_result)
    first, second, by_result = _side_names(options.hints)
    if (one := lookup(headings, first)) and (other := lookup(headings, second)):
        if found and found[1:3] == (one, other) and found.by_result == by_result:
            return found._replace(source="history")
        return _given(one, other, by_result, "history")
    return found


def no_opponents(sample: pd.DataFrame) -> InputError:
    """An error that asks for the sides, and offers the columns that share their names."""
    headings = list(sample.columns)
    worded = [heading for heading in headings[:30] if has_words(sample[heading])]
    pairs = (pair for pair in combinations(worded, 2) if share_names(*(sample[h] for h in pair)))
    home, away = next(pairs, ("...", "..."))
    if headings == [str(number) for number in range(1, len(headings) + 1)]:
        home, away = (home, away) if home != "..." else ("1", "2")
        return InputError(
            "it has no headings; name each column by its position from 1, as in "
            f"columns={{'home': {home}, 'away': {away}, 'home_score': ...}} or "
            f"--column home={home} --column away={away} --column home_score=..."
        )
    offer = f" ({home!r} and {away!r} share their names)" if home != "..." else ""
    return InputError(
        f"no column is recognised as the home team among {listing(headings, 12) or 'none'}{offer}; "
        f"name it {how_to_name('home')}, and the away team likewise, or the winner and the loser."
    )


def _side_names(choices: Choices) -> tuple[str | None, str | None, bool]:
    if choices.get("loser") or not (choices.get("home") or choices.get("away")):
        return choices.get("winner") or choices.get("home"), choices.get("loser"), True
    return choices.get("home"), choices.get("away"), False


def _given(first: list[str], second: list[str], by_result: bool, source: str) -> Opponents:
    """Calling two columns home and away overrules their headings, unless these tell the result."""
    if set(first) & set(second):
        raise InputError(f"column {first[0]!r} cannot hold both teams.")
    sides = find.marks_of(first[0], second[0])
    if not by_result and sides.first == usual.WINNER_LOSER.second:
        return Opponents(usual.WINNER_LOSER, second, first, True, source)
    if by_result and sides is usual.UNMARKED:
        sides = usual.WINNER_LOSER
    return Opponents(sides, first, second, by_result or sides is usual.WINNER_LOSER, source)


def _completed(
    sample: pd.DataFrame, named: list[str], is_first: bool, by_result: bool
) -> Opponents:
    """The side that the user named, and the likeliest column for the other."""
    free = [heading for heading in sample.columns if heading not in named]
    proposed = [
        heading
        for sides in ([usual.WINNER_LOSER] if by_result else usual.SIDES)
        for marks in (sides[is_first], sides[not is_first])
        for heading in find.marked(free, marks, usual.NAMES)  # type: ignore[arg-type]
        if could_be_opponents(sample[named[0]], sample[heading])
    ]
    options = proposed or [h for h in free if share_names(sample[named[0]], sample[h])]
    if not options:
        role = SIDES[2 * by_result + is_first]
        raise InputError(f"no column is recognised as the {role} team; name it {how_to_name(role)}")
    first, second = (named, options[:1]) if is_first else (options[:1], named)
    return _given(first, second, by_result, "user")


def _shown(sample: pd.DataFrame) -> Opponents | None:
    """The first proposal that the values bear out. Names go before numbers."""
    found = list(_proposals(sample))
    if not found and not any(has_words(column) for _, column in sample.items()):
        found = list(find.team_pairs(list(sample), usual.NAMES))  # two teams, called 0 and 1
    best = next((p for p in found if has_words(sample[p.first[0]])), found[0] if found else None)
    if best is None:
        return None
    # Two columns that look like opponents may be partners.
    sides, first, second = next(
        (p for p in found if {*best.first, *best.second} < {*p.first, *p.second}), best
    )
    return Opponents(sides, first, second, sides is usual.WINNER_LOSER)


def _proposals(sample: pd.DataFrame) -> Iterator[Proposal]:
    headings, any_yet = list(sample.columns), False
    for stems in (usual.NAMES, usual.IDS):
        for proposal in find.team_pairs(headings, stems):
            if pair := _borne_out(sample, proposal, strict=not any_yet):
                any_yet = True
                yield _with_partners(sample, Proposal(proposal.sides, [pair[0]], [pair[1]]))
    for proposal in find.numbered_players(headings):
        if could_be_opponents(sample[proposal.first[0]], sample[proposal.second[0]]):
            any_yet = True
            yield proposal
    for sides in () if any_yet else usual.SIDES:  # any two headings that differ only by their marks
        pairs = [p for p in find.other_pairs(headings, sides).values() if has_words(sample[p[0]])]
        for one, other in pairs:
            proposal = Proposal(sides, [one], [other])
            if _team_mates(sample, proposal) or share_names(sample[one], sample[other]):
                yield _with_partners(sample, proposal)
                return


def _borne_out(sample: pd.DataFrame, proposal: Proposal, strict: bool) -> find.Pair | None:
    """One column for each side. If ``strict``, two that disagree on who is who are an error."""
    pairs = list(product(proposal.first, proposal.second))
    pairs = [(a, b) for a, b in pairs if could_be_opponents(sample[a], sample[b])]
    if len(pairs) > 1:
        pairs = [(a, b) for a, b in pairs if share_names(sample[a], sample[b])] or pairs
        pairs = [pair for pair in pairs if all(has_words(sample[h]) for h in pair)] or pairs[:1]
    if not pairs:
        return None
    chosen = []
    for role, column in zip(("home", "away"), zip(*pairs, strict=True), strict=True):
        # "Host" or "host country" beside "home team" says where, not who.
        options = list(dict.fromkeys(column))
        options = [h for h in options if any(word in key(h) for word in _WHO)] or options
        for other in options[1:] if strict else ():
            both = sample[[options[0], other]].dropna().astype(str).drop_duplicates()
            if len(both) > 1.2 * both.nunique().min():
                raise ambiguous(role, [options[0], other])
        chosen.append(options[0])
    return chosen[0], chosen[1]


def _team_mates(sample: pd.DataFrame, proposal: Proposal) -> list[find.Pair]:
    """Further pairs of columns that hold players: the same names, or another place in the side.

    A club is a whole side, and its goalkeeper or its last opponent is only a fact about it.
    """
    sides, (one,), (other,) = proposal
    own = {*find.words(one)}
    if own & {*usual.CLUBS}:
        return []
    return [
        (a, b)
        for a, b in find.other_pairs(list(sample.columns), sides).values()
        if not {a, b} & {one, other} and {*find.words(a)}.isdisjoint(usual.OTHER_MATCHES)
        if has_words(sample[a]) and could_be_opponents(sample[a], sample[b])
        if all({*find.words(heading)} & {*usual.POSITIONS} for heading in (one, a))
        or (share_names(sample[one], sample[a]) and share_names(sample[other], sample[b]))
    ]


def _with_partners(sample: pd.DataFrame, proposal: Proposal) -> Proposal:
    """Add columns of partners, and take player1 to player4 as two sides of two."""
    sides, first, second = proposal
    headings = list(sample.columns)
    partners = find.marked_pairs(headings, sides, usual.PARTNERS)[:1]
    if mates := partners or _team_mates(sample, proposal):
        return Proposal(sides, first + [a for a, _ in mates], second + [b for _, b in mates])
    series = find.numbered(headings)
    players = next((group for group in series.values() if group[:2] == first + second), [])
    if len(players) <= 2:
        return proposal
    scores = [series[rest] for rest in find.named(series, (*usual.SCORES, "place", "position"))]
    if len(players) % 2 or any(len(group) == len(players) for group in scores):
        raise InputError(
            f"a match seems to have {len(players)} sides ({listing(players)}), and only two can be "
            "read; if these are line-ups, give each side's columns, as in columns={'home': [...]}."
        )
    return Proposal(sides, players[: len(players) // 2], players[len(players) // 2 :])
