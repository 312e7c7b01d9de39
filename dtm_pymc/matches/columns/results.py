"""Each match's result, from whatever the table has: scores, an outcome, a status, a winner."""

import re
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dtm_pymc.errors import InputError
from dtm_pymc.matches import cells
from dtm_pymc.matches.cells import Odd, attempt, cell_error, convert, distinct, key
from dtm_pymc.matches.columns.headings import other_pairs, words
from dtm_pymc.matches.columns.layout import Layout
from dtm_pymc.matches.columns.options import how_to_name
from dtm_pymc.matches.columns.outcomes import Floats, Outcomes, read_outcomes, winners_beside_scores
from dtm_pymc.matches.columns.result_roles import AGREEMENT, agreement
from dtm_pymc.matches.columns.scores import (
    ABANDONED,
    LIVE,
    NORMAL,
    RETIRED,
    UNPLAYED,
    WALKOVER,
    Score,
    chess_score,
    is_shoot_out,
    one_score,
    state_of,
    whole_score,
)
from dtm_pymc.matches.log import Log, refuse

_SLIPS = 2  # so few disagreements say nothing about a whole column


class Results(NamedTuple):
    """For each row: the scores, the sign of the result (NaN for none), a state, and the games.

    ``scores`` and ``games`` are shaped (2, rows). There are games only if there are sets.
    """

    scores: Floats
    sign: Floats
    state: NDArray[np.int8]
    games: Floats | None

    def turned(self, rows: NDArray[np.bool_] | np.bool_) -> Results:
        """With the two sides' figures exchanged in some rows."""
        games = None if self.games is None else np.where(rows, self.games[::-1], self.games)
        scores = np.where(rows, self.scores[::-1], self.scores)
        return Results(scores, np.where(rows, -self.sign, self.sign), self.state, games)


def read_results(table: pd.DataFrame, layout: Layout, log: Log) -> Results:
    """Combine the scores with what is stated, and check each against the other."""
    roles = layout.roles
    scored, odd = _scores(table, layout, log)
    stated = _stated(table, layout)
    if "status" in roles:  # scores that are not level then include the shoot-out
        shot_out = convert(table[roles["status"]], is_shoot_out, bool) & (np.abs(scored.sign) > 0)
        scores, sign = np.where(shot_out, np.nan, scored.scores), np.where(shot_out, 0, scored.sign)
        scored = scored._replace(scores=scores, sign=sign)
    scored, stated = _reconciled(scored, stated, layout)
    state = np.maximum(scored.state, stated.state)
    if "status" in roles:
        state = np.maximum(state, convert(table[roles["status"]], state_of, np.int8))
    if "forfeit" in roles:
        state = np.maximum(state, WALKOVER * convert(table[roles["forfeit"]], cells.flag, np.int8))
    if "played" in roles:
        waiting = ~convert(table[roles["played"]], cells.flag, bool)
        state = np.maximum(state, np.where(waiting, UNPLAYED, NORMAL))

    unknown, (home, away) = np.isnan(stated.sign) & (state == NORMAL), scored.scores
    for cells_ in odd:
        cells_.refuse(unknown)
        log.note_rows(table.index, cells_.rows, "the score cannot be read, and is dropped")
    refuse(
        table.index, (np.isnan(home) != np.isnan(away)) & unknown, "has a score for one side only"
    )
    if (unread := stated.unread & unknown & np.isnan(scored.sign)).any():
        raise _unreadable(table[roles["outcome"]], unread, stated.kind)

    # Sets cannot end level, and there an unfinished score may even favour the loser.
    in_sets = scored.games is not None or "set" in key(roles.get("home_score", ""))
    by_score = np.where(state == RETIRED, np.nan, scored.sign)
    differ = np.abs(stated.sign - by_score) > 0
    overruled = differ & (stated.kind == "names") & (in_sets | (by_score * stated.sign < 0))
    remark = "the winner does not have the higher score, so the score is dropped"
    log.note_rows(table.index, overruled, remark)
    remark = f"{roles.get('outcome')!r} disagrees with the score, and the score is used"
    log.note_rows(table.index, differ & ~overruled & (not layout.by_result), remark)
    sign = np.where(np.isnan(by_score) | overruled, stated.sign, by_score)

    state = np.where((state == RETIRED) & np.isnan(sign), ABANDONED, state)
    # Lists of fixtures often hold 0-0 for a match that has not begun.
    sign = np.where((state == LIVE) | ((state == UNPLAYED) & ~(home + away > 0)), np.nan, sign)
    valid = (np.sign(home - away) == sign) & (state != RETIRED)
    games = None if scored.games is None else np.where(valid, scored.games, np.nan)
    return Results(np.where(valid, scored.scores, np.nan), sign, state, games)


def _stated(table: pd.DataFrame, layout: Layout) -> Outcomes:
    """The result that is stated apart from the scores."""
    roles, size = layout.roles, len(table)
    stated = Outcomes(np.full(size, np.nan), np.zeros(size, np.int8), np.zeros(size, bool), "words")
    if "outcome" in roles:
        stated = read_outcomes(table, layout, roles["outcome"])
    if layout.by_result:
        stated = stated._replace(sign=np.where(stated.sign == 0, 0.0, 1.0), kind="names")
    if layout.by_result and "tie" in words(roles["home"]) and "home_score" in roles:
        # "Winner/tie" leaves the result to the scores, and heads the matches to come as well.
        unscored = convert(table[roles["home_score"]], cells.is_missing, bool)
        stated = stated._replace(sign=np.where(unscored, np.nan, stated.sign))
    if "draw" in roles:
        drawn = convert(table[roles["draw"]], cells.flag, bool)
        stated = stated._replace(sign=np.where(drawn, 0.0, stated.sign))
    return stated


