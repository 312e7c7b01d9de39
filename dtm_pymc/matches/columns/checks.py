"""Checks of a table as a whole: is a match told twice, and is the order of the sides believable?

``teams`` holds each row's first and second side as numbers, shaped (2, rows).
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dtm_pymc.errors import InputError
from dtm_pymc.matches.columns.layout import Layout
from dtm_pymc.matches.columns.venues import NEITHER
from dtm_pymc.matches.sides import meet_again

type Mask = NDArray[np.bool_]
type Codes = NDArray[np.intp]

_NEARLY_ALL = 0.9
_FEW = 10  # matches: among fewer, anything can happen by chance


def repeated(table: pd.DataFrame, rows: pd.DataFrame, teams: Codes) -> Mask:
    """The dated results that repeat an earlier row in every column.

    Votes and quick games have no scores, and do repeat. The sign of it is that when a pair has
    several rows on one day, they often differ, as copies would not.
    """
    again = np.zeros(len(rows), dtype=bool)
    days = rows["date"].to_numpy().astype("datetime64[D]")
    suspects = ~np.isnat(days) & rows["outcome"].notna().to_numpy()
    if suspects.any() and (suspects := suspects & meet_again(teams, days.astype(float))).any():
        again[suspects] = table[suspects].astype(str).duplicated()
        others = meet_again(teams[:, ~again], days[~again].astype(float))
        scored = rows["home_score"] + rows["away_score"] > 1
        if others.sum() > max(2, 0.1 * (suspects & ~again).sum()) and not scored.any():
            again[:] = False
    return again


def told_twice(rows: pd.DataFrame, teams: Codes, hosts: NDArray[np.int8], layout: Layout) -> Mask:
    """The second telling of each match that both sides tell. The host's is the one kept."""
    timed = rows["date"].notna().any() or rows["round"].notna().any()
    moment = np.nan_to_num(rows["date"].to_numpy().astype("datetime64[D]").astype(float))
    is_log = layout.is_log or ("venue" in layout.roles and not layout.by_result)
    again = np.zeros(len(rows), dtype=bool)
    if not is_log:  # only nearly every match coming twice would show it
        if len(rows) < _FEW or rows["date"].isna().all():
            return again
        if meet_again(teams, moment).mean() < _NEARLY_ALL:
            return again
    low = teams[0] < teams[1]
    match = (
        rows.filter(["date", "round", "season", "count"])
        .reset_index(drop=True)
        .assign(
            low=teams.min(axis=0),
            high=teams.max(axis=0),
            sign=np.where(low, 1, -1) * rows["outcome"].to_numpy() + 0.0,
            total=(rows["home_score"] + rows["away_score"]).to_numpy(),
        )
    )
    if match["date"].notna().all():  # each team may count its own rounds
        match = match.drop(columns="round")
    # Where the headings name the host, both tellings have the same order.
    same_order = layout.names_host or layout.by_result
    nth = (
        match.assign(teller=same_order or low).groupby([*match, "teller"], dropna=False).cumcount()
    )
    match["nth"] = nth // 2 if same_order else nth
    order = np.lexsort((~low, -hosts))
    again[order] = match.iloc[order].duplicated()
    if is_log and not same_order:  # with no times or counts, only a complete mirror shows it
        return again & (timed or "count" in rows or 2 * again.sum() == len(rows))
    pairs = nth.max() <= same_order and (not same_order or (match["total"] > 1).any())
    return again & (pairs and 2 * again.sum() >= _NEARLY_ALL * len(rows))


def order_tells_result(sign: NDArray[np.float64], teams: Codes, fewest: int) -> bool:
    """Does one of the two columns win nearly every match, whoever is in it?"""
    wins, losses = np.count_nonzero(sign > 0), np.count_nonzero(sign < 0)
    if wins + losses < fewest or min(wins, losses) > 0.02 * (wins + losses):
        return False
    pairings = teams[0] * (teams.max() + 1) + teams[1]
    returned = np.isin(teams[1] * (teams.max() + 1) + teams[0], pairings).mean() >= _NEARLY_ALL
    if returned and len(np.unique(pairings)) == len(pairings):  # a schedule of home and away
        return False
    return len(np.unique(teams[int(losses > wins), np.abs(sign) > 0])) >= 3


def hide_winners(
    sign: NDArray[np.float64], teams: Codes, hosts: NDArray[np.int8], layout: Layout
) -> Mask | None:
    """Which rows are at neutral venues, if the order of the sides turns out to be by result."""
    neutral, says_host = hosts == NEITHER, layout.names_host or layout.source != "table"
    if order_tells_result(sign, teams, 2 * _FEW if says_host else _FEW):
        # A flag says that somebody was at home. It takes the headings or the user to say who.
        stated = "venue" in layout.roles or ("neutral" in layout.roles and says_host)
        return neutral if stated else np.ones_like(neutral)
    if not neutral.all() and order_tells_result(sign[neutral], teams[:, neutral], 2 * _FEW):
        return neutral
    return None


def check_hosts(sign: NDArray[np.float64], hosts: NDArray[np.int8], layout: Layout) -> None:
    """Refuse hosts that lose far more often than chance allows, unless the user named them."""
    wins, losses = np.count_nonzero(sign * hosts > 0), np.count_nonzero(sign * hosts < 0)
    z = (losses - wins) / np.sqrt(wins + losses or 1)
    doubtful = z > 4 and losses > 1.25 * wins if layout.names_host else z > 2.5
    if doubtful and layout.source == "table":
        first, second = layout.roles["home"], layout.roles["away"]
        raise InputError(
            f"read with {layout.roles.get('venue', first)!r} for the hosts, they lose {losses:,} "
            f"matches and win {wins:,}; say which side is at home, as in "
            f"columns={{'home': {second!r}, 'away': {first!r}}} or with --column home=... away=..."
        )
