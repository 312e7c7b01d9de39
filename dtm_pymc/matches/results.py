"""Scores and outcomes, and the words that stand in for them."""

import re
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dtm_pymc.errors import InputError
from dtm_pymc.matches import cells
from dtm_pymc.matches import vocabulary as usual
from dtm_pymc.matches.cells import cell_error, convert, distinct, is_missing, key
from dtm_pymc.matches.headings import marked, other_pairs, words
from dtm_pymc.matches.layout import Layout
from dtm_pymc.matches.log import Log, refuse

type Floats = NDArray[np.float64]
type States = NDArray[np.int8]

# What became of a match. Where two columns disagree, the later state in this list holds.
NORMAL, UNPLAYED, RETIRED, LIVE, WALKOVER, CANCELLED, ABANDONED = range(7)
SET_ASIDE = {WALKOVER: "walkover", CANCELLED: "cancelled", ABANDONED: "abandoned"}
_STATES = {
    UNPLAYED: "postponed|postp|ppd|pst|pp|p|scheduled|timed|notstarted|ns|upcoming|fixture|"
    "unplayed|notplayed|pending|preview|vs?|xx|verlegt|rinviata|aplazado",
    RETIRED: "retired|ret|retd|def|default|defaulted|disqualified|dq",
    LIVE: "live|inplay|inprogress|paused|halftime|suspended|susp|interrupted",
    WALKOVER: "walkover|wo|bye",
    CANCELLED: "cancell?ed|canc?|void|voided|annulled|noresult|nocontest|nr|abgesagt",
    ABANDONED: "(playedand)?(abandoned|unfinished)|aban|abd|abn|aa",
}
_STATE = re.compile("(?:match|game|status)?(?:{})".format(
    "|".join(f"(?P<s{state}>{words})" for state, words in _STATES.items())
))  # fmt: skip
_DASH = r" ?[-:x\u2010-\u2015\u2212] ?"
_PAIR = re.compile(rf"(\d+(?:[.,]\d+)?){_DASH}(\d+(?:[.,]\d+)?)")
_REMARK = re.compile(r"\([^)]*\)")
_DATE = re.compile(
    r"\d+([-/.])\d+\1\d+( .*)?|\d+[-/. ]+[^\W\d]{3,4}\.?([-/ ]\d+)?|[^\W\d]{3}[-/. ]+\d+"
    r"|[34]\d{4}|\d+:\d\d:\d\d|\d+/\d+|\d+月\d+日"
)
_SAMPLE = 500  # rows
_NO_SCORE = (np.nan, np.nan)


class Results(NamedTuple):
    """For each row: the scores, the sign of the result (NaN for none), a state, and any games."""

    home: Floats
    away: Floats
    sign: Floats
    state: States
    games: Floats | None


def read_results(table: pd.DataFrame, layout: Layout, log: Log) -> Results:
    """Combine whatever the table has: two scores, one score, an outcome, a status, a winner."""
    roles = layout.roles
    home, away, state, games = _scores(table, layout, log)
    if "status" in roles:
        state = np.maximum(state, convert(table[roles["status"]], _state, np.int8))
    if "played" in roles:
        waiting = ~convert(table[roles["played"]], cells.flag, bool)
        state = np.maximum(state, np.where(waiting, UNPLAYED, NORMAL))
    lopsided = np.isnan(home) != np.isnan(away)
    refuse(table.index, lopsided & (state == NORMAL), "has a score for one side only")

    # Lists of fixtures often hold 0-0 for a match that has not begun.
    unplayed = (state == LIVE) | ((state == UNPLAYED) & ~(home + away > 0))
    sign = np.where(state == RETIRED, np.nan, np.sign(home - away))
    drawn = convert(table[roles["draw"]], cells.flag, bool) if "draw" in roles else np.False_
    if layout.sides is usual.WINNER_LOSER:
        # Only a heading such as "Winner/tie" allows for draws.
        stated = np.where((sign == 0) & ("tie" in words(roles["home"])), 0.0, 1.0)
        remark = "the winner does not have the higher score, so the score is dropped"
        log.note_rows(table.index, (np.abs(stated - sign) > 0) & ~drawn, remark)
        sign = stated
    elif "outcome" in roles:
        stated, said = _stated(table, layout, scored=~np.isnan(sign))
        state = np.maximum(state, said)
        remark = f"{roles['outcome']!r} disagrees with the score, and the score is used"
        log.note_rows(table.index, np.abs(stated - sign) > 0, remark)
        sign = np.where(np.isnan(sign), stated, sign)
    sign = np.where(drawn & ((home == away) | np.isnan(home)), 0.0, sign)

    state = np.where((state == RETIRED) & np.isnan(sign), ABANDONED, state)
    sign = np.where(unplayed, np.nan, sign)
    valid = (np.sign(home - away) == sign) & (state != RETIRED)
    home, away = np.where(valid, [home, away], np.nan)
    return Results(
        home, away, sign, state, None if games is None else np.where(valid, games, np.nan)
    )


