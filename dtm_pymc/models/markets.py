"""Bets on totals, handicaps and both teams to score, with their chances and fair odds."""

from typing import Any

import numpy as np
import pandas as pd

from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats
from dtm_pymc.matches import Matches

USUAL_TOTAL = 2.5
MAX_LINES = 200


def checked_lines(name: str, lines: Any) -> Floats | None:
    """One line or several, as an array."""
    if lines is None:
        return None
    found = np.atleast_1d(np.array(lines, dtype=object))
    numbers = found.ndim == 1 and all(isinstance(x, int | float | np.number) for x in found)
    if not (numbers and len(found) <= MAX_LINES and all(4 * float(x) % 1 == 0 for x in found)):
        raise InputError(
            f"{name} takes up to {MAX_LINES} whole, half or quarter lines, such as 2, 2.5 or 2.75, "
            f"not {lines!r}."
        )
    return found.astype(float)


def usual_total(history: Matches) -> Floats | None:
    """Football's line of 2.5, if it falls within the middle half of the past totals."""
    frame = history.frame
    lower, upper = (frame["home_score"] + frame["away_score"]).quantile([0.25, 0.75])
    return np.array([USUAL_TOTAL]) if lower <= USUAL_TOTAL <= upper else None


def total_bets(totals: pd.DataFrame, lines: Floats | None) -> list[pd.DataFrame]:
    """Over and under each line; by default, the half line that is most even for each fixture."""
    bets = []
    for line in [_evenest(totals, np.array([-0.5, 0.5]))] if lines is None else lines:
        over, under = _settled(totals, line)
        bets += [
            _bet("total", "over", line, over, under),
            _bet("total", "under", line, under, over),
        ]
    return bets


def handicap_bets(margins: pd.DataFrame, lines: Floats | None, step: float) -> list[pd.DataFrame]:
    """Each side of each handicap; by default, the most even multiple of ``step``."""
    bets = []
    for line in [-_evenest(margins, np.arange(-1, 1 + step, step))] if lines is None else lines:
        home, away = _settled(margins, -line)
        bets.append(_bet("handicap", "home", line, home, away))
        bets.append(_bet("handicap", "away", -line, away, home))
    return bets


def both_to_score_bets(chances: Floats) -> list[pd.DataFrame]:
    """From the chance of every score, shaped (fixture, home goals, away goals)."""
    yes, market = chances[:, 1:, 1:].sum(axis=(1, 2)), "both to score"
    return [_bet(market, "yes", np.nan, yes, 1 - yes), _bet(market, "no", np.nan, 1 - yes, yes)]


def market_table(fixtures: Matches, bets: list[pd.DataFrame]) -> pd.DataFrame:
    """All the bets, fixture by fixture."""
    if not bets:
        raise InputError("Ask for at least one total or handicap.")
    table = pd.concat(bets).sort_index(kind="stable")
    return fixtures.frame[["home", "away"]].join(table).rename_axis("fixture")


def _settled(chances: pd.DataFrame, line: Floats | float) -> tuple[Floats, Floats]:
    """The expected shares of a stake on "above the line" that are won, and that are lost.

    A quarter line is half a stake on each of its neighbours, so a result a quarter away from it
    settles only half. That is what clipping twice the distance at 1 gives.
    """
    share = np.clip(2 * (chances.columns.to_numpy() - np.reshape(line, (-1, 1))), -1, 1)
    won, lost = ((chances.to_numpy() * np.maximum(s, 0)).sum(axis=1) for s in (share, -share))
    return won, lost


def _evenest(chances: pd.DataFrame, offsets: Floats) -> Floats:
    """Of the lines at ``offsets`` from each fixture's median, that with the most even odds."""
    median = chances.columns.to_numpy()[(chances.to_numpy().cumsum(axis=1) >= 0.5).argmax(axis=1)]
    gaps = [np.abs(np.subtract(*_settled(chances, median + offset))) for offset in offsets]
    return median + offsets[np.argmin(gaps, axis=0)]


def _bet(market: str, bet: str, line: Floats | float, won: Floats, lost: Floats) -> pd.DataFrame:
    push = np.round(1 - won - lost, 12).clip(0) + 0.0
    table = pd.DataFrame({"p_win": won, "p_push": push, "p_lose": lost})
    table["odds"] = 1 + table["p_lose"] / table["p_win"]
    return pd.DataFrame({"market": market, "bet": bet, "line": line + 0.0, **table})