def _unreadable(column: pd.Series, rows: NDArray[np.bool_], kind: str) -> InputError:
    if kind != "unclear":
        return cell_error(column, rows, "is not home, draw, away or the name of either side")
    return InputError(
        f"the codes {', '.join(sorted(cells.sample(column)))} in column {column.name!r} do not say "
        "who won; write home, draw and away instead."
    )


def _reconciled(scored: Results, stated: Outcomes, layout: Layout) -> tuple[Results, Outcomes]:
    """Settle which way round a single score is written, and refuse two stories that differ."""
    roles = layout.roles
    one_column = "score" in roles and "home_score" not in roles
    checked = np.count_nonzero(np.abs(scored.sign * stated.sign) > 0)
    agreed = agreement(scored.sign, stated.sign)
    # Codes may mean something else, unless it is the scores that cannot tell who won.
    trusted = stated.kind != "codes" or not (scored.sign < 0).any()
    if one_column and checked and agreed < 1 and trusted:
        # The winner's score may always come first, or the second side's.
        ways = [np.zeros(len(stated.sign), bool), stated.sign < 0, np.ones(len(stated.sign), bool)]
        fits = [agreement(scored.turned(rows).sign, stated.sign) for rows in ways]
        if max(fits) >= AGREEMENT > agreed and (checked > _SLIPS or scored.games is not None):
            scored, agreed = scored.turned(ways[int(np.argmax(fits))]), max(fits)
    elif one_column and layout.order_in_doubt and not checked and (np.abs(scored.sign) > 0).any():
        raise InputError(
            f"the away team is listed first, so the scores in {roles['score']!r} could be either "
            "way round; give that column the role 'home_away_score' or 'away_home_score' with "
            "columns= or --column."
        )
    # In one of our own frames, somebody has edited the scores.
    if "time" in roles or agreed >= AGREEMENT or (1 - agreed) * checked < _SLIPS + 0.5:
        return scored, stated
    if stated.kind == "codes":  # they must mean something else
        return scored, stated._replace(sign=np.full(len(stated.sign), np.nan))
    winners, scores = roles.get("outcome", roles["home"]), roles.get("home_score") or roles["score"]
    raise InputError(
        f"{winners!r} and the scores in {scores!r} disagree on who won {1 - agreed:.0%} of the "
        f"matches; name the right scores {how_to_name('home_score')}, or give None for either."
    )


def _scores(table: pd.DataFrame, layout: Layout, log: Log) -> tuple[Results, list[Odd]]:
    """The results by the scores alone, and the cells that are no scores."""
    roles = layout.roles
    if "score" in roles and "home_score" not in roles:
        column = _without_kick_offs(table[roles["score"]], log)
        values, odd = attempt(column, chess_score if layout.is_chess else whole_score, Score())
        read = np.array(values).T[:, odd.codes]
        games = read[4:] if (read[4] >= 0).any() else None
        results = Results(read[:2], read[2], read[3].astype(np.int8), games)
        results = results.turned(np.True_) if layout.score_reversed else results
        return results.turned(winners_beside_scores(table, layout) * results.sign < 0), [odd]
    scores, state = np.full((2, len(table)), np.nan), np.zeros(len(table), np.int8)
    odds: list[Odd] = []
    for side, role in enumerate(["home_score", "away_score"] if "home_score" in roles else []):
        column = table[roles[role]]
        if (numbers := cells.plain_numbers(column)) is None:
            values, odd = attempt(column, one_score, (np.nan, NORMAL))
            numbers, said = np.array(values)[odd.codes].T
            state, odds = np.maximum(state, said.astype(np.int8)), [*odds, odd]
        if (wrong := (numbers < 0) | np.isinf(numbers)).any():
            raise cell_error(column, wrong, "is not a score: it is negative or infinite")
        scores[side] = numbers
    scores, games = _with_sets(table, layout, scores)
    return Results(scores, np.sign(scores[0] - scores[1]), state, games), odds


def _without_kick_offs(column: pd.Series, log: Log) -> pd.Series:
    """Some sites show 15:30 until there is a score. In handball that is one, and so is 31:28."""
    codes, texts = distinct(column)
    times = np.array([bool(re.fullmatch(r"(1\d|2[0-3]):[0-5]\d", cell)) for cell in texts])
    if not times.any() or any(re.search(r"\d\d:\d\d", c) for c in compress(texts, ~times)):
        return column
    log.note_rows(column.index, times[codes], "a time of day in place of a score, so a fixture")
    return column.mask(times[codes])


def _with_sets(table: pd.DataFrame, layout: Layout, scores: Floats) -> tuple[Floats, Floats | None]:
    """The sets and the games, from a pair of columns for each set, such as W1 and L1."""
    if "time" in layout.roles:  # one of our own frames
        return scores, None
    pairs = other_pairs(list(table.columns), layout.sides)
    sets = [pair for name, pair in pairs.items() if re.fullmatch(r"(set|game|s)_\d", name)]
    columns = [[cells.plain_numbers(table[heading]) for heading in pair] for pair in sets]
    if len(sets) < 2 or any(side is None for pair in columns for side in pair):
        return scores, None
    games = np.array(columns)
    won = np.where(np.isnan(games[0]), np.nan, (games > games[:, ::-1]).sum(axis=0))
    if "home_score" not in layout.roles and (layout.by_result or "set" in key(sets[0][0])):
        scores = won
    if np.count_nonzero((won == scores).all(axis=0)) < AGREEMENT * max(1, (scores[0] >= 0).sum()):
        return scores, None  # they are quarters, say
    return scores, np.where(np.isnan(won), np.nan, np.nansum(games, axis=0))