def _state(cell: str) -> int:
    found = _STATE.fullmatch(key(cell))
    return int(str(found.lastgroup)[1:]) if found else NORMAL


def _scores(
    table: pd.DataFrame, layout: Layout, log: Log
) -> tuple[Floats, Floats, States, Floats | None]:
    roles = layout.roles
    if "home_score" in roles:
        (home, one), (away, other) = (_side(table[roles[f"{s}_score"]]) for s in ("home", "away"))
        return home, away, np.maximum(one, other), _games_in_columns(table, layout)
    column = table.get(roles.get("score") or roles.get("outcome"))
    if column is None or not ("score" in roles or _has_scores(column)):
        nothing = np.full(len(table), np.nan)
        return nothing, nothing, np.full(len(table), NORMAL, np.int8), None
    first, second, state, *games = convert(_without_kick_offs(column, log), _whole_score).T
    if layout.order_in_doubt and (np.abs(first - second) > 0).any():
        raise InputError(
            f"the away team is listed first, so the scores in {column.name!r} could be either way "
            "round; give that column the role 'home_away_score' or 'away_home_score' with "
            "columns= or --column."
        )
    home, away = (second, first) if layout.score_reversed else (first, second)
    by_side = np.array(games[::-1] if layout.score_reversed else games)
    return home, away, state.astype(np.int8), by_side if (by_side >= 0).any() else None


def _games_in_columns(table: pd.DataFrame, layout: Layout) -> Floats | None:
    """The games of each side, from columns such as W1, L1, W2 and L2."""
    pairs = other_pairs(list(table.columns), layout.sides)
    sets = [pair for name, pair in pairs.items() if re.fullmatch(r"set_\d", name)]
    numbers = [[cells.plain_numbers(table[heading]) for heading in pair] for pair in sets]
    if len(sets) < 2 or any(side is None for pair in numbers for side in pair):
        return None
    games = np.array(numbers)
    return np.where(np.isnan(games[0]), np.nan, np.nansum(games, axis=0))


def _without_kick_offs(column: pd.Series, log: Log) -> pd.Series:
    """Some sites show 15:30 until there is a score. In handball that is one, and so is 31:28."""
    codes, texts = distinct(column)
    times = np.array([bool(re.fullmatch(r"(1\d|2[0-3]):[0-5]\d", cell)) for cell in texts])
    if not times.any() or any(re.search(r"\d\d:\d\d", c) for c in compress(texts, ~times)):
        return column
    log.note_rows(column.index, times[codes], "a time of day in place of a score, so a fixture")
    return column.mask(times[codes])


def _has_scores(column: pd.Series) -> bool:
    """Is a column called "Result" one of scores, or of what a spreadsheet made of them?"""
    return any(
        re.search(rf"[\d½]{_DASH}[\d½]", c) or _DATE.fullmatch(c) for c in cells.sample(column)
    )


def _side(column: pd.Series) -> tuple[Floats, States]:
    score, state = cells.plain_numbers(column), np.full(len(column), NORMAL, np.int8)
    if score is None:
        score, state = convert(column, _one_score).T
    if (wrong := (score < 0) | np.isinf(score)).any():
        raise cell_error(column, wrong, "is not a score: it is negative or infinite")
    return score, state.astype(np.int8)


def _one_score(cell: str) -> tuple[float, int]:
    if state := _state(cell):
        return np.nan, state
    return cells.number(_REMARK.sub("", cell).strip(" *").replace("½", ".5")), NORMAL


def _whole_score(cell: str) -> tuple[float, ...]:
    """Both sides' scores from 2-1, 2:1 (1:0), (4) 1-1 (3), ½-½, or the sets 6-4 3-6 7-6(5)."""
    if is_missing(cell) or not key(cell) or _state(cell):
        return *_NO_SCORE, _state(cell), *_NO_SCORE
    if _DATE.fullmatch(cell) and not re.fullmatch(r"(?i)\d+ (aet|pens?)\.?", cell):
        raise ValueError(
            "looks like a score that a spreadsheet turned into a date; "
            "format the column as text and enter the scores again"
        )
    bare = _REMARK.sub(" ", cell.replace("1/2", "0.5")).replace("½", ".5")
    bare = re.sub(r"(?<!\d)\.5", "0.5", re.sub(r"(?<=\d),(?=\d+[-:])(?!5[-:])", " ", bare))
    pairs = [[float(side.replace(",", ".")) for side in pair] for pair in _PAIR.findall(bare)]
    rest = _PAIR.sub("", bare)
    if (state := _state(rest)) > UNPLAYED:
        return *_NO_SCORE, state, *_NO_SCORE
    if re.match(r" *[-\u2212]\d", bare) or re.search(r"\d ?[-:] ?-\d", bare):
        raise ValueError("is not a score: it is negative")
    if not pairs or re.search(r"\d", rest) or (len(pairs) > 1 and key(rest)):
        raise ValueError("is not a score such as 2-1")
    if len(pairs) > 1:
        level = sum(np.sign(a - b) for a, b in pairs) == 0
        if level and (decider := re.search(r" \((\d+)-(\d+)\)$", cell)):
            pairs.append([float(decider[1]), float(decider[2])])
        a, b = pairs[-1]
        if max(a, b) >= 10 and max(map(max, pairs[:-1])) <= 7 and len(pairs) == 3:
            pairs[-1] = [a > b, b > a]  # a match tie-break counts as one game
        games = np.sum(pairs, axis=0)
        return sum(a > b for a, b in pairs), sum(a < b for a, b in pairs), NORMAL, *games
    # After W or L, some sites put the winner's score first, whoever won.
    first, second = (
        sorted(pairs[0], reverse=key(rest) == "w") if key(rest) in ("w", "l") else pairs[0]
    )
    return first, second, NORMAL, *_NO_SCORE


