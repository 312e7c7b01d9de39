"""One cell of a score or of a status, as people write it."""

import re
from typing import NamedTuple

import numpy as np

from dtm_pymc.matches.cells import is_missing, key, number

# What became of a match. Where two columns disagree, the later state in this list holds.
NORMAL, UNPLAYED, RETIRED, LIVE, WALKOVER, AWARDED, CANCELLED, ABANDONED = range(8)
SET_ASIDE = {WALKOVER: "walkover", AWARDED: "awarded", CANCELLED: "cancelled"}
SET_ASIDE |= {ABANDONED: "abandoned"}
_STATES = {
    UNPLAYED: "postponed|postp|ppd|pst|pp|p|scheduled|timed|notstarted|ns|upcoming|fixture|"
    "unplayed|notplayed|pending|preview|vs?|xx|verlegt|rinviata|aplazado",
    RETIRED: "retired|ret|retd|def|default|defaulted|disqualified|dq",
    LIVE: "live|inplay|inprogress|paused|halftime|suspended|susp|interrupted",
    WALKOVER: "walkover|wo|bye|.*forfeit.*|forfait|ff|[01]f[01]f|[bw]f",
    AWARDED: "(was)?awarded.*|awd|aw|wertung",
    CANCELLED: "cancell?ed|canc?|void|voided|annulled|noresult|nocontest|nr|nc|ncnc|abgesagt",
    ABANDONED: "(playedand)?(abandoned.*|unfinished)|aban|abd|abn|aa",
}
_STATE = re.compile("(?:match|game|status)?(?:{})".format(
    "|".join(f"(?P<s{state}>{words})" for state, words in _STATES.items())
))  # fmt: skip
_DASH = r" ?[-:x\u2010-\u2015\u2212] ?"
PAIR = re.compile(rf"(\d+(?:[.,]\d+)?){_DASH}(\d+(?:[.,]\d+)?)")
_REMARK = re.compile(r"\([^)]*\)")
_DATE = re.compile(
    r"\d+([-/.])\d+\1\d+( .*)?|\d+[-/. ]+[^\W\d]{3,4}\.?([-/ ]\d+)?|[^\W\d]{3}[-/. ]+\d+"
    r"|[34]\d{4}|\d+:\d\d:\d\d|\d+/\d+|\d+月\d+日"
)
_SHOOT_OUT = re.compile(
    r"(?i)(?<![a-z])(pen[a-zé]*|p|pks?|p\.?s\.?o|so|shoot-?out|[ni]\.? ?[ep]|d\.?c\.?r|rig[a-z]*"
    r"|t\.?a\.?b|w\.?n\.?s)(?![a-z])\.?"
)
_EXTRA_TIME = re.compile(r"(?i)a\.?e\.?t|n\.? ?v\b|d\.?t\.?s|\ba\.?p\b")
_FULL_SET = 6  # games


class Score(NamedTuple):
    """Both sides' scores, the sign of the result, a state, and for sets both sides' games."""

    first: float = np.nan
    second: float = np.nan
    sign: float = np.nan
    state: int = NORMAL
    first_games: float = np.nan
    second_games: float = np.nan


def state_of(cell: str) -> int:
    """The state that a cell names, as ``W/O`` does, or else `NORMAL`."""
    if re.fullmatch(r"[-+] ?[-/:] ?[-+]", cell) and "+" in cell:  # a forfeit in chess
        return WALKOVER
    found = _STATE.fullmatch(key(cell))
    return int(str(found.lastgroup)[1:]) if found else NORMAL


def is_shoot_out(status: str) -> bool:
    """Does a status say just that the match went to a shoot-out?"""
    return not state_of(status) and bool(_SHOOT_OUT.fullmatch(re.sub(r"(?i)^after ", "", status)))


def looks_like_score(cell: str) -> None:
    """Accept a whole score, what a spreadsheet made of one, or a word that stands in for one."""
    cell = _dashed(cell)
    if not (re.search(rf"[\d½]{_DASH}[\d½]", cell) or _DATE.fullmatch(cell) or state_of(cell)):
        raise ValueError


def one_score(cell: str) -> tuple[float, int]:
    """One side's score, and a state."""
    if state := state_of(cell):
        return np.nan, state
    if goals := re.fullmatch(r"(\d+)\.(\d+) \((\d+)\)", cell):  # Australian rules: 12.9 (81)
        return float(goals[3]), NORMAL
    return number(_REMARK.sub("", cell).strip(" *").replace("½", ".5")), NORMAL


