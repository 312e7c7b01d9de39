"""Bringing further matches into a history."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dtm_pymc.errors import InputError
from dtm_pymc.matches.calendar.clock import Schedule, count_on, place_untimed
from dtm_pymc.matches.calendar.continuation import continued, settled_seasons
from dtm_pymc.matches.calendar.stages import OWN_DATE
from dtm_pymc.matches.columns.options import Options
from dtm_pymc.matches.competitions import usual_competitions
from dtm_pymc.matches.gather import assemble, gather, stack
from dtm_pymc.matches.lineups import SEPARATOR
from dtm_pymc.matches.log import Log
from dtm_pymc.matches.record import Record
from dtm_pymc.matches.sides import in_neutral_order
from dtm_pymc.matches.teams import identify, roster_of

type Mask = NDArray[np.bool_]


def align[R: Record](history: R, source: Any, pair: tuple[str, str] = ("home", "away")) -> R:
    """See `Matches.align`. ``pair`` is what the two names in a list of pairs are."""
    if isinstance(source, type(history)) and source.lineage == history.lineage:
        return source
    frame = history.frame
    if not len(frame):
        raise InputError("There are no matches to put the new ones beside.")
    log = Log(lineups=history.lineups)
    options = Options(
        hints=history.columns,
        convention=history.dayfirst,
        all_neutral=bool(frame["neutral"].all()),
        teams=roster_of(frame).names,
        pair=pair,
    )
    rows = _like(history, gather(source, options, log))
    log.unordered |= history.unordered and log.columns.get("home", "") == history.columns.get(
        "home"
    )
    roster, _ = identify(rows, history.aliases, log, known=frame)
    old, new = Schedule.of(frame), Schedule.of(rows)
    if history.clock == "none" or not len(rows):
        new.season, new.time = np.full(len(rows), old.season.max()), np.zeros(len(rows))
    else:
        new.season = continued(history, old, rows, new, roster, ours="time" in log.columns)
        if (old.rounds == old.season).all() and not old.dated.any():  # time is counted in years
            new.rounds = np.where(rows["season"].notna(), new.season, new.rounds)
        new.time = new.weeks if history.clock == "date" else _counted_on(old, new)
        if np.isnan(new.time).any():
            both = old + new
            place_untimed(both, history.clock)
            new.time = both.time[len(frame) :]
    aligned = assemble(type(history), rows, roster, new, history.clock, log)
    return replace(aligned, lineage=history.lineage, aliases=history.aliases)


def _like(history: Record, rows: pd.DataFrame) -> pd.DataFrame:
    """The rows with competitions if the history has them, and dated as the history is."""
    if "competition" in history.frame:
        rows = rows.assign(competition=usual_competitions(rows, history.frame))
    if OWN_DATE in rows and OWN_DATE not in history.frame:
        rows = rows.assign(date=rows[OWN_DATE].fillna(rows["date"])).drop(columns=OWN_DATE)
    return rows


def _counted_on(old: Schedule, new: Schedule) -> NDArray[np.float64]:
    offsets = pd.Series(old.time - old.rounds).groupby(old.season).median().dropna().to_dict()
    both = old + new
    return count_on(both.rounds, both.season, offsets)[len(old.time) :]


def extend[R: Record](history: R, source: Any) -> R:
    """See `Matches.extend`."""
    further = align(history, source, pair=("winner", "loser"))
    old, new = history.frame, further.frame
    if not len(new):
        return history
    if "competition" not in old:  # nothing says what the history's is
        new = new.drop(columns="competition", errors="ignore")
    results, finished = old["outcome"].notna().to_numpy(), new["outcome"].notna().to_numpy()
    if history.clock != "none" and (untimed := finished & new[history.clock].isna()).any():
        raise InputError(f"The result of {_first(new, untimed)} has no {history.clock}.")
    notes = [note for note in further.notes if note not in history.notes]

    recent = results & (old["time"].to_numpy() >= new["time"].min())
    present, known = _pair_off(old, recent, new, finished, ["time", "result"])
    replaced = np.zeros(len(old), dtype=bool)
    if history.clock == "none":
        # With no times, a like result is another match, unless the whole history comes again.
        known &= present[results].all()
    elif (others := recent & ~present).any():
        known |= _pair_off(old, others, new, ~finished, ["time"])[1]  # fixtures since played
        replaced = _corrected(old, others, new, finished & ~known, int(present.sum()))
        if count := np.count_nonzero(replaced):
            notes.append(f"Results corrected: {count:,}, the first {_first(old, replaced)}.")

    waiting = ~known
    for columns in (["time"], ["season"]):  # on its day, or else rescheduled
        fixtures, taken = _pair_off(old, ~results & ~replaced, new, waiting, columns)
        replaced, waiting = replaced | fixtures, waiting & ~taken
    frame = stack([old[~replaced] if replaced.any() else old, new[~known] if known.any() else new])
    frame = frame.reset_index(drop=True)
    if history.clock == "date" and further is not source:
        season, moved = settled_seasons(
            frame, len(old) - replaced.sum(), history.season_lag is None
        )
        if moved.any():
            notes.append(
                f"{_first(frame, moved)} is dated within another season, and counts there."
            )
        frame = frame.assign(season=season)
    unordered, lineups = history.unordered or further.unordered, history.lineups or further.lineups
    frame = in_neutral_order(frame) if unordered else frame
    notes = [*history.notes, *notes]
    return replace(history, frame=frame, notes=tuple(notes), unordered=unordered, lineups=lineups)


def _corrected(old: pd.DataFrame, among: Mask, new: pd.DataFrame, wanted: Mask, agree: int) -> Mask:
    """Results that come again with another score, in a sport whose pairs meet once at a time."""
    differing = _pair_off(old, among, new, wanted, ["time"])[0]
    if differing.any() and old[old["outcome"].notna()].duplicated(["time", "home", "away"]).any():
        return np.zeros_like(differing)
    if np.count_nonzero(differing) > max(3, agree):
        raise InputError(
            f"Most of these results contradict earlier ones, as for {_first(old, differing)}; "
            "if they are of another season, give them dates or a column of seasons."
        )
    return differing


def _first(frame: pd.DataFrame, rows: Mask) -> str:
    return " against ".join(frame.loc[rows, ["home", "away"]].iloc[0])


def _pair_off(
    old: pd.DataFrame, among: Mask, new: pd.DataFrame, wanted: Mask, columns: Sequence[str]
) -> tuple[Mask, Mask]:
    """Match rows one to one, earliest first, on their teams and ``columns``."""
    in_old, in_new = np.zeros(len(old), dtype=bool), np.zeros(len(new), dtype=bool)
    if among.any() and wanted.any():
        free = defaultdict(list)
        for row, identity in reversed(_identities(old, among, columns)):
            free[identity].append(row)
        for row, identity in _identities(new, wanted, columns):
            if free[identity]:
                in_old[free[identity].pop()] = in_new[row] = True
    return in_old, in_new


def _identities(
    frame: pd.DataFrame, rows: Mask, columns: Sequence[str]
) -> list[tuple[int, Hashable]]:
    """Rows in time order, each with what makes it that match. Neutral sides have no order."""
    picked = np.flatnonzero(rows)
    picked = picked[np.argsort(frame["time"].to_numpy()[picked], kind="stable")]
    home, away, outcome, neutral = (
        np.asarray(frame[name].array[picked]) for name in ("home", "away", "outcome", "neutral")
    )
    home, away = (
        np.array([SEPARATOR.join(sorted(side.split(SEPARATOR))) for side in sides], dtype=object)
        for sides in (home, away)
    )
    turn = neutral & (home > away)
    parts = [np.where(turn, away, home), np.where(turn, home, away)]
    for name in columns:
        if name == "result":
            scores = np.nan_to_num(
                [frame[f"{s}_score"].to_numpy()[picked] for s in ("home", "away")], nan=-1
            )
            parts += [*np.where(turn, scores[::-1], scores)]
            parts.append(
                frame["count"].to_numpy()[picked] if "count" in frame else np.ones(len(picked))
            )
            parts.append(np.where(outcome == "home", home, np.where(outcome == "away", away, "")))
        else:
            parts.append(frame[name].to_numpy()[picked])
    return list(
        zip(picked.tolist(), zip(*(part.tolist() for part in parts), strict=True), strict=True)
    )
