"""Which results are forecast, and from which others: periods of a history, or random folds."""

from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from dtm_pymc.arguments import require_count
from dtm_pymc.errors import InputError
from dtm_pymc.kernels.jit import Floats, Ints, Mask
from dtm_pymc.matches import Matches
from dtm_pymc.matches.cells import key
from dtm_pymc.studies.walking import Timeline

FOLDS, MAX_FOLDS = 5, 1000


def window(results: Matches, start: Any, end: Any) -> Mask:
    """The results to forecast."""
    time = results.frame["time"].to_numpy()
    if time[0] == time[-1]:
        raise InputError(
            "A backtest needs results from more than one date or round. To cross-validate them "
            'instead, read them with time="none" (--time none).'
        )
    wanted = np.ones(len(time), dtype=bool) if end is None else _since(results, end) <= 0
    if start is not None:
        wanted &= _since(results, start) >= 0
    elif wanted.any():
        wanted &= time >= _default_start(results.frame[wanted])
    if not wanted.any():
        first, last = pd.Index(results.labels(time[[0, -1]])).astype(str)
        raise InputError(f"No result is between start and end: they run from {first} to {last}.")
    if not Timeline.of(results).known(wanted).any():
        raise InputError("No result is before start, so there is nothing to learn from.")
    return wanted


def _since(results: Matches, when: Any) -> Floats:
    """How long after ``when`` each result came. A round clock that has dates takes either."""
    time, dates = results.frame["time"], results.frame["date"]
    is_round = isinstance(when, Real) or str(when).isdigit()
    if results.clock == "date" or is_round or dates.isna().all():
        return time.to_numpy() - results.time_of(when)
    calendar = replace(results, clock="date")
    days = (dates - calendar.labels([calendar.time_of(when)])[0]).dt.days
    # A round is dated by its middle match, so that a postponed one does not drag it along.
    return days.groupby(time).transform("median").to_numpy(float)


def _default_start(frame: pd.DataFrame) -> float:
    time = frame["time"].to_numpy()
    openings = np.unique(frame["season"], return_index=True)[1]
    suitable = openings[(openings >= len(time) / 5) & (openings <= 2 * len(time) / 3)]
    start = time[suitable[0] if len(suitable) else len(time) // 2]
    return max(start, np.nextafter(time[0], np.inf))


def periods(results: Matches, wanted: Mask, refit: str | float | None) -> list[Mask]:
    """The results to forecast, cut wherever the parameters are estimated again."""
    time = results.frame["time"].to_numpy()
    if refit == "season":
        period = results.frame["season"].to_numpy()
    elif refit in ("never", None):
        period = np.zeros(len(time))
    elif isinstance(refit, Real) and not isinstance(refit, bool) and float(refit) > 0:
        # Days are sevenths of a week, so a whole number of weeks may fall short by a rounding.
        period = np.floor((time - time[wanted][0]) / refit + 1e-9)
    else:
        raise InputError(f"refit must be 'season', 'never' or a number of weeks, not {refit!r}.")
    return [wanted & (period == each) for each in np.unique(period[wanted])]


def groups_of(results: Matches, column: str) -> Ints:
    """Each result's group, numbered from 0."""
    headings = {key(heading): role for role, heading in results.columns.items()}
    headings |= {key(name): name for name in results.frame}
    name = headings.get(key(column)) if isinstance(column, str) else None
    if name not in results.frame:
        raise InputError(f"group must be one of {', '.join(results.frame)}, not {column!r}.")
    groups, _ = pd.factorize(results.frame[name], sort=True)
    if missing := np.count_nonzero(groups < 0):
        raise InputError(f"{missing:,} results have no {column}, so they belong to no group.")
    return groups


def folds_of(groups: Ints, folds: int | None, seed: int) -> Ints:
    """Each result's fold. Whole groups are dealt out at random."""
    count = int(groups.max()) + 1
    if count < 2:
        raise InputError("Cross-validation needs at least two results, in different groups.")
    folds, most = min(FOLDS, count) if folds is None else folds, min(count, MAX_FOLDS)
    require_count("folds", folds, 2)
    if folds > most:
        raise InputError(f"These results allow up to {most:,} folds, not {folds:,}.")
    return np.random.default_rng(seed).permutation(count)[groups] % folds