def whole_score(cell: str) -> Score:
    """Read 2-1, 2:1 (1:0), (4) 1-1 (3), ½-½, 4:3 n.E., or the sets 6-4 3-6 7-6(5)."""
    if is_missing(cell) or not key(cell) or state_of(cell):
        return Score(state=state_of(cell))
    cell = _dashed(cell)
    if _DATE.fullmatch(cell) and not re.fullmatch(r"(?i)\d+ (aet|pens?)\.?", cell):
        raise ValueError(
            "looks like a score that a spreadsheet turned into a date; "
            "format the column as text and enter the scores again"
        )
    bare = " ".join(_REMARK.sub(" ", cell.replace("1/2", "0.5")).replace("½", ".5").split())
    bare = re.sub(r"(?<!\d)\.5", "0.5", re.sub(r"(?<=\d),(?=\d+[-:])(?!5[-:])", " ", bare))
    pairs, rest = _pairs(bare), PAIR.sub("", bare)
    words = [rest, *re.findall(r"[^\W\d]{3,}", PAIR.sub(" ", cell))]
    if (state := max(map(state_of, words))) > UNPLAYED:
        return Score(state=state)
    if re.match(r" *[-\u2212]\d", bare) or re.search(r"\d ?[-:] ?-\d", bare):
        raise ValueError("is not a score: it is negative")
    if pairs and _SHOOT_OUT.search(cell):
        return _before_shoot_out(cell, pairs)
    if len(pairs) > 1 and _EXTRA_TIME.search(rest):
        return _score(*max(pairs, key=sum))
    if not pairs or re.search(r"\d(?!OT)", rest) or (len(pairs) > 1 and key(rest)):
        raise ValueError("is not a score such as 2-1")
    if len(pairs) > 1:
        return _sets(pairs, decider=_pairs("".join(re.findall(r" \([^)]*\)$", cell))))
    # After W or L, some sites put the winner's score first, whoever won.
    letter = re.match(r" *([WL]|(?i:won|win|lost|loss))\b", rest)
    return _score(*(sorted(pairs[0], reverse=letter[1][0] in "Ww") if letter else pairs[0]))


def chess_score(cell: str) -> Score:
    """As `whole_score`, but a draw may be written as one half alone."""
    return _score(0.5, 0.5) if cell in ("1/2", "½", "=") else whole_score(cell)


def _dashed(cell: str) -> str:
    """Sets written 6/4 6/3, as in France, with dashes."""
    return cell.replace("/", "-") if re.match(r"(?!1/2)\d/\d\S* \d/\d", cell) else cell


def _pairs(cell: str) -> list[list[float]]:
    return [[float(side.replace(",", ".")) for side in pair] for pair in PAIR.findall(cell)]


def _score(first: float, second: float) -> Score:
    return Score(first, second, np.sign(first - second))


def _before_shoot_out(cell: str, outside: list[list[float]]) -> Score:
    """A shoot-out settles who goes on, not the match. Without the score before it, it is a draw."""
    apart = any(_SHOOT_OUT.search(r) and PAIR.search(r) for r in _REMARK.findall(cell))
    if apart:  # this may follow any score, in a tie of two legs
        return _score(*outside[0])
    level = [pair for pair in _pairs(cell) if pair[0] == pair[1]]
    return _score(*max(level)) if level else Score(sign=0.0)


def _sets(sets: list[list[float]], decider: list[list[float]]) -> Score:
    """Sets won and games won. A match tie-break, even in brackets, is a set of one game."""
    if sum(np.sign(a - b) for a, b in sets) == 0:
        sets = sets + decider
    *earlier, (a, b) = sets
    lengths = [max(played) for played in earlier]
    if len(sets) == 3 and max(a, b) >= 10 and max(lengths) <= 7:
        sets[-1] = [a > b, b > a]
    elif max(a, b) < min(_FULL_SET, *lengths) and not (len(sets) == 3 and a + b == 1):
        return Score(state=RETIRED)  # though nothing says so
    won, lost = sum(a > b for a, b in sets), sum(a < b for a, b in sets)
    return Score(won, lost, np.sign(won - lost), NORMAL, *np.sum(sets, axis=0))
