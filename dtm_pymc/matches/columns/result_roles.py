"""Which columns hold the result: an outcome that can be read, and scores that agree with it."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dtm_pymc.errors import InputError
from dtm_pymc.matches import cells
from dtm_pymc.matches.cells import flag, holds, key
from dtm_pymc.matches.columns import headings as find
from dtm_pymc.matches.columns import vocabulary as usual
from dtm_pymc.matches.columns.layout import Layout
from dtm_pymc.matches.columns.options import SCORE_ORDERS, how_to_name
from dtm_pymc.matches.columns.outcomes import read_outcomes
from dtm_pymc.matches.columns.scores import PAIR, looks_like_score, one_score
from dtm_pymc.matches.columns.values import is_empty

type Floats = NDArray[np.float64]

RESULTS = {"home_score", "score", "outcome", "home_wins"}
AGREEMENT = 0.8  # the part of the decided matches in which scores and outcome must agree
_POINTS = ("1", "0", "0.5", "0,5", "1.0", "0.0", "½")
_MAY_BE_OTHER = re.compile("points|pts|punkte|punt[io]|games|result|total")  # a table's, say


def free_headings(table: pd.DataFrame, layout: Layout) -> list[str]:
    """The headings that have no role yet."""
    return [heading for heading in table.columns.tolist() if heading not in layout.roles.values()]


def agreement(one: Floats, other: Floats) -> float:
    """The part of the matches that both decide in which they agree, or 1 if there are none."""
    both = one * other
    return float(np.mean(both[np.abs(both) > 0] > 0)) if (np.abs(both) > 0).any() else 1.0


def find_results(
    sample: pd.DataFrame, layout: Layout, hints: dict[str, str], joining: bool
) -> None:
    """Add the roles of the result to ``layout``. ``joining`` is true beside a history."""
    roles = layout.roles
    if "outcome" in roles and "score" not in roles and _has_scores(sample[roles["outcome"]]):
        roles["score"] = roles.pop("outcome")
    for role in SCORE_ORDERS.keys() & hints.keys() if "score" not in roles else ():
        roles["score"], layout.score_reversed = hints[role], SCORE_ORDERS[role]
    named_score = "score" in roles
    free = free_headings(sample, layout)
    scores, outcomes = (
        [h for h in [hints.get(role, "")] if h in free] + find.named(free, usual.SINGLES[role])
        for role in ("score", "outcome")
    )
    for heading in scores + outcomes:
        if _has_scores(sample[heading]):
            roles.setdefault("score", heading)
    if "score" in roles and holds(sample[roles["score"]], _POINTS.index):
        roles.setdefault("outcome", roles.pop("score"))
    single = [h for h in scores if f"{h}.1" not in free]
    points = [h for h in single if holds(sample[h], _POINTS.index)]  # as in chess
    _find_outcome(sample, layout, [h for h in outcomes + points if h not in roles.values()])
    if not named_score or roles.keys() & {"home_score", "away_score"}:
        _find_two_scores(sample, layout, hints)
    for heading in outcomes if "home_score" in roles else ():
        if read_outcomes(sample, layout, heading).kind == "unclear":  # the scores make it clear
            roles.setdefault("outcome", heading)
    if not roles.keys() & RESULTS:
        # Beside dates, or a history without them, numbers of wins are the teams' records so far.
        records = joining or bool(find.named(free, usual.SINGLES["date"]))
        _last_resort(sample, layout, scores, outcomes, not records or "home_wins" in hints)
    tallied = roles.keys() & RESULTS == {"home_wins"}
    role, names, test = (
        ("draws", usual.DRAW_COUNTS, cells.number)
        if tallied
        else ("draw", usual.SINGLES["draw"], flag)
    )
    for heading in find.named(free_headings(sample, layout), names):
        if holds(sample[heading], test):
            roles.setdefault(role, heading)


def _has_scores(column: pd.Series) -> bool:
    scored = any(PAIR.search(cell.replace("½", "1")) for cell in cells.sample(column))
    return scored and cells.share(column, looks_like_score) >= 0.5


def _find_outcome(sample: pd.DataFrame, layout: Layout, options: list[str]) -> None:
    """The column that agrees with the scores and decides most matches.

    Beside winners and losers it can only add draws.
    """
    if "outcome" in layout.roles:
        return
    free = free_headings(sample, layout)
    flags = [
        [h for h in find.marked(free, marks, usual.WINS) if cells.share(sample[h], flag) == 1]
        for marks in layout.sides[:2]
    ]
    if not flags[1] and find.marked_pairs(free, layout.sides, usual.WINS):  # numbers of wins
        flags[0] = []
    # Any other kind of winner, of a map or of the toss, counts only if scores bear it out.
    others = [h for h in free if "winner" in find.words(h) and h not in options + flags[0]]
    pairs = _score_pairs(free, layout) if options or others else []
    by_scores = [np.sign(_numbers(sample[a]) - _numbers(sample[b])) for a, b in pairs]
    best = (False, 0)
    for heading in options + flags[0] + others:
        read = read_outcomes(sample, layout, heading)
        borne_out = any(np.sum(sign == read.sign) >= AGREEMENT * len(sign) for sign in by_scores)
        decided = int(np.sum(read.sign == 0 if layout.by_result else ~np.isnan(read.sign)))
        readable = decided and read.unread.sum() <= np.count_nonzero(~np.isnan(read.sign))
        if readable and (borne_out or heading not in others) and (borne_out, decided) > best:
            layout.roles["outcome"], best = heading, (borne_out, decided)
    if layout.roles.get("outcome") in flags[0] and flags[1]:  # with neither set, it is a draw
        layout.roles["away_won"] = flags[1][0]


def _find_two_scores(sample: pd.DataFrame, layout: Layout, hints: dict[str, str]) -> None:
    roles = layout.roles
    chosen = [roles[role] for role in ("home_score", "away_score") if role in roles]
    if len(chosen) == 2:
        return
    free = [*free_headings(sample, layout), *chosen]
    pairs = _score_pairs(free, layout)
    if hints.get("home_score") in free and hints.get("away_score") in free:
        pairs.insert(0, (hints["home_score"], hints["away_score"]))
    if chosen:
        pairs = [pair for pair in pairs if chosen[0] in pair]
        if not pairs:
            other = "away_score" if "home_score" in roles else "home_score"
            raise InputError(f"only one side's score is named; name the other {how_to_name(other)}")
    else:
        pairs = _fitting(sample, layout, pairs)
    if pairs:
        roles.setdefault("home_score", pairs[0][0])
        roles.setdefault("away_score", pairs[0][1])


def _score_pairs(free: list[str], layout: Layout) -> list[find.Pair]:
    # S1 and S2 are scores, but HS and AS are shots; and beside field goals, FT are free throws.
    unlike = {"s"} if "1" not in layout.sides.first else set()
    unlike |= {"ft"} if any({"fg", "fga", "fta"} & {*find.words(h)} for h in free) else set()
    stems = tuple(word for word in usual.SCORES if word not in unlike)
    repeats = find.repeated_pairs(free, layout.home_first)
    listed = [find.listed_pair(free, [pair]) for pair in usual.SCORE_PAIRS]
    # "score1" and "score2" follow the order of the teams, however those are marked.
    numbered = find.marked_pairs(free, usual.Sides(("1",), ("2",), False), ("score", "goals"))
    by_venue = layout.names_host or layout.source != "table" or not layout.neutral
    return [
        *filter(None, listed),
        *find.marked_pairs(free, layout.sides, stems),
        *(repeats[heading] for heading in find.named(repeats, usual.SCORES)),
        *(find.marked_pairs(free, usual.HOME_AWAY, stems) if by_venue else ()),
        *(pair if layout.home_first else pair[::-1] for pair in numbered),
    ]


def _fitting(sample: pd.DataFrame, layout: Layout, pairs: list[find.Pair]) -> list[find.Pair]:
    """The pairs that can be scores, with whole numbers that agree with the outcome first."""
    roles, stated = layout.roles, np.full(len(sample), 1.0 if layout.by_result else np.nan)
    if "outcome" in roles and not layout.by_result:
        stated = read_outcomes(sample, layout, roles["outcome"]).sign
    known = layout.by_result or "outcome" in roles or "score" in roles
    ranked = []
    for pair in pairs:
        first, second = scores = np.array([_numbers(sample[heading]) for heading in pair])
        empty = all(is_empty(sample[heading]) for heading in pair)
        numbers = empty or all(cells.share(sample[h], one_score) > 0.5 for h in pair)
        whole = not (scores % 0.5 > 0).any()
        agrees = agreement(np.sign(first - second), stated) >= AGREEMENT
        doubtful = bool(_MAY_BE_OTHER.search(key(pair[0])))
        if not whole and np.nanmax(scores) <= 1:  # a percentage
            continue
        if (known and not numbers) or (
            doubtful and (not numbers or not agrees or "score" in roles)
        ):
            continue
        ranked.append(((not numbers, not agrees, empty, not whole), pair))
    return [pair for _, pair in sorted(ranked, key=lambda entry: entry[0])]


def _numbers(column: pd.Series) -> Floats:
    scores, odd = cells.attempt(column, lambda cell: one_score(cell)[0], np.nan)
    return np.array(scores)[odd.codes]


def _last_resort(
    sample: pd.DataFrame, layout: Layout, scores: list[str], outcomes: list[str], tallies: bool
) -> None:
    """Numbers of wins, or scores under any heading, or else a column whose error will say why."""
    roles, free = layout.roles, free_headings(sample, layout)
    record = None if layout.by_result else find.listed_pair(free, usual.RECORD_PAIRS)
    pairs = find.marked_pairs(free, layout.sides, usual.WINS) + ([record] if record else [])
    for pair in pairs if tallies else ():
        if all(holds(sample[heading], cells.number) for heading in pair):
            roles["home_wins"], roles["away_wins"] = pair
            return
    one_sided = {h for pair in find.other_pairs(free, layout.sides).values() for h in pair}
    for heading in free:
        if heading not in one_sided and holds(sample[heading], _plain_score):
            roles.setdefault("score", heading)
    if "score" not in roles and not layout.by_result:
        margins = [h for h in find.named(free, usual.MARGINS) if holds(sample[h], cells.number)]
        if margins and not outcomes:
            _require_signs(sample[margins[0]])
        outcomes = outcomes + find.named(free, usual.LOSERS) + margins
        for role, options in (("score", scores), ("outcome", outcomes)):
            if options and not roles.keys() & RESULTS:
                roles[role] = options[0]


def _require_signs(column: pd.Series) -> None:
    margins = cells.convert(column, cells.number)
    if np.count_nonzero(margins > 0) >= 10 and not (margins < 0).any():
        raise InputError(
            f"{column.name!r} is never negative, so it may be either side's margin; if it is the "
            f"first side's, name it {how_to_name('outcome')}"
        )


def _plain_score(cell: str) -> None:
    if not re.match(r"\d{1,3} ?[-\u2013] ?\d{1,3}\b(?![-/])|\d{1,2}:\d$", cell):
        raise ValueError