def _stated(
    table: pd.DataFrame, layout: Layout, scored: NDArray[np.bool_]
) -> tuple[Floats, States]:
    """The sign and the state that the outcome column gives. With a score it may be unreadable."""
    roles = layout.roles
    column = table[roles["outcome"]]
    codes, texts = distinct(column)
    state = np.array([_state(cell) for cell in texts], np.int8)
    blank = np.array([is_missing(cell) or not key(cell) for cell in texts]) | (state > NORMAL)
    meanings = _outcome_words(layout)
    draws = np.array([meanings.get(key(cell)) == 0 for cell in texts])
    # Names go first, since a team may be called A or 1.
    by_name = _winners_named(table.iloc[:_SAMPLE], roles)
    named = ~np.isnan(by_name)
    coded = "win" not in key(roles["outcome"]) and set(texts) <= {"H", "D", "A", ""}
    if not coded and named.any() and (named | (blank | draws)[codes[:_SAMPLE]]).all():
        sign = _winners_named(table, roles)
        sign[np.isnan(sign) & draws[codes]] = 0
    else:
        if not (scored | blank[codes]).all():
            seen = {cell.lower() for cell in compress(texts, ~blank)}
            meanings |= _outcome_codes(seen, column, layout)
        signs = [meanings.get(cell.lower(), meanings.get(key(cell), np.nan)) for cell in texts]
        sign = np.array(signs)[codes]
        if named.any() and np.isnan(sign[:_SAMPLE][named]).all():  # one of the names is misspelt
            sign = np.where(np.isnan(sign), _winners_named(table, roles), sign)
    if (unread := np.isnan(sign) & ~scored & ~blank[codes]).any():
        raise cell_error(column, unread, "is not home, draw, away or the name of either side")
    if "away_won" in roles:
        sign = np.where((sign < 0) & ~convert(table[roles["away_won"]], cells.flag, bool), 0, sign)
    return sign, state[codes]


def _winners_named(table: pd.DataFrame, roles: dict[str, str]) -> Floats:
    """The sign of each result whose outcome is the name of one side."""
    numbers: dict[str, int] = {}
    winner, home, away = (
        convert(
            table[roles[role]], lambda name: numbers.setdefault(name.casefold(), len(numbers)), int
        )
        for role in ("outcome", "home", "away")
    )
    return np.select([winner == home, winner == away], [1.0, -1.0], np.nan)


def _outcome_words(layout: Layout) -> dict[str, float]:
    """The words that name a side whatever else the column holds."""
    signs = dict.fromkeys(usual.DRAWS, 0.0)
    for sides in (usual.HOME_AWAY, layout.sides):
        for role, marks, sign in (("home", sides.first, 1.0), ("away", sides.second, -1.0)):
            for mark in (*marks, key(layout.roles[role])):
                forms = [mark + end for end in ("", "win", "wins", "won", "team", "w")]
                signs |= dict.fromkeys([form for form in forms if not form.isdigit()], sign)
    return signs


def _outcome_codes(seen: set[str], column: pd.Series, layout: Layout) -> dict[str, float]:
    """What codes such as 1, 0 or W mean, which depends on the others in the column."""
    heading = key(str(column.name))
    if "2" in seen and seen <= {"1", "2", "x"}:
        return {"1": 1.0, "2": -1.0}
    codes = dict.fromkeys(["1", "1.0", "true", "yes", "w", "win", "won"], 1.0)
    codes |= dict.fromkeys(["-1", "-1.0", "false", "no", "l", "loss", "lost", "lose"], -1.0)
    codes |= dict.fromkeys(["0", "0.0"], 0.0 if seen & {"-1", "-1.0"} else -1.0)
    codes |= dict.fromkeys(["0.5", "0,5", ".5"], 0.0)
    if not seen & codes.keys() or not seen <= {*codes, *usual.DRAWS, "2"}:
        return {}
    # A "winner" of 0 or 1 may be a position, and with the visitor first a win may be either's.
    whose = bool(marked([heading], layout.sides.first, usual.WINS)) or (
        not layout.order_in_doubt and heading != "winner"
    )
    if "2" in seen or not whose:
        raise InputError(
            f"the codes {', '.join(sorted(seen))} in column {column.name!r} do not say who won; "
            "write home, draw and away instead."
        )
    return codes
